//! What the transport tells a mirror, and the chores that this makes for a binding.

use std::{sync::Arc, time::Duration};

use stillframe_proto::{
    Armed, ArmedAck, Callback, Rejected, Reply, Resume, Welcome, run_request::Kind as Message,
    run_response::Kind as Response,
};

use super::{Mirror, Orders};
use crate::{Chore, Presence, Refusals, Site, breakpoints::site_of, stop::Visit};

/// A daemon that refuses this many fresh starts in a row will refuse the next.
const MOST_REJECTIONS: u32 = 3;
/// A program that reaches no statement this long after a pause is blocked.
const BLOCKED: Duration = Duration::from_millis(100);

impl Mirror {
    /// Takes in a message. It fails, with a sentence for people, if the daemon must be given up.
    pub fn hear(&mut self, response: Response) -> Result<(), String> {
        match response {
            _ if !self.is_open() => {}
            Response::Welcome(welcome) => self.rejoin(&welcome),
            Response::Applied(applied) => self.note_applied(applied.sequence),
            Response::Rejected(rejected) => self.note_rejected(rejected)?,
            Response::Armed(armed) => self.arm(armed),
            Response::Written(written) => self.note_written(written.breakpoints),
            Response::Pause(_) => self.pause(),
            Response::Resume(resume) => self.resume(resume),
            Response::Callback(callback) => self.take_callback(callback),
            Response::Cancel(cancel) => self.cancel(Some(cancel.callback)),
            Response::Terminate(_) => self.terminate(),
            Response::Excerpted(excerpted) => self.orders.excerpted = Some(excerpted),
            Response::Notice(_) => {}
        }
        Ok(())
    }

    pub fn note_presence(&mut self, presence: Presence) {
        if self.presence() == presence || self.presence() == Presence::Gone {
            return;
        }
        self.contact.presence = presence;
        match presence {
            Presence::Away => {}
            // If batches were dropped meanwhile, this one is rejected, and that is no fault of the program's state.
            Presence::Here => {
                self.receipts.rejections = 0;
                self.sync();
            }
            // The breakpoints stay, as this daemon would not send them again. Its answer ends the silence.
            Presence::Silent => {
                self.abandon_stop();
                self.sync();
            }
            Presence::Missed | Presence::Gone => self.disarm(),
        }
    }

    /// The transport calls it every few hundredths of a second, with a time that never goes back.
    pub fn tick(&mut self, now: Duration) {
        self.contact.tick(now);
        self.flush();
        if self.orders.blocked_at.take_if(|due| now >= *due).is_some() && self.arming.is_pausing {
            self.chores.assign(Chore::StopBlocked);
        }
    }

    #[inline]
    pub fn has_chores(&self) -> bool {
        !self.chores.is_empty()
    }

    pub fn next_chore(&mut self) -> Option<Chore> {
        self.chores.next()
    }

    /// Says that the program will now stop wherever the arming of this revision says.
    pub fn armed(&mut self, revision: u64) {
        if revision != self.arming.revision {
            self.chores.assign(Chore::Arm);
        } else if let Some(acknowledgement) = self.orders.acknowledgement.take() {
            self.send(Message::Armed(acknowledgement));
        }
    }

    /// Where debuggers want to stop, with the sites that have been refused.
    pub fn wanted_sites(&self) -> Vec<Site> {
        let wanted = self.orders.armed.iter().flat_map(|armed| &armed.breakpoints);
        wanted.filter_map(|it| site_of(it, &self.sources)).collect()
    }

    /// Takes the place of what was refused before. It is for a binding that does chores.
    pub fn refuse(&mut self, refusals: Refusals) {
        if std::mem::replace(&mut self.orders.refusals, refusals) != self.orders.refusals {
            self.orders.acknowledgement = self.orders.armed.clone().map(|armed| self.apply(&armed));
        }
    }

    pub(super) fn disarm(&mut self) {
        self.abandon_stop();
        self.contact.end_reunion();
        self.forget_breakpoints();
    }

    fn arm(&mut self, armed: Armed) {
        if !self.receipts.is_settled() {
            self.orders.postponed = Some(armed);
            return;
        }
        self.orders.is_configured = Some(armed.configured);
        if armed.attached {
            self.contact.end_reunion();
        }
        self.orders.acknowledgement = Some(self.apply(&armed));
        self.orders.armed = Some(armed);
        if !self.settings.does_chores {
            self.armed(self.arming.revision);
        }
    }

    pub(super) fn apply(&mut self, armed: &Armed) -> ArmedAck {
        let evaluates = self.settings.runtime.evaluates;
        let (breakpoints, refused) =
            self.arming.breakpoints.succeed(&armed.breakpoints, &self.sources, &self.orders.refusals, evaluates);
        let is_alone = !armed.attached && !self.contact.awaits_debuggers();
        let arming = self.rearm();
        if is_alone {
            (arming.step, arming.is_pausing) = (None, false);
        }
        (arming.breakpoints, arming.wanted) = (Arc::new(breakpoints), armed.wanted.as_slice().into());
        (arming.exceptions, arming.is_attached) = (armed.exceptions.unwrap_or_default(), armed.attached);
        self.chores.assign(Chore::Arm);
        let refused_files = self.orders.refusals.files.clone().into_iter().collect();
        ArmedAck { version: armed.version, refused: refused.into_iter().collect(), refused_files }
    }

    /// Another daemon gives out their ids afresh.
    fn forget_breakpoints(&mut self) {
        self.apply(&Armed::default());
        let Orders { postponed, armed, acknowledgement, written, .. } = &mut self.orders;
        (*postponed, *armed, *acknowledgement, *written) = Default::default();
    }

    fn note_written(&mut self, breakpoints: Vec<u64>) {
        self.orders.written.retain(|id| !breakpoints.contains(id));
        self.orders.written.extend(breakpoints);
    }

    fn pause(&mut self) {
        // A pause that crosses a stop on the way has got what it asked for.
        if !self.arming.is_stopped {
            self.rearm().is_pausing = true;
            self.orders.blocked_at = Some(self.contact.now + BLOCKED);
            self.chores.assign(Chore::Arm);
        }
    }

    fn terminate(&mut self) {
        self.rearm().must_terminate = true;
        self.chores.assign(Chore::Terminate);
        if !self.settings.does_chores {
            self.resume(Resume::default());
        }
    }

    fn take_callback(&mut self, callback: Callback) {
        let Some(visit) = &mut self.visit else {
            let error = "the program is running.".into();
            return self.send(Message::Reply(Reply { id: callback.id, error, ..Default::default() }));
        };
        visit.enqueue(callback);
    }

    /// The daemon has restarted, and knows nothing of callbacks, breakpoints or the stop.
    fn rejoin(&mut self, welcome: &Welcome) {
        self.contact.join(welcome);
        self.cancel(None);
        self.visit.iter_mut().for_each(Visit::announce_again);
        self.forget_breakpoints();
        // If the session has lost anything, this is rejected.
        (self.receipts.applied, self.receipts.settling) = (welcome.sequence, self.sync());
    }

    fn note_applied(&mut self, sequence: u64) {
        self.receipts.applied = sequence;
        if let Some(armed) = self.orders.postponed.take() {
            self.arm(armed);
        }
    }

    fn note_rejected(&mut self, Rejected { sequence, message, .. }: Rejected) -> Result<(), String> {
        // Batches that were on their way before a fresh start fail too, and it has made up for them.
        if sequence < self.receipts.fresh_start {
            return Ok(());
        }
        self.receipts.rejections += 1;
        if self.receipts.rejections > MOST_REJECTIONS {
            return Err(format!("the daemon refuses this program's state: {}.", message.trim_end_matches('.')));
        }
        self.start_afresh();
        Ok(())
    }

    fn start_afresh(&mut self) {
        self.batch.afresh();
        self.receipts.fresh_start = self.batch.acknowledge();
        (self.definitions, self.stacks) = Default::default();
        self.sources.forget();
        for source in self.sources.ids() {
            self.sources.send(source, &mut self.batch);
            self.flush();
        }
        self.receipts.settling = self.sync();
        self.visit.iter_mut().for_each(Visit::start_again);
        // A binding looks at the epoch when the revision changes.
        self.rearm();
    }
}
