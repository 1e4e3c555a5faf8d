//! What the transport tells a mirror, and the chores that this makes for a binding.

use std::{sync::Arc, time::Duration};

use stillframe_proto::{
    Armed, ArmedAck, Callback, Motion, Rejected, Reply, Welcome, run_request::Kind as Message,
    run_response::Kind as Response,
};

use super::Mirror;
use crate::{Presence, stop::Visit};

/// A daemon that refuses this many fresh starts in a row will refuse the next.
const MOST_REJECTIONS: u32 = 3;
/// A program that reaches no statement this long after a pause is blocked.
const BLOCKED: Duration = Duration::from_millis(100);

/// What a binding must do even while its program is blocked, and so on a thread of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chore {
    /// Define any wanted source that can be had, put the arming in force, and call [`Mirror::armed`].
    Arm,
    /// Take a turn, and stop the program where it waits if it is still pausing.
    StopBlocked,
    /// Interrupt the request that is being answered, if the arming still says that it is cancelled.
    Cancel,
    Terminate,
}

impl Mirror {
    /// Takes in a message. It fails, with a sentence for people, if the daemon must be given up.
    pub fn hear(&mut self, response: Response) -> Result<(), String> {
        match response {
            Response::Welcome(welcome) => self.rejoin(&welcome),
            Response::Applied(applied) => self.note_applied(applied.sequence),
            // Batches that were on their way before a fresh start fail too, and it has made up for them.
            Response::Rejected(rejected) if rejected.sequence < self.fresh_start => {}
            Response::Rejected(rejected) => self.start_afresh(rejected)?,
            Response::Armed(armed) if self.is_open() => self.arm(armed),
            Response::Written(written) => {
                self.written.retain(|id| !written.breakpoints.contains(id));
                self.written.extend(written.breakpoints);
            }
            Response::Pause(_) if self.is_open() => {
                self.rearm().is_pausing = true;
                self.blocked_at = Some(self.now + BLOCKED);
                self.assign(Chore::Arm);
            }
            Response::Resume(resume) if resume.motion() == Motion::Goto => {
                self.cancel(None);
                self.visit.iter_mut().for_each(|visit| visit.jump(resume));
            }
            Response::Resume(resume) => self.leave_stop(Some(&resume)),
            Response::Callback(callback) => self.take_callback(callback),
            Response::Cancel(cancel) => self.cancel(Some(cancel.callback)),
            Response::Terminate(_) => {
                self.rearm().must_terminate = true;
                self.assign(Chore::Terminate);
                if !self.settings.does_chores {
                    self.leave_stop(Some(&Default::default()));
                }
            }
            Response::Armed(_) | Response::Pause(_) | Response::Notice(_) => {}
        }
        Ok(())
    }

    pub fn note_presence(&mut self, presence: Presence) {
        if self.presence == presence || self.presence == Presence::Gone {
            return;
        }
        self.presence = presence;
        match presence {
            Presence::Away => {}
            // Its answer ends a silence, and its rejection after one shows that batches were dropped.
            Presence::Here => _ = self.sync(),
            // A daemon that is only silent would not send the breakpoints again.
            Presence::Silent => {
                self.abandon_stop();
                self.sync();
            }
            Presence::Missed | Presence::Gone => self.disarm(),
        }
    }

    /// The transport calls it every few hundredths of a second, with a time that never goes back.
    pub fn tick(&mut self, now: Duration) {
        self.now = now;
        self.flush();
        if let (Some(last_here), Presence::Here) = (&mut self.closing, self.presence) {
            *last_here = now;
        }
        if self.blocked_at.take_if(|due| now >= *due).is_some() && self.arming.is_pausing {
            self.assign(Chore::StopBlocked);
        }
        if self.awaits_debugger.take_if(|due| now >= *due).is_some() && !self.is_announced() {
            self.abandon_stop();
        }
    }

    /// Whether the program is held for a debugger, which makes a silent daemon worth a longer wait.
    #[inline]
    pub fn is_holding(&self) -> bool {
        self.arming.is_stopped || (!self.has_started && self.settings.waits)
    }

    #[inline]
    pub fn has_chores(&self) -> bool {
        !self.chores.is_empty()
    }

    pub fn next_chore(&mut self) -> Option<Chore> {
        self.chores.pop_front()
    }

    /// Says that the program will now stop wherever the arming of this revision says.
    pub fn armed(&mut self, revision: u64) {
        if revision != self.arming.revision {
            self.assign(Chore::Arm);
        } else if let Some(acknowledgement) = self.acknowledgement.take() {
            self.send(Message::Armed(acknowledgement));
        }
    }

    pub(super) fn disarm(&mut self) {
        self.abandon_stop();
        self.apply(&Armed::default());
        self.acknowledgement = None;
    }

    pub(super) fn cancel(&mut self, callback: Option<u64>) {
        if self.visit.as_mut().is_some_and(|visit| visit.cancel(callback)) {
            self.rearm().is_cancelled = true;
            self.assign(Chore::Cancel);
        }
    }

    pub(super) fn is_announced(&self) -> bool {
        self.visit.as_ref().is_some_and(Visit::is_announced)
    }

    fn assign(&mut self, chore: Chore) {
        if self.settings.does_chores && !self.chores.contains(&chore) {
            self.chores.push_back(chore);
        }
    }

    fn arm(&mut self, armed: Armed) {
        self.is_configured = Some(armed.configured);
        self.awaits_debugger.take_if(|_| armed.attached);
        self.apply(&armed);
        if !self.settings.does_chores {
            self.armed(self.arming.revision);
        }
    }

    fn apply(&mut self, armed: &Armed) {
        let evaluates = self.settings.runtime.evaluates;
        let (breakpoints, refused) = self.arming.breakpoints.succeed(&armed.breakpoints, &self.sources, evaluates);
        self.acknowledgement = Some(ArmedAck { version: armed.version, refused: refused.into_iter().collect() });
        let (is_rejoining, arming) = (self.awaits_debugger.is_some() && self.presence.can_stop(), self.rearm());
        // A new daemon's debuggers may not be back yet.
        if !armed.attached && !is_rejoining {
            (arming.step, arming.is_pausing) = (None, false);
        }
        (arming.breakpoints, arming.wanted) = (Arc::new(breakpoints), armed.wanted.as_slice().into());
        (arming.exceptions, arming.is_attached) = (armed.exceptions.unwrap_or_default(), armed.attached);
        self.assign(Chore::Arm);
    }

    fn take_callback(&mut self, callback: Callback) {
        let Some(visit) = &mut self.visit else {
            let error = "the program is running.".into();
            return self.send(Message::Reply(Reply { id: callback.id, error, ..Default::default() }));
        };
        visit.enqueue(callback);
    }

    /// The daemon has restarted. It knows nothing of callbacks or the stop, and gives out breakpoints' ids afresh.
    fn rejoin(&mut self, welcome: &Welcome) {
        (self.joins, self.applied) = (self.joins + 1, welcome.sequence);
        self.grace = Duration::from_millis(welcome.grace_ms.into());
        self.awaits_debugger = Some(self.now + self.grace);
        self.cancel(None);
        self.apply(&Armed::default());
        self.acknowledgement = None;
        self.probe = Some(self.sync());
    }

    fn note_applied(&mut self, sequence: u64) {
        self.applied = sequence;
        let is_whole = self.probe.take_if(|probe| sequence >= *probe).is_some();
        // The values that were captured with the stop were never stored.
        if let Some(visit) = self.visit.as_ref().filter(|visit| is_whole && visit.is_announced()) {
            self.send(visit.announcement(Vec::new()));
        }
        self.awaits_debugger.take_if(|_| is_whole && self.visit.is_some());
    }

    fn start_afresh(&mut self, rejected: Rejected) -> Result<(), String> {
        self.rejections += 1;
        if self.rejections > MOST_REJECTIONS {
            return Err(format!(
                "the daemon refuses this program's state: {}.",
                rejected.message.trim_end_matches('.')
            ));
        }
        self.batch.afresh();
        (self.fresh_start, self.probe) = (self.batch.acknowledge(), None);
        (self.definitions, self.stacks) = Default::default();
        self.sources.forget();
        for source in self.sources.ids() {
            self.sources.send(source, &mut self.batch);
            self.flush();
        }
        self.sync();
        self.visit.iter_mut().for_each(Visit::start_again);
        self.rearm();
        Ok(())
    }
}
