//! The attached session, and what the editor knows of it from one stop to the next.

use std::sync::atomic::{AtomicU32, Ordering};

use stillframe_client::Session;

use crate::{
    failure::{Result, failure},
    numbering::Numbering,
    paths::Paths,
    protocol::{Editor, LARGEST_NUMBER, arguments::Options},
    sources::Text,
};

pub struct Debuggee {
    pub session: Session,
    /// This editor's id among the session's debuggers.
    pub debugger: u64,
    pub editor: Editor,
    pub just_my_code: bool,
    pub paths: Paths,
    pub texts: Numbering<Text>,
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
            debugger,
            editor,
            just_my_code: options.just_my_code,
            paths: Paths::new(options.path_mappings, editor.wants_uris()),
            texts: Numbering::default(),
            stacks,
            handles_issued: AtomicU32::new(0),
        }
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
