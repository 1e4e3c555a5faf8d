use stillframe_engine::{FrameId, StackId, State};
use stillframe_proto as pb;

use super::Query;
use crate::{encode, failure::Result, paging::Window};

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
