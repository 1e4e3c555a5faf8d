//! The ways from an object to its parts.

use stillframe_expr::Scalar;

use crate::{
    model::*,
    state::State,
    view::{Origin, Route, Step, Target},
};

const LONGEST_KEY: usize = 60;

#[derive(Clone, Debug)]
pub(super) enum Key {
    Field(String),
    /// An index, or a map's key.
    Value(Value),
    /// Any of what a loop gives.
    Each,
    AnyItem,
}

impl Key {
    pub fn index(index: i64) -> Self {
        Self::Value(Scalar::LongLong(index).into())
    }

    pub fn of_cell(cell: &Cell, state: &State) -> Option<Self> {
        match cell {
            Cell::Field(..) => Some(Self::Field(state.owner_and_name(cell).1.into())),
            Cell::Item(_, index) => Some(Self::index(*index as i64)),
            Cell::Entry(_, key) => Some(Self::Value(key.clone())),
            _ => None,
        }
    }

    /// That of an operand's label.
    pub fn parse(label: &str, state: &State, frame: FrameId) -> Option<Self> {
        let value = |text| state.evaluate(text, Origin::Frame(frame)).ok();
        match label.strip_prefix('.') {
            Some(name) if name.starts_with('(') => {
                Some(Self::Field(value(name).as_ref().and_then(Value::bare_text).unwrap_or_default().into()))
            }
            Some(name) => Some(Self::Field(name.into())),
            None => value(label).map(Self::Value),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Field(one), Self::Field(other)) => one == other,
            (Self::Value(one), Self::Value(other)) => one.as_key() == other.as_key(),
            (Self::Each | Self::AnyItem, _) => true,
            _ => false,
        }
    }

    pub fn as_index(&self) -> Option<i64> {
        if let Self::Value(Value::Scalar(Scalar::LongLong(index))) = self { Some(*index) } else { None }
    }

    pub fn label(&self, state: &State) -> String {
        match self {
            Self::Field(name) => format!(".{name}"),
            Self::Value(key) => {
                format!("[{}]", state.spell(key, LONGEST_KEY).map_or_else(|| state.brief(key), |it| it.text))
            }
            Self::Each | Self::AnyItem => "[…]".into(),
        }
    }

    /// The cells that it may lead to in an object. `None` if the session does not hold them as its parts.
    pub fn cells<'a>(&self, id: ObjectId, state: &'a State) -> Option<Box<dyn Iterator<Item = Cell> + 'a>> {
        let object = state.heap.get(id)?;
        Some(match (self, object.contents()) {
            (Self::Field(name), _) => {
                let steps = [Step::Member(name.into())].into();
                let found = state.locate(&Route { origin: Origin::Object(id), expression: None, steps });
                let Ok(Target::Slot(slot)) = found else { return None };
                Box::new([slot.place.cell].into_iter())
            }
            (Self::Value(key), Contents::Map(map)) => {
                Box::new(map.entry(key).map(|it| Cell::Entry(id, it.key.clone())).into_iter())
            }
            (Self::Value(_), Contents::List(list)) => {
                let index = self.as_index().map(|it| if it < 0 { it + list.count() as i64 } else { it })?;
                Box::new(usize::try_from(index).ok().map(|index| Cell::Item(id, index)).into_iter())
            }
            (Self::Each | Self::AnyItem, Contents::List(list)) => {
                Box::new((0..list.count()).map(move |it| Cell::Item(id, it)))
            }
            (Self::AnyItem, Contents::Map(map)) => {
                Box::new(map.entries().map(move |it| Cell::Entry(id, it.key.clone())))
            }
            (Self::AnyItem, Contents::Instance) => Box::new(object.fields().map(move |(it, _)| Cell::Field(id, it))),
            _ => return None,
        })
    }
}
