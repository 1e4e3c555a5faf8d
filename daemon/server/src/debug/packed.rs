//! The packed form of the hottest operations. Each has the same effects as its full form.

use arcstr::ArcStr;
use stillframe_engine::*;
use stillframe_expr::Scalar;
use stillframe_proto::{self as pb, Opcode, Packing};

use super::literals::{Literals, take};
use crate::{
    batch::{self, Results},
    decode,
    failure::{Failure, Result},
    vocabulary::known,
};

/// So few stay in the processor's cache, and need no prefetching.
const CACHED_OBJECTS: usize = 10_000;
const PREFETCHED_WORDS: usize = 512;
const SMALL_WORDS: i64 = 256;
const TEXTS: [i64; 2] = [Packing::Text as i64, Packing::SameText as i64];

/// What is left of one batch.
pub struct Program<'a> {
    pub words: std::vec::IntoIter<i64>,
    pub operations: std::vec::IntoIter<pb::Operation>,
    pub literals: Literals,
    pub reads: std::vec::IntoIter<pb::Reads>,
    pub names: &'a [ArcStr],
    /// The id that words count from.
    pub first_id: u64,
}

impl<'a> Program<'a> {
    /// Returns the results of the operations that came in full.
    pub fn run(mut self, transaction: &mut Transaction) -> Result<Vec<pb::OperationResult>> {
        let mut results = Results::default();
        let (mut index, mut unfetched) =
            (0, if transaction.symbols().object_count() > CACHED_OBJECTS { usize::MAX } else { 0 });
        transaction.reserve(self.words.len() / 4);
        while self.words.len() + self.operations.len() > 0 {
            if self.words.len() < unfetched {
                self.prefetch(transaction.symbols());
                unfetched = self.words.len().saturating_sub(PREFETCHED_WORDS);
            }
            batch::step(transaction, index, |transaction| self.next(transaction, &mut results))?;
            index += 1;
        }
        Ok(results.list)
    }

    #[inline(always)]
    fn next(&mut self, transaction: &mut Transaction, results: &mut Results) -> Result<()> {
        let mut opcode = if self.words.len() == 0 { Opcode::Operation } else { self.choice()? };
        if let Opcode::Sighting | Opcode::Late | Opcode::Repeat = opcode {
            match opcode {
                Opcode::Late => transaction.mark_late(self.number()?),
                Opcode::Repeat => transaction.mark_repeat(),
                _ => transaction.sight(),
            }
            opcode = self.choice()?;
        }
        match opcode {
            Opcode::Unspecified => return Err(Failure::bad_request("0 is not an opcode")),
            Opcode::Sighting | Opcode::Late | Opcode::Repeat => {
                return Err(Failure::bad_request("an operation must follow a sighting, a repeat or a late change"));
            }
            Opcode::Operation => {
                results.push(batch::run(take(&mut self.operations, "operations")?, "", transaction)?)?;
            }
            Opcode::Advance => {
                let (frame, line, column) = (FrameId(self.id()?), self.number()?, self.number()?);
                transaction.advance_frame(frame, Range { line, column, ..Range::default() })?;
            }
            Opcode::Turn => {
                let (frame, line, has_breakpoints) = (FrameId(self.id()?), self.number()?, self.word()? != 0);
                transaction.advance_frame(frame, Range::of_turn(line, has_breakpoints))?;
            }
            Opcode::Push => {
                let (id, procedure, stack) = (Some(self.id()?), SymbolId(self.id()?), StackId(self.id()?));
                transaction.call(Call { id, procedure, stack, ..Call::default() })?;
            }
            Opcode::Pop => _ = transaction.pop_frame(FrameId(self.id()?), false)?,
            Opcode::Suspend => transaction.suspend_frame(FrameId(self.id()?))?,
            Opcode::Resume => transaction.resume_frame(FrameId(self.id()?), StackId(self.id()?))?,
            Opcode::Discard => transaction.discard_frame(FrameId(self.id()?))?,
            Opcode::Store => {
                let (owner, name, value) = (self.id()?, self.name()?, self.value(transaction)?);
                transaction.store_named(owner, name, value)?;
            }
            Opcode::StoreEntry if self.words.as_slice().get(1).is_some_and(|packing| TEXTS.contains(packing)) => {
                let (map, packing) = (self.id()?, self.choice()?);
                let key = self.text(packing)?;
                let value = self.value(transaction)?;
                transaction.store_under_text(map, &key, value)?;
            }
            Opcode::StoreItem | Opcode::StoreEntry => {
                let (owner, step) = (self.id()?, self.step(opcode, transaction)?);
                let value = self.value(transaction)?;
                transaction.store_element(owner, step, value)?;
            }
            Opcode::Delete | Opcode::DeleteEntry => {
                let (origin, step) = (transaction.view().origin_with_id(self.id()?)?, self.step(opcode, transaction)?);
                transaction.delete_value(&Route { origin, expression: None, steps: [step].into() })?;
            }
            Opcode::Splice => {
                let (list, start, remove) = (ObjectId(self.id()?), self.number()?, self.number()?);
                let items = (0..self.number()?).map(|_: u64| self.value(transaction)).collect::<Result<_>>()?;
                transaction.splice_list(list, Some(start), remove, items)?;
            }
            Opcode::Create => {
                let (id, kind, class) = (Some(self.id()?), self.choice()?, decode::nonzero(self.id()?));
                let kind = match kind {
                    pb::ObjectKind::Instance => ObjectKind::Instance,
                    pb::ObjectKind::List => ObjectKind::List,
                    pb::ObjectKind::Map => ObjectKind::Map,
                    _ => return Err(Failure::bad_request("only an instance, a list or a map has a packed form")),
                };
                transaction.create_object(NewObject { id, kind, symbol: class.map(SymbolId), hold: false })?;
            }
            Opcode::Destroy => transaction.destroy_object(ObjectId(self.id()?), true)?,
            Opcode::Recast => transaction.recast_object(ObjectId(self.id()?), SymbolId(self.id()?))?,
            Opcode::Raise => {
                let frame = FrameId(self.id()?);
                let course = match self.word()? {
                    0 => Course::Raised,
                    1 => Course::RaisedUncaught,
                    2 => Course::ProvedUncaught,
                    3 => Course::Arriving,
                    4 => Course::Escaping,
                    5 => Course::Passing,
                    other => return Err(Failure::bad_request(format!("{other} is not the course of an exception"))),
                };
                let exception = self.opaque(transaction)?;
                transaction.raise(frame, course, exception)?;
            }
            Opcode::Result => {
                let (frame, value) = (FrameId(self.id()?), self.value(transaction)?);
                transaction.set_result(frame, value)?;
            }
            Opcode::Output => {
                let (channel, text) = (self.choice::<pb::Channel>()?, self.value(transaction)?);
                transaction.output(channel == pb::Channel::Stderr, text)?;
            }
            Opcode::Reads => {
                let (procedure, reads) = (SymbolId(self.id()?), take(&mut self.reads, "reads")?);
                transaction.set_reads(procedure, decode::reads(reads)?)?;
            }
            Opcode::Show => {
                let (object, words) = (ObjectId(self.id()?), self.opaque(transaction)?);
                transaction.show(object, words)?;
            }
        }
        Ok(())
    }

    fn opaque(&mut self, transaction: &mut Transaction) -> Result<Opaque> {
        match self.value(transaction)? {
            Value::Opaque(opaque) => Ok(std::sync::Arc::unwrap_or_clone(opaque)),
            _ => Err(Failure::bad_request("that packed operation takes an opaque value")),
        }
    }

    /// Hints at the objects that the next operations store in. An operand that looks like an opcode does no harm.
    fn prefetch(&self, state: &State) {
        let stores = [Opcode::Store, Opcode::StoreItem, Opcode::StoreEntry].map(|opcode| opcode as i64);
        // A small word is far more often an operand, or the next opcode.
        let is_store = |pair: &&[i64]| stores.contains(&pair[0]) && !(0..SMALL_WORDS).contains(&pair[1]);
        let pairs = self.words.as_slice().windows(2).take(PREFETCHED_WORDS).filter(is_store);
        state.prefetch_objects(pairs.map(|pair| self.first_id.wrapping_add_signed(pair[1])));
    }

    fn step(&mut self, opcode: Opcode, transaction: &mut Transaction) -> Result<Step> {
        Ok(match opcode {
            Opcode::StoreItem => Step::Index([self.word()?].into()),
            Opcode::StoreEntry | Opcode::DeleteEntry => {
                Step::Key(self.value(transaction).map(|key| transaction.whole(key))?)
            }
            _ => Step::Member(self.name()?.clone()),
        })
    }

    #[inline(always)]
    fn value(&mut self, transaction: &mut Transaction) -> Result<Value> {
        Ok(match self.choice()? {
            Packing::Unspecified => return Err(Failure::bad_request("0 is not a packing")),
            Packing::Integer => Scalar::LongLong(self.word()?).into(),
            Packing::Boolean => Scalar::Boolean(self.word()? != 0).into(),
            Packing::Marker => decode::marker(self.choice()?)?,
            Packing::Object => Value::Object(transaction.symbols().referable(self.id()?)?),
            packing @ (Packing::Text | Packing::SameText) => Scalar::String(self.text(packing)?).into(),
            Packing::Float => Scalar::Double(self.word().and_then(|_| self.literals.float())?).into(),
            Packing::Opaque => {
                Value::Opaque(Opaque { type_name: self.name()?.as_str().into(), text: self.literals.piece()? }.into())
            }
            Packing::Value => self.word().and_then(|_| self.literals.value(transaction.view()))?,
            Packing::SameValue => self.number().and_then(|index| self.literals.same_value(index))?,
            Packing::Kept => transaction.kept(ObjectId(self.id()?))?,
            Packing::Extended => transaction.extended(ObjectId(self.id()?), &self.literals.piece()?)?,
        })
    }

    #[inline(always)]
    fn text(&mut self, packing: Packing) -> Result<ArcStr> {
        match packing {
            Packing::SameText => self.number().and_then(|index| self.literals.same_text(index).cloned()),
            _ => self.word().and_then(|_| self.literals.text()),
        }
    }

    #[inline(always)]
    fn word(&mut self) -> Result<i64> {
        take(&mut self.words, "words")
    }

    #[inline(always)]
    fn id(&mut self) -> Result<u64> {
        Ok(self.first_id.wrapping_add_signed(self.word()?))
    }

    #[inline(always)]
    fn number<N: TryFrom<i64>>(&mut self) -> Result<N> {
        let word = self.word()?;
        word.try_into().map_err(|_| out_of_range(word))
    }

    #[inline(always)]
    fn choice<E: TryFrom<i32>>(&mut self) -> Result<E> {
        known(self.number()?)
    }

    #[inline(always)]
    fn name(&mut self) -> Result<&'a ArcStr> {
        take(&mut self.names.get(self.number::<usize>()?).into_iter(), "names")
    }
}

#[cold]
fn out_of_range(word: i64) -> Failure {
    Failure::bad_request(format!("the word {word} is out of range there"))
}
