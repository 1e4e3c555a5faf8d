use stillframe_engine::{FrameId, StackId, State};
use stillframe_proto as pb;

use super::Query;
use crate::{encode, failure::Result, paging::Window};

pub const GLANCED_VARIABLES: Window = Window { start: 0, limit: 100 };

impl Query for pb::GetFrameRequest {
    type Response = pb::GetFrameResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let id = FrameId(self.frame);
        Ok(Self::Response { revision: 0, frame: Some(encode::frame(state, id, state.frame(id)?)) })
    }
}

impl Query for pb::ListFramesRequest {
    type Response = pb::ListFramesResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let (stack, window) = (state.stack(StackId(self.stack))?, Window::from(self.page));
        let frames = state.frames(stack).skip(window.start_u32() as usize);
        let (frames, next) = window.fill_counting(frames.map(|(id, frame)| encode::frame(state, id, frame)));
        Ok(Self::Response { revision: 0, frames, depth: state.depth(stack), next })
    }
}

impl Query for pb::ListStacksRequest {
    type Response = pb::ListStacksResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let window = Window::from(self.page);
        let (stacks, next) = window.fill(state.stacks(StackId(window.start)).map(|(StackId(id), stack)| {
            (id, pb::Stack { id, name: stack.name.to_string(), depth: state.depth(stack) })
        }));
        Ok(Self::Response { revision: 0, stacks, next })
    }
}

/// `has_locals` says whether the session holds a frame's variables.
pub fn glance(state: &State, stack: u64, has_locals: impl FnOnce(u64) -> bool) -> Option<pb::Glance> {
    let (first, revision) = (|limit| Some(pb::Page { start: 0, limit }), state.revision());
    let frames = pb::ListFramesRequest { stack, page: first(20), ..Default::default() }.answer(state).ok()?;
    let place = frames.frames.first().map(|top| top.id).filter(|top| has_locals(*top)).map(pb::Place::frame);
    let list = |place| {
        let page = first(GLANCED_VARIABLES.limit as u32);
        pb::ListVariablesRequest { place: Some(place), page, ..Default::default() }.answer(state).ok()
    };
    Some(pb::Glance {
        locals: place.and_then(list).map(|locals| pb::ListVariablesResponse { revision, ..locals }),
        frames: Some(pb::ListFramesResponse { revision, ..frames }),
    })
}
