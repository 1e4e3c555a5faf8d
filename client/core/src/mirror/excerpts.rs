//! Recording a stretch of a program, and keeping it as a session of its own.

use stillframe_proto::{Excerpt, Excerpted, Exited, ResetSessionRequest, excerpt::Step, run_request::Kind as Message};

use super::Mirror;
use crate::Presence;

/// The program is not stopped for any of these.
impl Mirror {
    /// Begins or ceases to record. The session then has no frames or values.
    pub fn set_recording(&mut self, records: bool) {
        self.batch.add(ResetSessionRequest { keep_stacks: true, ..Default::default() });
        self.definitions.free_all();
        self.settings.runtime.records = records;
        self.send(Message::Runtime(self.settings.declaration()));
    }

    /// If the program dies before the stretch is ended, it is kept.
    pub fn begin_stretch(&mut self, name: String) {
        self.excerpt(Step::Begin(name));
    }

    /// Has the stretch be kept only up to here, or else whole.
    pub fn cut_stretch(&mut self, is_cut: bool) {
        self.excerpt(Step::Cut(is_cut));
    }

    /// Ask for the [outcome](Self::kept_stretch) until there is one. With no name, it has the one that it began with.
    pub fn keep_stretch(&mut self, name: String, code: i32, cause: String) {
        self.orders.excerpted = None;
        self.send(Message::Excerpt(Excerpt { step: Some(Step::Keep(Exited { code, cause })), name }));
    }

    /// The id of its session, or why it has none.
    pub fn kept_stretch(&mut self) -> Option<Result<String, String>> {
        match self.orders.excerpted.take() {
            Some(Excerpted { session, error }) => Some(if error.is_empty() { Ok(session) } else { Err(error) }),
            None => (self.presence() != Presence::Here || !self.is_open()).then(|| Err("the daemon is away".into())),
        }
    }

    pub fn end_stretch(&mut self) {
        self.excerpt(Step::End(true));
    }

    fn excerpt(&mut self, step: Step) {
        self.send(Message::Excerpt(Excerpt { step: Some(step), ..Default::default() }));
    }
}
