//! The attached session, and what the editor knows of it from one stop to the next.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicU32, AtomicU64, Ordering},
};

use parking_lot::Mutex;
use stillframe_client::{
    Session,
    proto::{Place, Position, Range},
};
use uuid::Uuid;

use crate::{
    failure::{Result, failure},
    numbering::Numbering,
    paths::Paths,
    protocol::{Editor, LARGEST_NUMBER, arguments::Options},
    texts::Texts,
};

pub struct Debuggee {
    pub session: Session,
    pub editor: Editor,
    pub options: Options,
    pub paths: Paths,
    pub texts: Texts,
    /// Whether each file that has had a frame is a library's.
    pub libraries: Mutex<HashMap<String, bool>>,
    pub goto_targets: Numbering<Range>,
    /// What each `dataId` stands for: a place, as it was when the editor asked about it.
    watchable: Mutex<HashMap<String, (Place, Position)>>,
    debugger: AtomicU64,
    stacks: Numbering<u64>,
    handles_issued: AtomicU32,
}

impl Debuggee {
    pub const GLOBAL_SCOPE: u64 = 0;
    pub const MAIN_STACK: u64 = 0;
    pub const MAIN_THREAD: u32 = 1;

    pub fn new(session: Session, debugger: u64, editor: Editor, options: Options) -> Self {
        let stacks = Numbering::default();
        stacks.number(Self::MAIN_STACK);
        Self {
            session,
            editor,
            paths: Paths::new(options.path_mappings.clone(), editor.wants_uris()),
            options,
            texts: Texts::default(),
            libraries: Mutex::default(),
            goto_targets: Numbering::default(),
            watchable: Mutex::default(),
            debugger: debugger.into(),
            stacks,
            handles_issued: AtomicU32::new(0),
        }
    }

    /// This editor's id among the session's debuggers.
    pub fn debugger(&self) -> u64 {
        self.debugger.load(Ordering::Relaxed)
    }

    pub fn attached_again_as(&self, debugger: u64) {
        self.debugger.store(debugger, Ordering::Relaxed);
    }

    /// No other adapter gives the same one, as VS Code sends every session's data breakpoints to all of them.
    pub fn data_id(&self, place: Place, at: Position) -> String {
        let id = Uuid::new_v4().to_string();
        self.watchable.lock().insert(id.clone(), (place, at));
        id
    }

    pub fn watchable(&self, data_id: &str) -> Option<(Place, Position)> {
        self.watchable.lock().get(data_id).cloned()
    }

    pub fn thread(&self, stack: u64) -> u32 {
        self.stacks.number(stack)
    }

    pub fn stack(&self, thread: u32) -> Result<u64> {
        self.stacks.get(thread).ok_or_else(|| failure!("there is no thread {thread}."))
    }

    /// A frame id or variables reference. They do not start again at a stop, so a stale one names nothing.
    pub fn new_handle(&self) -> u32 {
        self.handles_issued.fetch_add(1, Ordering::Relaxed) % LARGEST_NUMBER + 1
    }
}
