use stillframe_engine::Kind;
use stillframe_proto::{self as pb, callable::Context, place::Origin, value::Kind as V};

use super::Generator;
use crate::reads;

impl Generator<'_> {
    /// Mostly one that exists.
    pub(super) fn place(&mut self) -> pb::Place {
        let mut place = pb::Place::default();
        for _ in 0..4 {
            place = self.root();
            if let Some(part) = self.rng.choice(reads::parts(self.state, &place)).filter(|_| !self.one_in(4)) {
                place = part;
                while let Some(part) = self.rng.choice(reads::parts(self.state, &place)).filter(|_| self.rng.bool()) {
                    place = part;
                }
                return place;
            }
            if self.one_in(4) {
                break;
            }
        }
        match self.rng.u8(..8) {
            0 => place,
            1 => place.index([self.number()]),
            2 => place.key(self.value(1)),
            3 | 4 if !matches!(place.origin, Some(Origin::Object(_) | Origin::Temporary(_))) => {
                place.expression(self.name(|_| true))
            }
            _ => place.member(self.name(Kind::is_variable)),
        }
    }

    pub(super) fn root(&mut self) -> pb::Place {
        self.rng.choice(&self.roots).cloned().unwrap_or_default()
    }

    pub(super) fn operand(&mut self) -> pb::Operand {
        if self.one_in(3) { self.place().into() } else { self.value(2).into() }
    }

    pub(super) fn value(&mut self, depth: u8) -> pb::Value {
        let number = self.number();
        let kind = match self.rng.u8(..if depth == 0 { 16 } else { 20 }) {
            0 => V::Marker(self.rng.i32(1..6)),
            1 | 2 => V::Int32(number as i32),
            3 => self.pick(&[V::Int64(number), V::Currency(number), V::Date(number as f64), V::ErrorCode(1)]),
            4 => self.pick(&[V::Float64(f64::NAN), V::Float64(-0.0), V::Float32(0.1), V::Boolean(true), V::Uint8(1)]),
            5 => V::Text(self.pick(&["", "1", "é😀", "1/2/2003"]).into()),
            6 => self.pick(&[V::Decimal("1.5".into()), V::BigInteger(number.to_string()), V::Binary(vec![0])]),
            7 => self.reference(Kind::is_module).map_or(V::Int64(number), V::Symbol),
            8 | 9 => Some(self.callable())
                .filter(|it| it.procedure.is_some())
                .map_or(V::Int64(number), |it| V::Callable(it.into())),
            10..16 => {
                return Some(self.object(|_| true)).filter(|id| *id != 0).map_or(number.into(), pb::Value::object);
            }
            16 | 17 => V::Array(pb::Array {
                element_type: self.sometimes(2, Self::type_name).unwrap_or_default(),
                bounds: self.bounds(),
                elements: self.up_to(2, |it| it.value(depth - 1)),
            }),
            _ => V::Record(pb::Record {
                r#type: self.sometimes(2, |it| it.name(|kind| kind == Kind::Type)).unwrap_or_default(),
                fields: self.up_to(2, |it| pb::Field {
                    name: it.name(|kind| kind == Kind::Field),
                    value: Some(it.value(depth - 1)),
                }),
            }),
        };
        kind.into()
    }

    pub(super) fn bounds(&mut self) -> Vec<pb::Bounds> {
        self.up_to(2, |it| {
            let (one, other) = (it.number() as i32, it.number() as i32);
            pb::Bounds { lower: one.min(other), upper: one.max(other) }
        })
    }

    pub(super) fn callable(&mut self) -> pb::Callable {
        let context = match self.rng.u8(..4) {
            0 => self.reference(|kind| kind == Kind::Class).map(Context::Owner),
            1 => Some(Context::Receiver(pb::ObjectRef { id: self.object(|_| true), ..Default::default() })),
            _ => None,
        };
        let environment = self.sometimes(4, Self::environment).unwrap_or_default();
        pb::Callable { procedure: self.reference(Kind::is_procedure), environment, context, shown: None }
    }
}
