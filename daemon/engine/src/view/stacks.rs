//! Stacks and their frames.

use super::Origin;
use crate::{Result, State, model::*};

impl State {
    pub fn stacks(&self, start: StackId) -> impl Iterator<Item = (StackId, &Stack)> {
        self.stacks.from(start).map(|(id, stack)| (*id, stack))
    }

    /// Top first.
    pub fn frames(&self, stack: &Stack) -> impl Iterator<Item = (FrameId, &Frame)> + use<'_> {
        let with_frame = |id: Option<FrameId>| Some((id?, self.frames.get(&id?)?.as_ref()));
        std::iter::successors(with_frame(stack.top), move |(_, frame)| {
            with_frame(frame.caller).filter(|(_, caller)| caller.depth < frame.depth)
        })
    }

    pub fn depth(&self, stack: &Stack) -> u32 {
        self.frames(stack).next().map_or(0, |(_, top)| top.depth)
    }

    /// The top of the main stack.
    pub fn current_frame(&self) -> Result<FrameId> {
        self.stack(StackId::MAIN)?.top.ok_or_else(|| error!(FrameNotFound, "the main stack is empty"))
    }

    /// Its code has been replaced since it was made. With no content, any edit of its module may have done that.
    pub fn is_stale(&self, frame: &Frame) -> bool {
        let mut pinned = [&frame.procedure]
            .into_iter()
            .chain(frame.module.iter().filter(|_| frame.procedure.present_content().is_none()));
        frame.is_in(Modifiers::SUPERSEDED)
            || pinned.any(|pinned| self.symbols.get(pinned.id).is_none_or(|present| present.version != pinned.version))
    }

    /// What has a frame's variables. Those of top-level code are its module's.
    pub fn variables_origin(&self, id: FrameId) -> Result<Origin> {
        let procedure = &self.frame(id)?.procedure;
        Ok(if procedure.kind.is_procedure() { Origin::Frame(id) } else { Origin::Scope(procedure.id) })
    }

    pub(crate) fn pushed_frame(&self, id: FrameId) -> Result<&SharedFrame> {
        let frame = self.frame(id)?;
        ensure!(frame.is_pushed(), WrongState, "frame {id} is not on a stack; push it first");
        Ok(frame)
    }

    /// A frame whose variables can be read and written, as those of a suspended one can.
    pub(crate) fn begun_frame(&self, id: FrameId) -> Result<&SharedFrame> {
        self.frames.get(&id).filter(|frame| frame.has_begun()).map_or_else(|| self.pushed_frame(id), Ok)
    }

    /// The newest frame of a procedure on the main stack.
    pub(super) fn newest_frame(&self, procedure: SymbolId) -> Option<FrameId> {
        self.symbols.get(procedure).filter(|symbol| symbol.kind.is_procedure())?;
        let mut frames = self.frames(self.stacks.get(&StackId::MAIN)?);
        frames.find(|(_, frame)| frame.procedure.id == procedure).map(|(id, _)| id)
    }
}
