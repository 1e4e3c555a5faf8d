//! How a mirror stands with its daemon, by the transport's clock.

use std::time::Duration;

use stillframe_proto::Welcome;

use crate::Presence;

#[derive(Default)]
pub(crate) struct Contact {
    pub presence: Presence,
    pub now: Duration,
    /// How many welcomes have come, and the session and grace period of the last.
    pub joins: u32,
    pub session: String,
    grace: Duration,
    reunion: Option<Reunion>,
    /// Once the program has ended: when the daemon was last here.
    closing: Option<Duration>,
}

/// The time after a rejoin in which debuggers may still be on their way back.
struct Reunion {
    ends: Duration,
    is_in_new_session: bool,
}

impl Contact {
    pub fn join(&mut self, welcome: &Welcome) {
        self.grace = Duration::from_millis(welcome.grace_ms.into());
        let reunion = Reunion { ends: self.now + self.grace, is_in_new_session: welcome.session != self.session };
        self.reunion = (self.joins > 0).then_some(reunion);
        (self.joins, self.session) = (self.joins + 1, welcome.session.clone());
    }

    pub fn tick(&mut self, now: Duration) {
        self.now = now;
        self.reunion.take_if(|reunion| now >= reunion.ends);
        if let (Some(last_here), Presence::Here) = (&mut self.closing, self.presence) {
            *last_here = now;
        }
    }

    pub fn awaits_debuggers(&self) -> bool {
        self.reunion.is_some()
    }

    pub fn end_reunion(&mut self) {
        self.reunion = None;
    }

    /// A session that was joined again keeps a stop for its debuggers. A new one would resume it at once.
    pub fn would_keep_stop(&self) -> bool {
        self.reunion.as_ref().is_none_or(|reunion| !reunion.is_in_new_session)
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.presence != Presence::Gone && self.closing.is_none()
    }

    pub fn close(&mut self) {
        self.closing.get_or_insert(self.now);
    }

    pub fn has_ended(&self) -> bool {
        match self.presence {
            Presence::Here => false,
            Presence::Away | Presence::Missed => self.closing.is_some_and(|last| self.now >= last + self.grace),
            Presence::Silent | Presence::Gone => true,
        }
    }
}
