//! The packed form of the hottest operations. Each runs the same engine method as its full form.

use arcstr::ArcStr;
use stillframe_engine::*;
use stillframe_expr::Scalar;
use stillframe_proto::{self as pb, Opcode};

use crate::{
    batch::{self, Results},
    decode,
    failure::{Failure, Result},
    vocabulary::known,
};

/// What is left of one batch.
pub struct Program<'a> {
    pub words: std::vec::IntoIter<i64>,
    pub operations: std::vec::IntoIter<pb::Operation>,
    pub values: std::vec::IntoIter<pb::Value>,
    pub names: &'a [ArcStr],
    /// The id that words count from.
    pub first_id: u64,
}

impl Program<'_> {
    /// Returns the results of the operations that came in full.
    pub fn run(mut self, transaction: &mut Transaction) -> Result<Vec<pb::OperationResult>> {
        let mut results = Results::default();
        let mut index = 0;
        while self.words.len() + self.operations.len() > 0 {
            batch::step(transaction, index, |transaction| self.next(transaction, &mut results))?;
            index += 1;
        }
        Ok(results.list)
    }

    fn next(&mut self, transaction: &mut Transaction, results: &mut Results) -> Result<()> {
        let opcode = self.words.next().map_or(Ok(Opcode::Operation), |word| known(word.try_into().unwrap_or(-1)))?;
        match opcode {
            Opcode::Unspecified => return Err(Failure::bad_request("0 is not an opcode")),
            Opcode::Operation => {
                results.push(batch::run(
                    self.operations.next().ok_or_else(|| lacks("operations"))?,
                    "",
                    transaction,
                )?)?;
            }
            Opcode::Advance => {
                let (frame, line, column) = (FrameId(self.id()?), self.number()?, self.number()?);
                transaction.advance_frame(frame, Range { line, column, ..Range::default() })?;
            }
            Opcode::Push => {
                let (id, procedure, stack) = (Some(self.id()?), SymbolId(self.id()?), StackId(self.id()?));
                transaction.call(Call { id, procedure, stack, ..Call::default() })?;
            }
            Opcode::Pop => _ = transaction.pop_frame(FrameId(self.id()?), false)?,
            Opcode::Store => {
                let route = self.variable(transaction.symbols())?;
                let value = decode::value(transaction.view(), self.values.next().ok_or_else(|| lacks("values"))?)?;
                transaction.set_value(&route, Operand::Value(value))?;
            }
            Opcode::StoreInteger => {
                let route = self.variable(transaction.symbols())?;
                transaction.set_value(&route, Operand::Value(Scalar::LongLong(self.word()?).into()))?;
            }
        }
        Ok(())
    }

    fn word(&mut self) -> Result<i64> {
        self.words.next().ok_or_else(|| lacks("words"))
    }

    fn id(&mut self) -> Result<u64> {
        Ok(self.first_id.wrapping_add_signed(self.word()?))
    }

    fn number(&mut self) -> Result<u32> {
        let word = self.word()?;
        word.try_into().map_err(|_| Failure::bad_request(format!("{word} is not a line, a column or a name")))
    }

    fn variable(&mut self, state: &State) -> Result<Route> {
        let (origin, name) = (state.origin_with_id(self.id()?)?, self.number()?);
        let name = self.names.get(name as usize).ok_or_else(|| lacks("names"))?;
        Ok(Route { origin, expression: None, steps: vec![Step::Member(name.clone())] })
    }
}

fn lacks(field: &str) -> Failure {
    Failure::bad_request(format!("the packed operation needs more `{field}` than were sent"))
}
