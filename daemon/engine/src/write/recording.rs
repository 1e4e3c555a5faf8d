//! What a recording tells beside its frames and stores.

use stillframe_expr::Scalar;

use super::{Transaction, store::check_nesting};
use crate::{Result, model::*, state::Effect};

impl Transaction<'_> {
    pub fn set_language(&mut self, language: Language) {
        if self.state.language().cloned().unwrap_or_default() != language {
            self.record(Effect::Language(Some(Box::new(language))));
        }
    }

    /// Marks the operation under way as no write of the program's.
    pub fn sight(&mut self) {
        self.record_each([self.terms.is_fleeting; 2], |is_fleeting| Effect::Sighting { is_fleeting });
    }

    /// Marks the operation under way as a change that any of so many statements before it may have made.
    pub fn mark_late(&mut self, statements: u64) {
        self.record(Effect::Late { statements });
        if statements.max(1) > self.state.lateness {
            self.record(Effect::Lateness(statements.checked_next_power_of_two().unwrap_or(u64::MAX)));
        }
    }

    /// Marks the operation under way as a store that changes nothing.
    pub fn mark_repeat(&mut self) {
        self.record(Effect::Repeat);
    }

    /// Gives a frame the result that it is about to end with.
    #[inline]
    pub fn set_result(&mut self, id: FrameId, value: Value) -> Result<()> {
        let symbol = self.state.pushed_frame(id)?.procedure.clone();
        check_nesting(self.state, 0, &value)?;
        let local = Local { symbol, binding: Binding::Own(value) };
        self.record_each([local.clone(), local], |local| Effect::Local(id, local.symbol.id, Some(local)));
        Ok(())
    }

    pub fn set_reads(&mut self, procedure: SymbolId, reads: Reads) -> Result<()> {
        self.accrue(procedure, |accrued| accrued.reads = Some(reads.into()))
    }

    pub fn output(&mut self, is_error: bool, text: Value) -> Result<()> {
        ensure!(matches!(text, Value::Scalar(Scalar::String(_))), TypeMismatch, "output must be a text");
        self.record(Effect::Output { is_error, text });
        Ok(())
    }

    pub fn raise(&mut self, frame: FrameId, course: Course, Opaque { type_name, text }: Opaque) -> Result<()> {
        self.state.pushed_frame(frame)?;
        let message = Scalar::String(text.into()).into();
        self.record(Effect::Raise(Box::new(Exception { frame, course, type_name, message })));
        Ok(())
    }

    /// Says how the runtime shows an object from now on.
    pub fn show(&mut self, object: ObjectId, words: Opaque) -> Result<()> {
        self.state.object(object)?;
        self.record(Effect::Store(Cell::Field(object, Object::WORDS).into(), Some(Value::Opaque(words.into()))));
        Ok(())
    }

    /// Says why the program runs on unrecorded from here. With no cause, it is recorded again.
    pub fn set_lapse(&mut self, cause: Option<&str>) {
        if cause.is_some() == self.state.lapse.is_some() {
            return;
        }
        let (state, revision) = (&*self.state, self.state.revision);
        let top = state.stacks(StackId::MIN).find_map(|(_, stack)| state.frame(stack.top?).ok());
        let line = top.and_then(|top| Some(format!("{}:{}, ", top.source()?.path, top.location.line)));
        let at = format!("{}revision {revision}", line.unwrap_or_default());
        let lapse = cause.map(|cause| {
            format!(
                "the recording ended at {at}, because {cause}. Later values are not known; read with --at {revision}"
            )
        });
        self.record(Effect::Lapse(lapse.map(Into::into)));
    }
}
