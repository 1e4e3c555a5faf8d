//! Reading what every editor asks for after a stop, while it is still hearing of the stop.

use parking_lot::Mutex;
use stillframe_client::{
    Session,
    proto::{
        ListFramesRequest, ListFramesResponse, ListVariablesRequest, ListVariablesResponse, Page, Place, Position,
        Status,
    },
};
use tokio::sync::{oneshot, watch};

const TOP_FRAMES: u32 = 20;

/// Each read gives nothing if it failed or was never made, and the caller then asks for itself.
pub struct Prefetch {
    stack: u64,
    frames: Mutex<Option<watch::Receiver<Option<ListFramesResponse>>>>,
    locals: Mutex<Option<oneshot::Receiver<ListVariablesResponse>>>,
}

impl Prefetch {
    pub fn start(session: &Session, status: &Status, at: Option<Position>) -> Self {
        let ((send_frames, frames), (send_locals, locals)) = (watch::channel(None), oneshot::channel());
        // Where the daemon holds the only copy, any client may change it unannounced.
        let keeps_own_state = status.runtime.as_ref().is_some_and(|runtime| runtime.captures);
        let stack = status.stop.as_ref().filter(|_| keeps_own_state || at.is_some()).map(|stop| stop.stack);
        if let Some(stack) = stack {
            let session = session.clone();
            tokio::spawn(async move {
                let page = Some(Page { start: 0, limit: TOP_FRAMES });
                let frames = session.call(ListFramesRequest { stack, page, at, ..Default::default() }).await.ok()?;
                let place = frames.frames.first().map(|top| Place::frame(top.id));
                send_frames.send(Some(frames)).ok()?;
                let locals = session.call(ListVariablesRequest { place: Some(place?), at, ..Default::default() }).await;
                send_locals.send(locals.ok()?).ok()
            });
        }
        Self { stack: stack.unwrap_or_default(), frames: Mutex::new(Some(frames)), locals: Mutex::new(Some(locals)) }
    }

    /// The first page of a stack's frames.
    pub async fn frames(&self, stack: u64) -> Option<ListFramesResponse> {
        let mut frames = self.frames.lock().clone().filter(|_| stack == self.stack)?;
        frames.wait_for(Option::is_some).await.ok()?.clone()
    }

    /// The first page of a place's parts, the first time that it is asked for.
    pub async fn parts(&self, place: &Place) -> Option<ListVariablesResponse> {
        let top = self.frames.lock().as_ref()?.borrow().as_ref()?.frames.first().map(|top| Place::frame(top.id))?;
        let locals = self.locals.lock().take_if(|_| *place == top)?;
        locals.await.ok()
    }

    pub fn forget(&self) {
        self.frames.lock().take();
    }

    pub fn forget_locals(&self) {
        self.locals.lock().take();
    }
}
