//! Reading what every editor asks for after a stop, while it is still hearing of the stop.

use parking_lot::Mutex;
use stillframe_client::{
    Session,
    proto::{ListFramesRequest, ListFramesResponse, ListVariablesRequest, ListVariablesResponse, Page, Place, Status},
};
use tokio::sync::{oneshot, watch};

const TOP_FRAMES: u32 = 20;

/// Each read gives nothing if it failed or was never made, and the caller then asks for itself.
pub struct Prefetch {
    stack: u64,
    frames: watch::Receiver<Option<ListFramesResponse>>,
    locals: Mutex<Option<oneshot::Receiver<ListVariablesResponse>>>,
}

impl Prefetch {
    pub fn start(session: &Session, status: &Status) -> Self {
        let ((send_frames, frames), (send_locals, locals)) = (watch::channel(None), oneshot::channel());
        // Where the daemon holds the only copy, any client may change it unannounced.
        let keeps_own_state = status.runtime.as_ref().is_some_and(|runtime| runtime.captures);
        let stack = status.stop.as_ref().filter(|_| keeps_own_state).map(|stop| stop.stack);
        if let Some(stack) = stack {
            let session = session.clone();
            tokio::spawn(async move {
                let page = Some(Page { start: 0, limit: TOP_FRAMES });
                let frames = session.call(ListFramesRequest { stack, page, ..Default::default() }).await.ok()?;
                let place = frames.frames.first().map(|top| Place::frame(top.id));
                send_frames.send(Some(frames)).ok()?;
                let locals = session.call(ListVariablesRequest { place: Some(place?), ..Default::default() }).await;
                send_locals.send(locals.ok()?).ok()
            });
        }
        Self { stack: stack.unwrap_or_default(), frames, locals: Mutex::new(Some(locals)) }
    }

    /// The first page of a stack's frames.
    pub async fn frames(&self, stack: u64) -> Option<ListFramesResponse> {
        let mut frames = (stack == self.stack).then(|| self.frames.clone())?;
        frames.wait_for(Option::is_some).await.ok()?.clone()
    }

    /// The first page of a place's parts, the first time that it is asked for.
    pub async fn parts(&self, place: &Place) -> Option<ListVariablesResponse> {
        let top = self.frames.borrow().as_ref()?.frames.first().map(|top| Place::frame(top.id))?;
        let locals = self.locals.lock().take_if(|_| *place == top)?;
        locals.await.ok()
    }

    pub fn forget_locals(&self) {
        self.locals.lock().take();
    }
}
