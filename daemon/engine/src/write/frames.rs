//! Frames and stacks.

use arcstr::ArcStr;

use super::{Call, Operand, Transaction};
use crate::{Result, model::*, state::Effect};

impl Transaction<'_> {
    /// Creates a frame with the arguments given, and leaves it off its stack.
    pub fn create_frame(&mut self, call: Call) -> Result<FrameId> {
        let (id, frame) = self.new_frame(call)?;
        self.record(Effect::Frame(id, Some(frame.into())));
        Ok(id)
    }

    /// Creates a frame and pushes it.
    pub fn call(&mut self, call: Call) -> Result<FrameId> {
        let (id, frame) = self.new_frame(call)?;
        self.push(id, frame)?;
        Ok(id)
    }

    pub fn push_frame(&mut self, id: FrameId) -> Result<()> {
        let frame = Frame::clone(self.view().frame(id)?);
        ensure!(!frame.is_pushed(), WrongState, "frame {id} is on its stack already");
        if frame.has_begun() { self.resume_frame(id, frame.stack) } else { self.push(id, frame) }
    }

    /// Takes a frame off the top of its stack, and keeps it.
    pub fn suspend_frame(&mut self, id: FrameId) -> Result<()> {
        let (frame, name) = self.top_frame(id)?;
        let seat = Seat { stack: frame.stack, depth: 0, caller: Some(id) };
        self.set_top(seat.stack, name, frame.caller);
        self.record_each([seat; 2], |seat| Effect::Seat(id, seat));
        Ok(())
    }

    /// Puts a suspended frame on top of a stack. For the one that is there already, it says that this stack runs.
    pub fn resume_frame(&mut self, id: FrameId, stack: StackId) -> Result<()> {
        let frame = self.state.begun_frame(id)?;
        let is_there = self.state.stack(stack)?.top == Some(id);
        ensure!(is_there || !frame.is_pushed(), WrongState, "frame {id} is on a stack already; suspend it first");
        let (seat, name) = self.seat_on(stack, id)?;
        self.record_each([seat; 2], |seat| Effect::Seat(id, seat));
        self.set_top(stack, name, Some(id));
        Ok(())
    }

    pub fn declare_local(&mut self, id: FrameId, name: ArcStr, operand: Option<Operand>) -> Result<()> {
        let state = self.view();
        let frame = state.frame(id)?;
        let procedure = frame.procedure.clone();
        ensure!(procedure.kind.is_procedure(), WrongKind, "the top level of `{}` has no locals", procedure.name);
        let is_there = frame.locals.named(&name, state.profile).is_some();
        ensure!(!is_there, AlreadyDefined, "frame {id} has `{name}` already");
        let known = state.named(procedure.id, &name).find(|it| it.allocation == Allocation::Local).cloned();
        let variable = match known {
            Some(variable) => variable,
            None if !state.profile.declared_variables => self.define_implicit(procedure.id, Kind::Local, name)?,
            None => return Err(error!(SymbolNotFound, "{} has no local `{name}`; define it", state.title(&procedure))),
        };
        let local = self.bind(&variable, operand)?;
        self.record(Effect::Local(id, variable.id, Some(local)));
        Ok(())
    }

    pub fn discard_frame(&mut self, id: FrameId) -> Result<()> {
        ensure!(!self.state.frame(id)?.is_pushed(), WrongState, "frame {id} is on a stack; pop it instead");
        self.record(Effect::Frame(id, None));
        Ok(())
    }

    /// Returns the result, if the procedure has one. When held, it is in the temporary that has the frame's id.
    pub fn pop_frame(&mut self, id: FrameId, hold_result: bool) -> Result<Option<Value>> {
        let (frame, name) = self.top_frame(id)?;
        let Seat { stack, caller, .. } = frame.seat();
        let result = frame.result().cloned();
        if hold_result {
            self.write(Cell::Temporary(TemporaryId(id.0)).into(), result.clone().unwrap_or(Value::EMPTY))?;
        }
        self.set_top(stack, name, caller);
        self.record_each([id; 2], |id| Effect::Frame(id, None));
        Ok(result)
    }

    /// Pops the frames above it. Its parameters keep what they hold, if their types are the same.
    pub fn restart_frame(&mut self, id: FrameId) -> Result<()> {
        let old = self.view().pushed_frame(id)?.clone();
        let procedure = self.state.referent(old.procedure.id)?.clone();
        self.check_compiled(&procedure)?;
        while let Some(top) = self.state.stack(old.stack)?.top.filter(|top| *top != id) {
            self.pop_frame(top, false)?;
        }
        let mut locals = Vec::new();
        for parameter in self.state.parameters(procedure.id).into_iter().cloned().collect::<Vec<_>>() {
            locals.push(match old.local(parameter.id).filter(|it| it.symbol.shape().is_same_type(parameter.shape())) {
                Some(local) => Local { symbol: parameter, binding: local.binding.clone() },
                None => self.bind(&parameter, None)?,
            });
        }
        let locals = Locals::from_iter(locals);
        let module = self.state.symbols.get(procedure.module).cloned();
        let directives = module.as_ref().map_or(old.directives, |module| module.directives());
        let mut frame =
            Frame { location: procedure.start(), procedure, module, directives, locals, ..Frame::clone(&old) };
        self.bind_defaults(&mut frame)?;
        self.record(Effect::Frame(id, Some(frame.into())));
        Ok(())
    }

    #[inline(always)]
    pub fn advance_frame(&mut self, id: FrameId, location: Range) -> Result<()> {
        if !self.state.frames.get(&id).is_some_and(|frame| frame.is_pushed()) {
            self.state.pushed_frame(id)?;
        }
        self.record_each([location; 2], |location| Effect::Location(id, location));
        Ok(())
    }

    pub fn create_stack(&mut self, id: Option<u64>, name: ArcStr) -> Result<StackId> {
        let id = StackId(self.new_id(id)?);
        self.record(Effect::Stack(id, Some(Stack { name, top: None })));
        Ok(id)
    }

    /// The main stack is only emptied.
    pub fn destroy_stack(&mut self, id: StackId) -> Result<()> {
        while let Some(top) = self.state.stack(id)?.top {
            self.pop_frame(top, false)?;
        }
        if id != StackId::MAIN {
            self.record(Effect::Stack(id, None));
        }
        Ok(())
    }

    fn new_frame(&mut self, mut call: Call) -> Result<(FrameId, Frame)> {
        if let Some(callee) = call.callee.take() {
            call = self.through_callee(callee, call)?;
        }
        let procedure = self.view().runnable(call.procedure)?.clone();
        self.check_compiled(&procedure)?;
        self.state.stack(call.stack)?;
        call.environment.iter().try_for_each(|environment| self.check_environment(*environment))?;
        let module = self.state.symbols.get(procedure.module).cloned();
        let mut frame = Frame {
            receiver: self.receiver(&procedure, call.receiver)?,
            directives: call.directives.or(module.as_ref().map(|module| module.directives())).unwrap_or_default(),
            location: procedure.start(),
            procedure,
            module,
            stack: call.stack,
            depth: 0,
            caller: None,
            call_site: call.call_site,
            environment: call.environment,
            locals: Locals::default(),
        };
        let id = FrameId(self.new_id(call.id)?);
        if !call.arguments.is_empty() {
            self.bind_arguments(&mut frame, call.arguments)?;
        }
        Ok((id, frame))
    }

    fn receiver(&mut self, procedure: &Symbol, operand: Option<Operand>) -> Result<Option<Value>> {
        let receiver = operand.map(|operand| self.fetch(operand)).transpose()?;
        let state = &*self.state;
        if !state.profile.declared_variables || state.profile.binds_methods {
            receiver.iter().try_for_each(|receiver| super::store::check_nesting(self.state, 0, receiver))?;
            return Ok(receiver);
        }
        let title = || state.title(procedure);
        match (state.lineage(procedure.id).find(|scope| scope.kind == Kind::Class), &receiver) {
            (None, None) => {}
            (None, Some(_)) => return Err(error!(BadArguments, "{} is in no class, so it takes no receiver", title())),
            (Some(_), None) => {
                return Err(error!(BadArguments, "{} needs a receiver: an object of its class", title()));
            }
            (Some(_), Some(Value::Nothing)) => return Err(error!(ObjectNotSet, "{} is called on Nothing", title())),
            (Some(class), Some(value)) => {
                value.as_object().map(|object| state.object(object)).transpose()?;
                ensure!(
                    state.is_compatible(value, class.id),
                    TypeMismatch,
                    "{} cannot run on {}",
                    title(),
                    state.brief(value)
                );
            }
        }
        Ok(receiver)
    }

    fn push(&mut self, id: FrameId, mut frame: Frame) -> Result<()> {
        let (seat, name) = self.seat_on(frame.stack, id)?;
        frame.swap_seat(seat);
        self.bind_defaults(&mut frame)?;
        // The state's frame is about to move, so it shares nothing with history's.
        self.record_each([frame.clone(), frame], |frame| Effect::Frame(id, Some(frame.into())));
        self.set_top(seat.stack, name, Some(id));
        Ok(())
    }

    /// A frame's seat on top of a stack, and the stack's name.
    fn seat_on(&self, id: StackId, top: FrameId) -> Result<(Seat, ArcStr)> {
        let (stack, most) = (self.state.stack(id)?, self.state.limits.stack_depth);
        let seat = match stack.top {
            Some(there) if there == top => self.state.frame(top)?.seat(),
            caller => Seat { stack: id, depth: self.state.depth(stack).saturating_add(1), caller },
        };
        ensure!(seat.depth <= most, StackOverflow, "out of stack space at {most} frames; raise --max-stack-depth");
        Ok((seat, stack.name.clone()))
    }

    /// A frame that is on top of its stack, and the stack's name.
    fn top_frame(&self, id: FrameId) -> Result<(&Frame, ArcStr)> {
        let frame = self.state.pushed_frame(id)?;
        let stack = self.state.stack(frame.stack)?;
        ensure!(stack.top == Some(id), WrongState, "frame {id} is not the top of its stack; pop those above it first");
        Ok((frame, stack.name.clone()))
    }

    fn set_top(&mut self, stack: StackId, name: ArcStr, top: Option<FrameId>) {
        self.record_each([name.clone(), name], |name| Effect::Stack(stack, Some(Stack { name, top })));
    }
}
