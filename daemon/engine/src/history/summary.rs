//! What a segment holds, in little room. It may claim a write that is not there, but never denies one that is.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use stillframe_expr::Scalar;

use super::{Segment, doubts::doubts_before};
use crate::{
    model::*,
    state::{Effect, State},
};

/// Four cells to a word, at five bits each, make about one false claim in three hundred.
const CELLS_A_WORD: usize = 4;
/// Stands for every part of an owner.
const ANY_PART: u64 = u64::MAX;
/// Stands for a frame's seat. No variable has this id.
const SEAT: SymbolId = SymbolId::GLOBAL;

/// It is stored, so how it hashes is part of the format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub effects: u64,
    /// Sorted.
    pub statements: Vec<Passes>,
    /// How many calls of each procedure began. One that a recording only met under way counts as none.
    pub calls: Vec<(SymbolId, u64)>,
    /// For each stack that moved, the least depth of a frame that ran a statement, came or went. Zero if the stack was
    /// empty too.
    pub depths: Vec<(StackId, u32)>,
    /// For each writer, the first and last id of the frames and objects that it made. Any of those may be written.
    pub born: Vec<(u64, u64)>,
    /// A Bloom filter of the other cells that were written.
    pub written: Vec<u64>,
    pub has_gap: bool,
    pub has_exception: bool,
    pub has_definition: bool,
    /// Only then can it hold a secret.
    pub has_text: bool,
    /// The cells that its late changes put in doubt before it, each with for how many statements.
    pub doubts: Vec<(Cell, u64)>,
    pub events: Events,
}

/// What else happened in a segment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Events {
    pub outputs: u64,
    /// How many exceptions were raised.
    pub exceptions: u64,
    /// An exception proved uncaught, or left the person's own code.
    pub has_failure: bool,
    /// The least depth at which a call began, on any stack.
    pub shallowest_call: Option<u32>,
    /// The frames that ended, of those that began earlier.
    pub ended: Vec<FrameId>,
    /// Those of the statements that only went on with a run of their line, or were met in the middle of one. Sorted.
    pub turns: Vec<Passes>,
    /// Each procedure that ran, with each version of its module that it ran in. Sorted.
    pub versions: Vec<(SymbolId, u32)>,
}

/// How often a line ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Passes {
    pub module: SymbolId,
    pub procedure: SymbolId,
    pub line: u32,
    pub count: u64,
}

impl Summary {
    /// `after` is the state that the segment left.
    pub fn of(segment: &Segment, after: &State) -> Self {
        let mut notes = Notes::default();
        // Going backwards, each frame is either still there, or was seen as it went.
        for commit in segment.iter().rev() {
            notes.summary.effects += commit.effects.len() as u64;
            notes.summary.has_gap |= commit.gap;
            for (index, (effect, inverse)) in commit.effects.iter().zip(&commit.inverses).enumerate().rev() {
                notes.add(effect, inverse, &commit.effects[..index], after);
            }
        }
        if notes.has_late_change {
            notes.summary.doubts = doubts_before(segment.iter().map(|commit| &**commit));
        }
        notes.finish()
    }

    pub(super) fn has_statement(&self) -> bool {
        !self.statements.is_empty()
    }

    pub(super) fn statement_count(&self) -> u64 {
        self.statements.iter().fold(0, |sum, it| sum.saturating_add(it.count))
    }

    /// The version of its module that a procedure ran in, if there was only one.
    pub(super) fn version_run_by(&self, procedure: SymbolId) -> Option<u32> {
        let all = &self.events.versions;
        let mut own = all[all.partition_point(|it| it.0 < procedure)..].iter().take_while(|it| it.0 == procedure);
        own.next().filter(|_| own.next().is_none()).map(|it| it.1)
    }

    fn least_depth(&self, stack: StackId) -> Option<u32> {
        self.depths.iter().find(|(id, _)| *id == stack).map(|(_, depth)| *depth)
    }

    pub(super) fn reaches(&self, stack: StackId, depth: u32) -> bool {
        self.least_depth(stack).is_some_and(|least| least <= depth)
    }

    /// Whether a frame may have been made, suspended or resumed.
    pub(super) fn may_seat(&self, frame: FrameId) -> bool {
        self.may_write(&Cell::Local(frame, SEAT))
    }

    pub(super) fn may_write(&self, cell: &Cell) -> bool {
        let may_have = |part| {
            let (word, bits) = probe(mixed(cell.owner(), part), self.written.len());
            self.written.get(word).is_some_and(|word| word & bits == bits)
        };
        let part = if let Cell::Entry(_, key) = cell { part_for_key(key.as_key()) } else { part_of(cell) };
        self.has_born(cell.owner()) || may_have(part) || may_have(ANY_PART)
    }

    pub(super) fn has_born(&self, id: u64) -> bool {
        self.born.iter().any(|(first, last)| (*first..=*last).contains(&id))
    }
}

/// What a statement's frame tells of it.
#[derive(Clone, Copy)]
struct Activation {
    module: SymbolId,
    version: u32,
    procedure: SymbolId,
    seat: Seat,
}

#[derive(Default)]
struct Notes {
    summary: Summary,
    /// The frames that were not then as the segment left them.
    gone: HashMap<FrameId, Activation>,
    running: Option<(FrameId, Activation)>,
    statements: HashMap<(SymbolId, u32), Passes>,
    turns: HashMap<(SymbolId, u32), Passes>,
    versions: HashSet<(SymbolId, u32)>,
    calls: BTreeMap<SymbolId, u64>,
    depths: BTreeMap<StackId, u32>,
    born: BTreeMap<WriterId, (u64, u64)>,
    /// Each as an owner and a part.
    cells: Vec<(u64, u64)>,
    has_late_change: bool,
}

impl Notes {
    fn add(&mut self, effect: &Effect, inverse: &Effect, earlier: &[Effect], after: &State) {
        self.summary.has_text = self.summary.has_text || effect.may_hold_text();
        let is_seen = || matches!(earlier.last(), Some(Effect::Sighting { .. }));
        match (effect, inverse) {
            (Effect::Location(frame, range), _) => self.add_pass(*frame, *range, is_seen(), after),
            (Effect::Store(place, _), _) => self.cells.push((place.cell.owner(), part_of(&place.cell))),
            (Effect::Local(frame, symbol, _), _) => self.cells.push((frame.0, symbol.0)),
            (Effect::Splice { list: id, .. } | Effect::Class(id, _), _) => self.cells.push((id.0, ANY_PART)),
            (Effect::Entry { map, entry: new, .. }, Effect::Entry { entry: old, .. }) => {
                self.cells.extend(new.iter().chain(old).map(|entry| (map.0, part_for_key(&entry.key))));
            }
            (Effect::Frame(id, new), Effect::Frame(_, old)) => {
                self.add_frame(*id, new.as_deref(), old.as_deref(), is_seen())
            }
            (Effect::Seat(id, new), Effect::Seat(_, old)) => self.add_seat(*id, *new, *old, after),
            (Effect::Object(id, Some(_)), Effect::Object(_, None)) => self.add_birth(id.0),
            (Effect::Stack(..), _) => {
                self.depths.extend(effect.emptied_stack().or(inverse.emptied_stack()).map(|id| (id, 0)))
            }
            (Effect::Symbol(..), _) => self.summary.has_definition = true,
            (Effect::Raise(exception), _) => {
                self.summary.has_exception = true;
                self.summary.events.exceptions += u64::from(exception.course.is_new());
                self.summary.events.has_failure |= exception.course.may_be_failure();
            }
            (Effect::Output { .. }, _) => self.summary.events.outputs += 1,
            (Effect::Late { .. }, _) => self.has_late_change = true,
            _ => {}
        }
    }

    fn add_pass(&mut self, id: FrameId, at @ Range { line, .. }: Range, is_seen: bool, after: &State) {
        if self.running.is_none_or(|(running, _)| running != id) {
            self.running = self.activation(id, after).map(|activation| (id, activation));
            if let Some((_, Activation { procedure, version, seat, .. })) = self.running {
                self.add_depth(seat);
                self.versions.insert((procedure, version));
            }
        }
        if let Some((_, Activation { module, procedure, .. })) = self.running {
            let pass = Passes { module, procedure, line, count: 1 };
            count(pass, &mut self.statements, &mut self.summary.statements);
            if !at.has_breakpoints() || is_seen {
                count(pass, &mut self.turns, &mut self.summary.events.turns);
            }
        }
    }

    fn add_frame(&mut self, id: FrameId, new: Option<&Frame>, old: Option<&Frame>, is_seen: bool) {
        self.running = None;
        self.summary.events.ended.extend(new.is_none().then_some(id));
        new.or(old).into_iter().for_each(|frame| self.add_depth(frame.seat()));
        match old {
            Some(old) => _ = self.gone.insert(id, activation(old)),
            None => {
                self.gone.remove(&id);
                // Most frames end before their callers do, so this keeps the list short.
                self.summary.events.ended.pop_if(|ended| *ended == id);
                self.add_birth(id.0);
            }
        }
        if let Some(new) = new {
            self.cells.extend(old.map(|_| (id.0, ANY_PART)));
            if new.is_pushed() && !old.is_some_and(Frame::is_pushed) {
                *self.calls.entry(new.procedure.id).or_default() += u64::from(!is_seen);
                let shallowest = &mut self.summary.events.shallowest_call;
                *shallowest = Some(shallowest.map_or(new.depth, |least| least.min(new.depth)));
            }
        }
    }

    fn add_seat(&mut self, id: FrameId, new: Seat, old: Seat, after: &State) {
        self.running = None;
        self.gone.extend(self.activation(id, after).map(|later| (id, Activation { seat: old, ..later })));
        self.cells.push((id.0, SEAT.0));
        [new, old].into_iter().for_each(|seat| self.add_depth(seat));
    }

    fn add_depth(&mut self, seat @ Seat { stack, depth, .. }: Seat) {
        if seat.is_on_stack() {
            self.depths.entry(stack).and_modify(|least| *least = depth.min(*least)).or_insert(depth);
        }
    }

    fn activation(&self, id: FrameId, after: &State) -> Option<Activation> {
        self.gone.get(&id).copied().or_else(|| after.frames.get(&id).map(|frame| activation(frame)))
    }

    fn add_birth(&mut self, id: u64) {
        let (first, last) = self.born.entry(WriterId::of(id)).or_insert((id, id));
        (*first, *last) = (id.min(*first), id.max(*last));
    }

    fn finish(mut self) -> Summary {
        let mut summary = Summary {
            calls: self.calls.into_iter().collect(),
            depths: self.depths.into_iter().collect(),
            born: self.born.into_values().collect(),
            ..self.summary
        };
        summary.statements.extend(self.statements.into_values());
        summary.statements.sort_unstable();
        summary.events.turns.extend(self.turns.into_values());
        summary.events.turns.sort_unstable();
        summary.events.versions.extend(self.versions);
        summary.events.versions.sort_unstable();
        let ended = std::mem::take(&mut summary.events.ended);
        summary.events.ended = ended.into_iter().filter(|frame| !summary.has_born(frame.0)).collect();
        self.cells.retain(|(owner, _)| !summary.has_born(*owner));
        let hashes: HashSet<_> = self.cells.into_iter().map(|(owner, part)| mixed(owner, part)).collect();
        summary.written = vec![0; hashes.len().div_ceil(CELLS_A_WORD)];
        for hash in hashes {
            let (word, bits) = probe(hash, summary.written.len());
            summary.written[word] |= bits;
        }
        summary
    }
}

#[inline(always)]
fn count(pass: Passes, counts: &mut HashMap<(SymbolId, u32), Passes>, finished: &mut Vec<Passes>) {
    let passes = counts.entry((pass.procedure, pass.line)).or_insert(Passes { count: 0, ..pass });
    if passes.module == pass.module {
        passes.count += 1;
    } else {
        // The procedure has moved, and frames of both versions have run.
        finished.push(std::mem::replace(passes, pass));
    }
}

fn activation(frame: &Frame) -> Activation {
    let version = frame.module.as_ref().map_or(0, |it| it.version);
    Activation { module: frame.procedure.module, version, procedure: frame.procedure.id, seat: frame.seat() }
}

pub(super) fn part_of(cell: &Cell) -> u64 {
    match cell {
        Cell::Static(_) | Cell::Temporary(_) => 0,
        Cell::Local(_, symbol) | Cell::Field(_, symbol) => symbol.0,
        Cell::Item(_, index) => *index as u64,
        Cell::Entry(_, key) => part_for_key(key),
    }
}

/// A key that is not stored as it is must leave no hash behind either.
fn part_for_key(key: &Value) -> u64 {
    match key {
        Value::Shown(shown) => part_for_key(&shown.meaning),
        Value::Scalar(Scalar::LongLong(number)) => *number as u64,
        Value::Scalar(Scalar::String(text)) => text.bytes().fold(0, |hash, byte| mixed(hash, byte.into())),
        Value::Object(object) => object.0,
        _ => ANY_PART,
    }
}

fn mixed(one: u64, other: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let stir = |number: u64| (number ^ number >> 31).wrapping_mul(ODD);
    let hash = stir(stir(stir(one).wrapping_add(other)));
    hash ^ hash >> 32
}

/// The word that a hash falls in, and its bits there.
fn probe(hash: u64, words: usize) -> (usize, u64) {
    let bits = (0..5).fold(0, |bits, index| bits | 1 << (hash >> (6 * index) & 63));
    ((((hash >> 32) * words as u64) >> 32) as usize, bits)
}
