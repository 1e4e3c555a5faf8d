//! Sitting out a restart of the daemon. The editor's requests wait, and it hears only of what has changed.

use std::{
    mem,
    time::{Duration, Instant},
};

use stillframe_client::{
    Attachment, persist,
    proto::{Attached, Frame, Phase, Status},
    runtime::GRACES_OF_A_STOP,
};
use tokio::{task::JoinHandle, time::sleep};

use super::{
    Adapter, News,
    control::Movement,
    events::{Link, unknown},
};
use crate::{
    capabilities::is_recorded,
    failure::{Failure, Result},
    moment::Moment,
    protocol::Request,
};

/// The daemon's `--grace-ms` and `--rejoin-ms`.
#[derive(Clone, Copy)]
pub struct Patience {
    grace: Duration,
    rejoin: Duration,
}

impl Patience {
    pub fn of(attached: &Attached) -> Self {
        let [grace, rejoin] = [attached.grace_ms, attached.rejoin_ms].map(|it| Duration::from_millis(it.into()));
        Self { grace, rejoin }
    }

    /// How long a mirrored program keeps its stop with no daemon.
    fn stop(self) -> Duration {
        self.rejoin.min(self.grace * GRACES_OF_A_STOP)
    }
}

/// The time from losing the daemon until it, and the runtime if there was one, are back.
#[derive(Default)]
pub struct Outage {
    held: Vec<Request>,
    /// From then on, a stop in the same place may be a later one.
    stop_kept_until: Option<Instant>,
    /// What the daemon says while the runtime is awaited, and what ends that wait.
    waiting: Option<(Status, JoinHandle<()>)>,
}

impl Outage {
    pub fn hold(&mut self, request: Request) {
        self.held.push(request);
    }

    pub fn release(&mut self) -> Vec<Request> {
        self.stop_waiting();
        mem::take(&mut self.held)
    }

    fn stop_waiting(&mut self) -> Option<Status> {
        let (status, timer) = self.waiting.take()?;
        timer.abort();
        Some(status)
    }
}

impl Adapter {
    /// The session's events share the broken connection, so their end is on its way.
    pub(super) fn retry_later(&mut self, request: Request) {
        self.outage.get_or_insert_default().hold(request);
        if let Some(link) = &self.link {
            self.wait_out(link.patience.grace, link.status.clone());
        }
    }

    pub(super) fn reconnect(&mut self) {
        let Some(link) = self.link.as_ref().filter(|link| !link.is_over) else { return };
        let (session, rejoin, stop) =
            (link.moment.debuggee.session.clone(), link.patience.rejoin, link.patience.stop());
        self.outbox.say(&format!(
            "Lost the daemon. Requests wait for up to {} seconds for it and the program to return. \
             A stopped program that keeps its own state runs on after {} seconds.",
            rejoin.as_secs(),
            stop.as_secs()
        ));
        let outage = self.outage.get_or_insert_default();
        outage.stop_waiting();
        outage.stop_kept_until.get_or_insert(Instant::now() + stop);
        let post = self.post.clone();
        tokio::spawn(async move {
            let attachment = persist(rejoin, || session.client().attach(session.key(), false)).await;
            let _ = post.send(News::Reattached(attachment.map(Box::new).map_err(Into::into))).await;
        });
    }

    pub(super) async fn reattached(&mut self, attachment: Result<Box<Attachment>>) {
        if self.is_session_over() {
            return;
        }
        let attachment = match attachment {
            Ok(attachment) => *attachment,
            Err(failure) => {
                self.lose(&failure);
                return self.end_outage(false).await;
            }
        };
        let Some(link) = &mut self.link else { return };
        let attached = attachment.attached().clone();
        link.patience = Patience::of(&attached);
        let debuggee = link.moment.debuggee.clone();
        debuggee.attached_again_as(attached.debugger);
        self.arm(&debuggee, attachment).await;
        self.await_runtime(attached.status.unwrap_or_default()).await;
    }

    /// A runtime that was stopped first joins as running, and then says that it is stopped.
    pub(super) async fn await_runtime(&mut self, status: Status) {
        let Some(link) = &self.link else { return };
        let (Patience { grace, rejoin }, before) = (link.patience, &link.status);
        match status.phase() {
            Phase::Idle | Phase::Ended if before.runtime.is_none() || status.exit_code.is_some() => {}
            // The editor can be shown a recording's last state, and still go on if the program returns.
            Phase::Idle | Phase::Ended if is_recorded(before) => {
                return self.wait_out(grace, status);
            }
            Phase::Idle | Phase::Ended => return self.wait_out(rejoin, status),
            Phase::Running if before.phase() == Phase::Stopped => return self.wait_out(grace, status),
            Phase::Running | Phase::Stopped | Phase::Unspecified => {}
        }
        self.recover(status).await
    }

    fn wait_out(&mut self, patience: Duration, status: Status) {
        let (Some(outage), post) = (&mut self.outage, self.post.clone()) else { return };
        outage.stop_waiting();
        let timer = tokio::spawn(async move {
            sleep(patience).await;
            let _ = post.send(News::GraceOver).await;
        });
        outage.waiting = Some((status, timer));
    }

    /// A command that exits in an outage ends debugging, unless the editor has reason to stay with its recording.
    pub(super) async fn stop_awaiting_command(&mut self) {
        if self.outage.is_some() && !self.is_session_over() && !self.stays_after_end(self.exit_code != Some(0)) {
            self.end();
            self.end_outage(false).await;
        }
    }

    pub(super) async fn grace_over(&mut self) {
        if let Some(status) = self.outage.as_mut().and_then(Outage::stop_waiting) {
            self.recover(status).await;
        }
    }

    async fn recover(&mut self, status: Status) {
        let Ok(Link { moment, status: before, .. }) = self.linked() else { return };
        let is_in_past = moment.at.is_some();
        let until = self.outage.as_ref().and_then(|outage| outage.stop_kept_until);
        let may_have_run = status.phase() == Phase::Stopped && until.is_some_and(|until| until < Instant::now());
        let is_unmoved = status.phase == before.phase && !may_have_run && is_where_it_was(moment, &status).await;
        self.outbox.say("Attached again, after losing the daemon.");
        if is_unmoved {
            self.note(&status);
        } else {
            // Stops are counted afresh, so an equal number says nothing.
            self.note(&unknown(before));
            self.follow(status).await;
        }
        self.end_outage(!is_unmoved && !is_in_past).await;
    }

    async fn end_outage(&mut self, has_moved: bool) {
        let held = self.outage.take().map(|mut outage| outage.release());
        self.modules_changed();
        for request in held.into_iter().flatten() {
            match Movement::asked_by(&request) {
                // It was meant for another stop, and may even be what moved the program.
                Some(_) if has_moved => self.outbox.refuse(&request.ticket, Failure::Stale),
                _ => self.take(request).await,
            }
        }
    }
}

async fn is_where_it_was(moment: &Moment, status: &Status) -> bool {
    if status.phase() != Phase::Stopped || moment.at.is_some() {
        return true;
    }
    let now = Moment::new(moment.debuggee.clone(), status.clone(), None);
    let place = |frame: Frame| (frame.path, frame.depth, frame.location);
    let top = now.list_frames(now.stack(), 0, 1).await.ok().and_then(|(frames, _)| frames.into_iter().next());
    moment.top_frame().is_none_or(|before| top.map(place) == Some(place(before)))
}
