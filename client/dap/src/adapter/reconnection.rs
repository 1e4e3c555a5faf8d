//! Sitting out a restart of the daemon. The editor's requests wait, and it hears only of what has changed.

use std::{mem, time::Duration};

use stillframe_client::{
    Attachment, persist,
    proto::{Frame, Phase, Status},
};
use tokio::{task::JoinHandle, time::sleep};

use super::{
    Adapter, News,
    control::Movement,
    events::{Link, unknown},
};
use crate::{
    failure::{Failure, Result},
    moment::Moment,
    protocol::Request,
};

/// The time from losing the daemon until it, and the runtime if there was one, are back.
#[derive(Default)]
pub struct Outage {
    held: Vec<Request>,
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
            self.wait_out_grace(link.status.clone());
        }
    }

    pub(super) fn reconnect(&mut self) {
        let Some(link) = self.link.as_ref().filter(|link| !link.is_over) else { return };
        let (session, grace) = (link.moment.debuggee.session.clone(), link.grace);
        self.outage.get_or_insert_default().stop_waiting();
        let post = self.post.clone();
        tokio::spawn(async move {
            let attachment = persist(grace, || session.client().attach(session.key(), false)).await;
            let _ = post.send(News::Reattached(attachment.map(Box::new).map_err(Into::into))).await;
        });
    }

    pub(super) async fn reattached(&mut self, attachment: Result<Box<Attachment>>) {
        let attachment = match attachment {
            Ok(attachment) => *attachment,
            Err(failure) => {
                self.lose(&failure);
                return self.end_outage(false).await;
            }
        };
        let Some(link) = &mut self.link else { return };
        let attached = attachment.attached().clone();
        link.grace = Duration::from_millis(attached.grace_ms.into());
        let debuggee = link.moment.debuggee.clone();
        debuggee.attached_again_as(attached.debugger);
        self.arm(&debuggee, attachment).await;
        self.await_runtime(attached.status.unwrap_or_default()).await;
    }

    /// A runtime that was stopped first joins as running, and then says that it is stopped.
    pub(super) async fn await_runtime(&mut self, status: Status) {
        let Some(link) = &self.link else { return };
        let is_awaited = match status.phase() {
            Phase::Idle | Phase::Ended => link.status.runtime.is_some() && status.exit_code.is_none(),
            Phase::Running => link.status.phase() == Phase::Stopped,
            Phase::Stopped | Phase::Unspecified => false,
        };
        if is_awaited { self.wait_out_grace(status) } else { self.recover(status).await }
    }

    fn wait_out_grace(&mut self, status: Status) {
        let (Some(link), Some(outage)) = (&self.link, &mut self.outage) else { return };
        let (grace, post) = (link.grace, self.post.clone());
        let timer = outage.waiting.take().map(|(_, timer)| timer).unwrap_or_else(|| {
            tokio::spawn(async move {
                sleep(grace).await;
                let _ = post.send(News::GraceOver).await;
            })
        });
        outage.waiting = Some((status, timer));
    }

    pub(super) async fn grace_over(&mut self) {
        if let Some(status) = self.outage.as_mut().and_then(Outage::stop_waiting) {
            self.recover(status).await;
        }
    }

    async fn recover(&mut self, status: Status) {
        let Ok(Link { moment, status: before, .. }) = self.linked() else { return };
        let is_in_past = moment.at.is_some();
        let is_unmoved = status.phase == before.phase && is_where_it_was(moment, &status).await;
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
