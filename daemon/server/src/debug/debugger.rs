//! A debugger's stream, and the requests with which it steers.

use std::{sync::Arc, time::Duration};

use stillframe_proto::{self as pb, Reason, attach_response::Event, run_response::Kind};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use crate::{
    call::Call,
    failure::{Failure, Result},
    limits::Patience,
    registry::Registry,
    resident::{
        Live, Resident,
        breakpoint::{Breakpoint, Group},
        control::Parting,
    },
    vocabulary::known,
};

/// After this long, breakpoints are reported as pending, and an event says when they are taken.
const ACKNOWLEDGEMENT: Duration = Duration::from_secs(2);
const MOST_BREAKPOINTS: usize = 10_000;
/// Each is checked against every write.
const MOST_DATA_BREAKPOINTS: usize = 100;

type Outgoing = Result<pb::AttachResponse, Status>;

pub async fn attach(
    registry: &Registry,
    request: pb::AttachRequest,
    is_onlooker: bool,
) -> Result<ReceiverStream<Outgoing>> {
    let resident =
        if request.wait { registry.wait_for(&request.session).await? } else { registry.find(&request.session)? };
    let (id, events) = resident.lock().control.attach(is_onlooker);
    let (stream, receiver) = mpsc::channel(1);
    let patience = registry.patience;
    tokio::spawn(async move {
        relay(&resident, id, patience, events, stream).await;
        // Unless it has detached, the debugger was lost.
        let was_lost = resident.lock().control.detach(id, Parting::StayStopped).is_ok();
        if was_lost {
            tokio::time::sleep(patience.grace).await;
            resident.lock().control.give_up_on(id);
        }
    });
    Ok(ReceiverStream::new(receiver))
}

/// Waits on a slow debugger, so that nothing else has to.
async fn relay(
    resident: &Arc<Resident>,
    id: u64,
    patience: Patience,
    mut events: mpsc::Receiver<Event>,
    stream: mpsc::Sender<Outgoing>,
) {
    loop {
        let event = tokio::select! {
            event = events.recv() => event,
            () = stream.closed() => None,
        };
        let Some(mut event) = event else { return };
        if let Event::Attached(attached) = &mut event {
            attached.session = resident.record.handle.clone();
            attached.grace_ms = patience.grace.as_millis() as u32;
            attached.rejoin_ms = patience.rejoin.as_millis() as u32;
        }
        if stream.send(Ok(pb::AttachResponse { event: Some(event) })).await.is_err() {
            return;
        }
        if events.is_empty() {
            resident.lock().control.catch_up(id);
        }
    }
}

pub async fn set_breakpoints(
    registry: &Registry,
    call: Call,
    request: pb::SetBreakpointsRequest,
) -> Result<pb::SetBreakpointsResponse> {
    use pb::BreakpointKind::*;
    let pb::SetBreakpointsRequest { session, debugger, file, ignore_case, breakpoints, kind } = request;
    let (group, most) = match (known(kind)?, file.is_empty()) {
        (Unspecified | Line, false) => (Group::File { path: file, ignore_case }, MOST_BREAKPOINTS),
        (Function, true) => (Group::Functions, MOST_BREAKPOINTS),
        (Data, true) => (Group::Data, MOST_DATA_BREAKPOINTS),
        _ => return Err(Failure::bad_request("line breakpoints need a `file`, and no other `kind` takes one")),
    };
    if breakpoints.len() > most {
        return Err(Failure::new(
            Reason::LimitExceeded,
            format!("at most {most} such breakpoints can be set together"),
        ));
    }
    let belongs = |wanted: &pb::WantedBreakpoint| {
        wanted.function.is_empty() != (group == Group::Functions) && wanted.place.is_some() == (group == Group::Data)
    };
    if !breakpoints.iter().all(belongs) {
        return Err(Failure::bad_request(
            "each breakpoint has what its `kind` needs: a `line`, a `function` or a `place`",
        ));
    }
    let resident = registry.find(&session)?;
    let (present, past) = (resident.view_for(call, None)?, resident.clone());
    let prepare = move |patience: stillframe_expr::Patience| {
        let then = |at| Ok(past.view_for(call, at)?.within(patience.clone()));
        let breakpoint = |wanted @ pb::WantedBreakpoint { at, .. }| Breakpoint::new(wanted, &present, || then(at));
        Ok(breakpoints.into_iter().map(breakpoint).collect())
    };
    let breakpoints = call.at_length(prepare).await?;
    {
        let Live { session, control, .. } = &mut *resident.lock();
        control.set_breakpoints(debugger, group.clone(), breakpoints, session.state())?;
    }
    acknowledgement(&resident).await;
    let breakpoints = resident.lock().control.report(debugger, &group)?;
    Ok(pb::SetBreakpointsResponse { breakpoints })
}

pub async fn configure(
    registry: &Registry,
    request: pb::ConfigureDebuggerRequest,
) -> Result<pb::ConfigureDebuggerResponse> {
    let resident = registry.find(&request.session)?;
    resident.lock().control.configure(request)?;
    acknowledgement(&resident).await;
    Ok(pb::ConfigureDebuggerResponse {})
}

/// Waits a moment for the runtime to take what is armed.
async fn acknowledgement(resident: &Resident) {
    let acknowledged = resident.lock().control.runner.as_ref().map(|runner| runner.acknowledged());
    if let Some(acknowledged) = acknowledged {
        _ = tokio::time::timeout(ACKNOWLEDGEMENT, acknowledged).await;
    }
}

pub async fn detach(registry: &Registry, request: pb::DetachRequest) -> Result<pb::DetachResponse> {
    let parting = if request.suspend { Parting::StayStopped } else { Parting::RunOn };
    registry.find(&request.session)?.lock().control.detach(request.debugger, parting)?;
    Ok(pb::DetachResponse {})
}

pub async fn resume(registry: &Registry, request: pb::ResumeRequest) -> Result<pb::ResumeResponse> {
    let resume = request.resume.unwrap_or_default();
    if known::<pb::Motion>(resume.motion)? == pb::Motion::Unspecified {
        return Err(Failure::bad_request("set `resume.motion`"));
    }
    registry.find(&request.session)?.lock().control.resume(resume, request.stop_number)?;
    Ok(pb::ResumeResponse {})
}

pub async fn pause(registry: &Registry, request: pb::PauseRequest) -> Result<pb::PauseResponse> {
    let resident = registry.find(&request.session)?;
    let control = &mut resident.lock().control;
    if !control.is_stopped() {
        control.connected_runner()?.send(Kind::Pause(pb::Pause {}));
    }
    Ok(pb::PauseResponse {})
}

pub async fn terminate(registry: &Registry, request: pb::TerminateRequest) -> Result<pb::TerminateResponse> {
    let resident = registry.find(&request.session)?;
    let control = &mut resident.lock().control;
    let runner = control.connected_runner()?;
    if !runner.runtime.terminates {
        return Err(Failure::new(Reason::NoRuntime, "the runtime cannot end its program"));
    }
    runner.send(Kind::Terminate(pb::Terminate {}));
    Ok(pb::TerminateResponse {})
}
