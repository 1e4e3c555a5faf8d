use stillframe_engine::{Contents, Group, Kind, Object, Route, Value};
use stillframe_expr::Scalar;
use stillframe_proto::{self as pb, Opcode, Packing};

use super::Generator;

impl Generator<'_> {
    pub(super) fn packed_batch(&mut self) -> pb::StreamBatch {
        let mut batch = pb::StreamBatch { afresh: self.one_in(100), ..Default::default() };
        for _ in 0..self.pick(&[1, 1, 1, 2, 4]) {
            let is_full = self.state.symbol_count() < 4 || self.one_in(4);
            let opcode = if is_full { Opcode::Operation } else { self.rng.i32(2..=25).try_into().unwrap() };
            let words = self.words(opcode, &mut batch);
            batch.words.extend(pb::words::pack(words));
        }
        batch
    }

    /// With nothing for the opcode to work on, it gives an operation in full.
    fn words(&mut self, opcode: Opcode, batch: &mut pb::StreamBatch) -> Vec<i64> {
        let first_id = *self.writer.ids().start();
        let word = |id: u64| id.wrapping_sub(first_id) as i64;
        let mut symbol = |is_wanted: fn(Kind) -> bool| self.symbol(is_wanted).map_or(0, |symbol| symbol.id.0);
        let (module, class, procedure) =
            (symbol(Kind::is_module), symbol(|kind| kind == Kind::Class), symbol(Kind::is_procedure));
        let (frame, top, object) = (self.frame(true), self.top(), self.object(|_| true));
        let aside = if self.one_in(4) { top } else { self.frame(false) };
        let ((list, index), map) = (self.list(), self.object(|it| matches!(*it.contents(), Contents::Map(_))));
        let (mut words, values) = match opcode {
            Opcode::Advance if frame != 0 => (vec![word(frame), self.number(), self.number()], 0),
            Opcode::Push if procedure != 0 => (vec![word(self.new_id()), word(procedure), word(self.stack())], 0),
            Opcode::Pop if top != 0 => (vec![word(top)], 0),
            Opcode::Suspend if top != 0 => (vec![word(top)], 0),
            Opcode::Resume if aside != 0 => (vec![word(aside), word(self.stack())], 0),
            Opcode::Discard if aside != 0 => (vec![word(aside)], 0),
            Opcode::Store | Opcode::Delete => {
                let (owner, name) = self.variable(&[frame, object, module]);
                (vec![word(owner), intern(name, batch)], i64::from(opcode == Opcode::Store))
            }
            Opcode::StoreItem if list != 0 => (vec![word(list), index], 1),
            Opcode::Splice if list != 0 => {
                let count = self.rng.i64(0..4);
                (vec![word(list), index, self.sometimes(3, Self::number).unwrap_or(0), count], count)
            }
            Opcode::StoreEntry if map != 0 => (vec![word(map)], 2),
            Opcode::DeleteEntry if map != 0 => (vec![word(map)], 1),
            Opcode::Create if class != 0 && self.rng.bool() => (vec![word(self.new_id()), 1, word(class)], 0),
            Opcode::Create => (vec![word(self.new_id()), self.rng.i64(2..4), word(0)], 0),
            Opcode::Destroy if object != 0 => (vec![word(object)], 0),
            Opcode::Sighting => return [vec![opcode as i64], self.words(Opcode::Store, batch)].concat(),
            Opcode::Repeat => return [vec![opcode as i64], self.words(Opcode::Store, batch)].concat(),
            Opcode::Result if top != 0 => (vec![word(top)], 1),
            Opcode::Output => (vec![self.rng.i64(1..3)], 1),
            Opcode::Reads if procedure != 0 => {
                batch.reads.push(self.reads());
                (vec![word(procedure)], 0)
            }
            Opcode::Late => return [vec![opcode as i64, self.number()], self.words(Opcode::Store, batch)].concat(),
            Opcode::Recast if object != 0 => (vec![word(object), word(class)], 0),
            Opcode::Raise if frame != 0 => (vec![word(frame), self.rng.i64(0..5)], 1),
            Opcode::Turn if frame != 0 => (vec![word(frame), self.number(), self.rng.i64(0..2)], 0),
            Opcode::Show if object != 0 => (vec![word(object)], 1),
            _ => {
                batch.operations.push(self.operation());
                return vec![Opcode::Operation as i64];
            }
        };
        words.insert(0, opcode as i64);
        for _ in 0..values {
            let is_opaque = matches!(opcode, Opcode::Raise | Opcode::Show) && !self.one_in(10);
            let packing = if is_opaque { Packing::Opaque } else { self.rng.i32(1..=12).try_into().unwrap() };
            let keeper = self.object(starts_with_text);
            let packing = match packing {
                Packing::Kept | Packing::Extended if keeper == 0 => Packing::Text,
                Packing::SameText if batch.texts.is_empty() => Packing::Text,
                Packing::SameValue if batch.values.is_empty() => Packing::Value,
                packing => packing,
            };
            match packing {
                Packing::Text | Packing::Opaque | Packing::Extended => {
                    // Only a long text is kept.
                    batch.texts.push(self.number().to_string().repeat(self.pick(&[1, 1_100])));
                }
                Packing::Float => batch.floats.push(self.number() as f64),
                Packing::Value => batch.values.push(self.value(2)),
                _ => {}
            }
            let operand = match packing {
                Packing::Object => word(self.object(|_| true)),
                Packing::Kept | Packing::Extended => word(keeper),
                Packing::Opaque => intern(self.name(|_| true), batch),
                Packing::SameText => self.rng.usize(..batch.texts.len()) as i64,
                Packing::SameValue => self.rng.usize(..batch.values.len()) as i64,
                Packing::Marker => self.rng.i64(1..7),
                _ => self.number(),
            };
            words.extend([packing as i64, operand]);
        }
        words
    }

    fn reads(&mut self) -> pb::Reads {
        const TERMS: u32 = 8;
        let term = |index: u32| {
            let operand = |_| pb::TermOperand {
                term: self.rng.u32(..index),
                label: self.pick(&["", "", "0", "-1", "*", "**", "=", ".x", ".(x)"]).into(),
            };
            let operands = (0..index.min(2)).map(operand).collect();
            pb::Term {
                operands,
                kind: self.rng.i32(0..=10),
                text: self.name(Kind::is_variable),
                line: self.rng.u32(..3),
            }
        };
        let terms = (0..TERMS).map(term).collect();
        let flow = |line| pb::Flow {
            kind: self.rng.i32(1..=4),
            line,
            source: self.rng.u32(..TERMS),
            target: self.rng.u32(..TERMS),
        };
        let flows = [0, 1, 1, 2].map(flow).into();
        let name = self.name(Kind::is_variable);
        let assignment = pb::Assignment { name: name.clone(), line: 1, next_line: 2, conditional: self.rng.bool() };
        pb::Reads {
            parameters: vec![name],
            gatherers: vec![self.name(Kind::is_variable)],
            takes_receiver: self.rng.bool(),
            terms,
            flows,
            assignments: vec![assignment],
        }
    }

    /// One of these owners, and mostly the name of a variable that it has.
    fn variable(&mut self, owners: &[u64]) -> (u64, String) {
        let names = |owner: u64| {
            let route = Route { origin: self.state.origin_with_id(owner).ok()?, ..Route::default() };
            Some(self.state.list(&route, Group::Named, 0).ok()?.variables.map(move |it| (owner, it.name)))
        };
        let known: Vec<_> = owners.iter().filter_map(|owner| names(*owner)).flatten().collect();
        let chosen = self.rng.choice(known).filter(|_| !self.one_in(4));
        chosen.unwrap_or_else(|| (self.pick(owners), self.name(Kind::is_variable)))
    }
}

fn starts_with_text(object: &Object) -> bool {
    let Contents::List(list) = object.contents() else { return false };
    matches!(list.items().next(), Some(Value::Scalar(Scalar::String(_)) | Value::Kept(_)))
}

fn intern(name: String, batch: &mut pb::StreamBatch) -> i64 {
    batch.names.push(name);
    batch.names.len() as i64 - 1
}
