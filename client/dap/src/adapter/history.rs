//! Moving through the past. Only the editor's own moment moves, and the program knows nothing of it.

use std::time::Duration;

use stillframe_client::proto::{Motion, Phase, Position, Resume, SeekRequest, SeekResponse, Status, Stop, StopReason};
use tokio::{task::JoinHandle, time::timeout};

use super::{Adapter, Answer, News, control::Movement, events::Link};
use crate::{
    capabilities::is_recorded,
    failure::{Failure, Result, failure},
    protocol::Ticket,
};

const IN_THE_PAST: &str = "In the past.";
const HISTORY_BEGINS: &str = "History begins here.";
/// A seek that takes longer shows as a running program, so that the editor offers to pause it.
const BRIEF: Duration = Duration::from_millis(250);

/// A long seek, whose request has no response yet.
pub struct Seeking {
    ticket: Ticket,
    movement: Movement,
    task: JoinHandle<()>,
}

impl Drop for Seeking {
    /// Dropping the call stops the search in the daemon.
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A position, and the stack that was running there.
#[derive(Clone, Copy)]
pub struct Cursor {
    /// None in the present.
    pub at: Option<Position>,
    pub stack: u64,
}

impl Adapter {
    pub(super) async fn travel(&mut self, ticket: &Ticket, movement: Movement, stack: u64) -> Result<Answer> {
        let Link { moment, status, last_known, .. } = self.linked()?;
        if !movement.backwards && last_known.is_some_and(|last| last.at == moment.at) {
            if !movement.runs_on() {
                return Err(failure!("the program has ended here. Step back, or continue to finish debugging."));
            }
            self.outbox.respond(ticket, Ok(movement.body()));
            self.end();
            return Ok(Answer::Apart);
        }
        if !is_recorded(status) {
            return Err(Failure::NotRecorded);
        }
        let (debugger, at, motion) = (moment.debuggee.debugger(), moment.at, movement.motion.into());
        let (backwards, just_my_code) = (movement.backwards, moment.debuggee.options.just_my_code);
        let request = SeekRequest { debugger, at, backwards, motion, stack, just_my_code, ..Default::default() };
        let debuggee = moment.debuggee.clone();
        self.search(ticket, movement, async move { Ok(debuggee.session.call(request).await?) }).await
    }

    /// Takes the editor to what a search finds. An earlier search that is still under way gives way to it.
    pub(super) async fn search(
        &mut self,
        ticket: &Ticket,
        movement: Movement,
        seek: impl Future<Output = Result<SeekResponse>> + Send + 'static,
    ) -> Result<Answer> {
        let mut seek = Box::pin(seek);
        let found = timeout(BRIEF, &mut seek).await.ok().transpose()?;
        self.drop_seek(Failure::Cancelled);
        if let Some(found) = found {
            self.conclude(ticket, movement, found).await?;
            return Ok(Answer::Apart);
        }
        self.report_leaving();
        let (post, seq) = (self.post.clone(), ticket.seq);
        let task = tokio::spawn(async move { _ = post.send(News::Sought(seq, seek.await.map(Box::new))).await });
        self.seeking = Some(Seeking { ticket: ticket.clone(), movement, task });
        Ok(Answer::Apart)
    }

    pub(super) async fn sought(&mut self, seq: i64, found: Result<Box<SeekResponse>>) {
        let Some(seeking) = self.seeking.take_if(|seeking| seeking.ticket.seq == seq) else { return };
        if let Err(failure) = async { self.conclude(&seeking.ticket, seeking.movement, *found?).await }.await {
            self.outbox.refuse(&seeking.ticket, failure);
            self.stay();
        }
    }

    pub(super) fn pause_seek(&mut self) {
        let Some(seeking) = self.seeking.take() else { return };
        self.outbox.respond(&seeking.ticket, Ok(seeking.movement.body()));
        self.outbox.say("The search was paused, and has moved nothing.");
        self.stay();
    }

    pub(super) fn cancel_seek(&mut self, seq: i64) {
        if self.seeking.as_ref().is_some_and(|seeking| seeking.ticket.seq == seq) {
            self.drop_seek(Failure::Cancelled);
            self.stay();
        }
    }

    pub(super) fn drop_seek(&mut self, why: Failure) {
        if let Some(seeking) = self.seeking.take() {
            self.outbox.refuse(&seeking.ticket, why);
        }
    }

    /// Stops the editor again where a long seek began.
    fn stay(&mut self) {
        let Ok(moment) = self.moment() else { return };
        let (stop, at) = (moment.status.stop.clone().unwrap_or_default(), moment.at);
        let paused = Stop { reason: StopReason::Pause.into(), stack: stop.stack, ..Default::default() };
        let stop = Some(if stop.exception.is_some() { stop } else { paused });
        self.stop_at(Status { stop, ..moment.status.clone() }, at, if at.is_some() { IN_THE_PAST } else { "" });
    }

    /// Responds, unless it fails.
    async fn conclude(&mut self, ticket: &Ticket, movement: Movement, found: SeekResponse) -> Result<()> {
        found.log.iter().for_each(|message| self.print(message));
        let status = &self.linked()?.status;
        // A replay ends at the exception that the program is stopped at, whether or not that was recorded.
        let is_clear = status.phase() == Phase::Stopped && status.stop.as_ref().is_none_or(|it| it.exception.is_none());
        if movement.runs_on() && found.position.is_none() && found.stop.is_none() && is_clear {
            self.resume(Resume { motion: movement.motion.into(), ..Default::default() }).await?;
            self.outbox.respond(ticket, Ok(movement.body()));
        } else {
            self.outbox.respond(ticket, Ok(movement.body()));
            // An editor takes its own steps for moves, but not a request that it does not know.
            if movement.motion == Motion::Goto {
                self.report_leaving();
            }
            self.arrive(found, movement.backwards);
        }
        Ok(())
    }

    pub(super) fn arrive(&mut self, SeekResponse { position, mut stop, glance, .. }: SeekResponse, backwards: bool) {
        let Ok(Link { moment, status, last_known, .. }) = self.linked() else { return };
        if !backwards && last_known.is_some_and(|last| position.is_none() || position == last.at) {
            return self.show_last_known();
        }
        if let Some(stop) =
            stop.as_mut().filter(|it| it.reason() == StopReason::HistoryBegins && it.description.is_empty())
        {
            stop.description = HISTORY_BEGINS.into();
        }
        match (moment.at, position) {
            (None, Some(_)) => self.outbox.say("In the past, which is read-only. Go forward to return to the program."),
            (Some(_), None) => self.outbox.say("Back in the present."),
            _ => {}
        }
        if position.is_some() {
            return self.stop_at(Status { stop, glance, ..status.clone() }, position, IN_THE_PAST);
        }
        let live = status.stop.clone();
        let stop = live.clone().filter(|live| live.exception.is_some()).or(stop).or(live.map(stepped_to));
        self.show_present(Status { stop, ..status.clone() });
    }
}

fn stepped_to(Stop { stack, .. }: Stop) -> Stop {
    Stop { reason: StopReason::Step.into(), stack, ..Default::default() }
}
