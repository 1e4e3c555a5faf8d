//! Going straight to a point of the recording, or back to the present.

use serde_json::json;
use stillframe_client::{
    Session,
    proto::{LocateRequest, Motion, Phase, SeekResponse, Stop, StopReason},
};

use super::{Adapter, Answer, control::Movement, events::Link};
use crate::{
    capabilities::is_recorded,
    debuggee::Debuggee,
    failure::{Failure, Result, failure},
    protocol::{Request, Ticket, questions::Point},
};

impl Adapter {
    pub(super) async fn leap(&mut self, request: &Request) -> Result<Answer> {
        let target = request.arguments::<Point>()?.request().ok_or_else(|| failure!("give `at` or `time`."))?;
        let Link { moment, status, .. } = self.link_at_rest()?;
        if !is_recorded(status) {
            return Err(Failure::NotRecorded);
        }
        let live = status.stop.as_ref().filter(|stop| status.phase() == Phase::Stopped && stop.exception.is_none());
        let search = find(moment.debuggee.session.clone(), target, live.map(|stop| stop.stack));
        self.search(&request.ticket, Movement { motion: Motion::Goto, backwards: true }, search).await
    }

    pub(super) fn leap_to_present(&mut self, ticket: &Ticket) -> Result<Answer> {
        self.link_at_rest()?;
        self.drop_seek(Failure::Cancelled);
        self.outbox.respond(ticket, Ok(json!({})));
        self.report_leaving();
        self.arrive(SeekResponse::default(), false);
        Ok(Answer::Apart)
    }

    fn link_at_rest(&self) -> Result<&Link> {
        match self.linked()? {
            link if link.is_over => Err(failure!("debugging has ended. Attach to the session to look at its past.")),
            link if link.moment.is_running() => Err(failure!("the program is running. Pause it first.")),
            link => Ok(link),
        }
    }
}

/// `live` is the stack that is stopped before a statement. As for a step, that statement is the present.
async fn find(session: Session, target: LocateRequest, live: Option<u64>) -> Result<SeekResponse> {
    let found = session.call(target).await?;
    let spot = found.spot.ok_or_else(|| failure!("the recording has no statement there."))?;
    let stack = if spot.frame == 0 { Debuggee::MAIN_STACK } else { spot.stack };
    let is_present = live == Some(stack) && session.call(LocateRequest::default()).await?.time == found.time;
    let stop = Stop { reason: StopReason::Goto.into(), stack, ..Default::default() };
    Ok(SeekResponse { position: spot.position.filter(|_| !is_present), stop: Some(stop), ..Default::default() })
}
