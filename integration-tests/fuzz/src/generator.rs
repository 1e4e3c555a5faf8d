//! Making up batches that are likely to be accepted: they name what a session holds, and reuse a few names.

mod definitions;
mod operations;
mod packed;
mod values;

use fastrand::Rng;
use stillframe_engine::{Contents, FrameId, Kind, Object, ObjectId, State, Symbol, SymbolId, WriterId};
use stillframe_proto::{self as pb, place::Origin};

use crate::{pick, reads};

const NAMES: [&str; 12] = ["a", "b", "c", "A", "M", "N", "C", "T", "a_b", "C_a", "Class_Initialize", "Class_Terminate"];

pub struct Generator<'a> {
    state: &'a State,
    roots: Vec<pb::Place>,
    writer: WriterId,
    last_id: u64,
    rng: Rng,
}

impl<'a> Generator<'a> {
    pub fn new(state: &'a State, writer: WriterId, rng: Rng) -> Self {
        let last_id = state.writer(writer).unwrap().last_id.max(writer.ids().start() - 1);
        Self { state, roots: reads::roots(state), writer, last_id, rng }
    }

    /// It is packed if there is a writer.
    pub fn batch(mut self) -> pb::StreamBatch {
        match self.writer {
            WriterId::DAEMON => pb::StreamBatch { operations: self.operations(), ..Default::default() },
            _ => self.packed_batch(),
        }
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    fn sometimes<T>(&mut self, one_in: u8, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(one_in).then(|| make(self))
    }

    fn up_to<T>(&mut self, most: u8, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.u8(..=most)).map(|_| make(self)).collect()
    }

    /// Mostly small, and now and then at the edge of a type.
    fn number(&mut self) -> i64 {
        let edges = [-1, 255, 65_535, i32::MIN.into(), i32::MAX.into(), u32::MAX.into(), i64::MIN, i64::MAX];
        if self.one_in(12) { self.pick(&edges) } else { self.rng.i64(0..3) }
    }

    fn symbol(&mut self, is_wanted: impl Fn(Kind) -> bool) -> Option<&'a Symbol> {
        let is_any = self.one_in(20);
        let symbols = self.state.symbols_from(SymbolId::MIN).filter(|symbol| is_any || is_wanted(symbol.kind));
        self.rng.choice(Vec::from_iter(symbols)).map(AsRef::as_ref)
    }

    fn reference(&mut self, is_wanted: impl Fn(Kind) -> bool) -> Option<pb::SymbolRef> {
        let symbol = self.symbol(is_wanted)?;
        Some(if self.one_in(4) { self.state.address(symbol).into() } else { symbol.id.0.into() })
    }

    /// That of a symbol, or one of a few.
    fn name(&mut self, is_wanted: impl Fn(Kind) -> bool) -> String {
        match (self.symbol(is_wanted), self.rng.u8(..8)) {
            (Some(symbol), 0) => self.state.path(symbol),
            (Some(symbol), 1..6) => symbol.name.to_string(),
            _ => self.pick(&NAMES).into(),
        }
    }

    /// Like the other ways to choose an id, it gives zero if there is nothing to choose.
    fn id(&mut self, of: impl Fn(&Origin) -> Option<u64>) -> u64 {
        let ids: Vec<_> = self.roots.iter().filter_map(|root| of(root.origin.as_ref()?)).collect();
        self.rng.choice(ids).unwrap_or_default()
    }

    fn object(&mut self, is_wanted: impl Fn(&Object) -> bool) -> u64 {
        let is_any = self.one_in(20);
        let objects = self.state.objects(None, ObjectId::MIN).filter(|(_, object)| is_any || is_wanted(object));
        self.rng.choice(Vec::from_iter(objects)).map_or(0, |(id, _)| id.0)
    }

    fn environment(&mut self) -> u64 {
        self.object(|it| matches!(*it.contents(), Contents::Environment { .. }))
    }

    /// A list, and mostly an index that is not past its end.
    fn list(&mut self) -> (u64, i64) {
        let list = self.object(|it| matches!(*it.contents(), Contents::List(_)));
        let length = self.state.object(ObjectId(list)).ok().and_then(Object::length).unwrap_or(0);
        (list, if self.one_in(8) { self.number() } else { self.rng.u64(..length.max(1)) as i64 })
    }

    fn frame(&mut self, is_pushed: bool) -> u64 {
        let (state, is_any) = (self.state, self.one_in(20));
        let is_wanted = |id: &u64| is_any || state.frame(FrameId(*id)).unwrap().is_pushed() == is_pushed;
        self.id(|origin| if let Origin::Frame(id) = origin { Some(*id).filter(is_wanted) } else { None })
    }

    fn top(&mut self) -> u64 {
        let tops = self.state.stacks(Default::default()).filter_map(|(_, stack)| stack.top);
        if self.one_in(20) { self.frame(true) } else { self.rng.choice(Vec::from_iter(tops)).unwrap_or_default().0 }
    }

    fn temporary(&mut self) -> u64 {
        self.id(|origin| if let Origin::Temporary(id) = origin { Some(*id) } else { None })
    }

    fn stack(&mut self) -> u64 {
        let stacks = self.state.stacks(Default::default()).map(|(id, _)| id.0);
        self.rng.choice(Vec::from_iter(stacks)).unwrap_or_default()
    }

    /// Zero leaves the choice to the daemon.
    fn new_id(&mut self) -> u64 {
        self.last_id = if self.rng.u16(..2000) == 0 { *self.writer.ids().end() } else { self.last_id + 1 };
        if self.writer == WriterId::DAEMON { 0 } else { self.last_id }
    }
}
