//! The requests that a runtime answers if it can, and the session otherwise.

use std::sync::Arc;

use stillframe_engine::{Clearance, Contents, FrameId, Group, Origin, Owner, State, SymbolId};
use stillframe_proto::{self as pb, Reason, callback::Kind, operand, place, step};

use crate::{
    batch,
    call::Call,
    decode, encode,
    failure::{Failure, Result},
    paging::Window,
    queries::Query,
    registry::Registry,
    resident::{Live, Resident, runner::Answer},
};

const MOST_COMPLETIONS: usize = 1_000;

type Encode = fn(&State, &stillframe_engine::Value) -> pb::Value;

pub async fn list_variables(
    registry: &Registry,
    call: Call,
    request: pb::ListVariablesRequest,
) -> Result<pb::ListVariablesResponse> {
    let resident = registry.find_free(&request.session).await?;
    let mut state = resident.view_for(call, request.at)?;
    let mut is_known = true;
    if request.at.is_none() && can(&resident, |runtime| runtime.captures) && resident.lock().control.is_stopped() {
        let (before, request) = (state.clone(), request.clone());
        let capture = call.read(move |patience| capture_for(&before.clone().within(patience), &request)).await?;
        match capture.filter(|(frame, _)| !resident.lock().control.is_captured(*frame)) {
            // Describing a value can run the program's code.
            Some(_) if call.is_onlooker => is_known = false,
            Some((frame, capture)) => state = ask(registry, &resident, frame, Kind::Capture(capture)).await?.1,
            None => {}
        }
    }
    let revision = state.revision();
    let mut list = call.read(move |patience| request.clone().answer(&state.clone().within(patience))).await?;
    if !is_known && list.named + list.indexed == 0 {
        let value = Some(pb::Marker::NotCaptured.into());
        (list.named, list.variables) = (1, vec![pb::Variable { name: "…".into(), value, ..Default::default() }]);
    }
    Ok(pb::ListVariablesResponse { revision, ..list })
}

/// What a stopped runtime would send for this list, and the frame that it concerns.
fn capture_for(state: &State, request: &pb::ListVariablesRequest) -> Result<Option<(u64, pb::CaptureCallback)>> {
    let (origin, frame, fields) = match state.owner_at(&decode::route(state, request.place.clone())?)? {
        Some(Owner::Frame(FrameId(frame))) => (place::Origin::Frame(frame), frame, 0),
        Some(Owner::Scope(scope)) if scope == SymbolId::GLOBAL || state.module(scope).is_ok() => {
            (place::Origin::Scope(scope.0.into()), 0, 0)
        }
        Some(Owner::Object(object)) => match state.object(object)?.contents() {
            Contents::Sketch(sketch) => (place::Origin::Object(object.0), 0, sketch.fields.len() as u64),
            Contents::Environment { .. } => (place::Origin::Object(object.0), 0, 0),
            _ => return Ok(None),
        },
        _ => return Ok(None),
    };
    let (group, window) = (decode::group(request.only)?, Window::from(request.page));
    let capture = pb::CaptureCallback {
        place: Some(pb::Place { origin: Some(origin), ..Default::default() }),
        named: group != Group::Indexed,
        start: if group == Group::All { window.start.saturating_sub(fields) } else { window.start },
        count: if group == Group::Named { 0 } else { window.limit as u32 },
    };
    Ok(Some((frame, capture)))
}

pub async fn evaluate(registry: &Registry, call: Call, request: pb::EvaluateRequest) -> Result<pb::EvaluateResponse> {
    let (resident, purpose) = (registry.find_free(&request.session).await?, request.purpose);
    let encode = if purpose == pb::Purpose::Clipboard as i32 { encode::copied } else { encode::value };
    if request.at.is_some() || !can(&resident, |runtime| runtime.evaluates) {
        let (state, place) = (resident.view_for(call, request.at)?, in_frame(request.frame, request.expression));
        return call.read(move |patience| watch(&state.clone().within(patience), place.clone(), encode)).await;
    }
    if purpose != pb::Purpose::Hover as i32 {
        resident.lock().control.distrust_captures();
    }
    let callback = Kind::Evaluate(pb::EvaluateCallback { expression: request.expression, purpose });
    let answer = ask(registry, &resident, request.frame, callback).await;
    if purpose == pb::Purpose::Repl as i32 {
        resident.lock().control.values_changed(request.debugger);
    }
    Ok(pb::EvaluateResponse { value: value_of(answer?, encode)?, r#type: String::new() })
}

fn watch(state: &State, place: pb::Place, encode: Encode) -> Result<pb::EvaluateResponse> {
    let (value, shape) = state.read(&decode::route_in(state.dialect(), state, Some(place))?)?;
    Ok(pb::EvaluateResponse { value: Some(encode(state, &value)), r#type: encode::type_text(&shape) })
}

pub async fn assign(registry: &Registry, call: Call, request: pb::AssignRequest) -> Result<pb::AssignResponse> {
    let pb::AssignRequest { session, debugger, frame, place, value } = request;
    let (resident, mut place) = (registry.find_free(&session).await?, place.unwrap_or_default());
    let state = resident.view(call, None)?;
    let value = if state.mirror().is_none() {
        place.origin = place.origin.or(frame_origin(frame));
        store(registry, &resident, call, place, in_frame(frame, value)).await?
    } else if can(&resident, |runtime| runtime.assigns) {
        translate(&state, &mut place)?;
        resident.lock().control.distrust_captures();
        let callback = Kind::Assign(pb::AssignCallback { place: Some(place), value });
        value_of(ask(registry, &resident, frame, callback).await?, encode::value)?
    } else {
        return Err(Failure::new(Reason::NoRuntime, "only the program's runtime could change that, and it cannot"));
    };
    resident.lock().control.values_changed(debugger);
    Ok(pb::AssignResponse { value })
}

async fn store(
    registry: &Registry,
    resident: &Arc<Resident>,
    call: Call,
    place: pb::Place,
    from: pb::Place,
) -> Result<Option<pb::Value>> {
    let (place, to) = (Some(place), Some(pb::Operand { from: Some(operand::From::Place(from)) }));
    let request = pb::SetValueRequest { place: place.clone(), to, ..Default::default() };
    let (_, receipt) = batch::apply_one(registry, resident.clone(), call, request, false).await?;
    let state = resident.view(call, Some(pb::Position { revision: receipt.revision, step: None }))?;
    let read = move |patience| {
        let state = state.clone().within(patience);
        Ok(Some(encode::value(&state, &state.read(&decode::target(&state, place.clone())?)?.0)))
    };
    call.read(read).await
}

/// A runtime knows its modules by id, and their variables by name.
fn translate(state: &State, place: &mut pb::Place) -> Result<()> {
    if let Some(place::Origin::Scope(scope)) = &mut place.origin {
        *scope = decode::scope(state, Some(scope.clone()))?.0.into();
    }
    for step in &mut place.path {
        if let Some(step::Into::Symbol(variable)) = step.into {
            step.into = Some(step::Into::Member(state.symbol(SymbolId(variable))?.name.to_string()));
        }
    }
    Ok(())
}

pub async fn complete(registry: &Registry, call: Call, request: pb::CompleteRequest) -> Result<pb::CompleteResponse> {
    let resident = registry.find_free(&request.session).await?;
    let mut completions = if request.at.is_none() && can(&resident, |runtime| runtime.completes) {
        ask(registry, &resident, request.frame, Kind::Complete(pb::CompleteCallback { text: request.text }))
            .await?
            .0
            .completions
    } else {
        let origin = decode::nonzero(request.frame).map_or(Origin::Debugger, |frame| Origin::Frame(FrameId(frame)));
        let state = resident.view_for(call, request.at)?;
        let complete = move |patience| Ok(state.within(patience).completions(origin, &request.text)?);
        call.at_length(complete).await?.into_iter().collect()
    };
    completions.truncate(MOST_COMPLETIONS);
    Ok(pb::CompleteResponse { completions })
}

fn can(resident: &Resident, ability: impl Fn(&pb::Runtime) -> bool) -> bool {
    resident.lock().control.runner.as_ref().is_some_and(|runner| ability(&runner.runtime))
}

fn frame_origin(frame: u64) -> Option<place::Origin> {
    decode::nonzero(frame).map(place::Origin::Frame)
}

fn in_frame(frame: u64, expression: String) -> pb::Place {
    pb::Place { origin: frame_origin(frame), expression, path: Vec::new() }
}

/// The reply's value as a read would give it, with the type and text of the object that it names.
fn value_of((reply, state): Answer, encode: Encode) -> Result<Option<pb::Value>> {
    reply.value.map(|value| Ok(encode(&state, &decode::value(&state, value)?))).transpose()
}

/// Cancels its callback when the caller hangs up or gives up.
struct Pending<'a>(&'a Resident, u64);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if let Some(runner) = &mut self.0.lock().control.runner {
            runner.cancel(self.1);
        }
    }
}

/// Only the full token gets this far.
async fn ask(registry: &Registry, resident: &Resident, frame: u64, question: Kind) -> Result<Answer> {
    let (id, answer) = {
        let Live { session, control, .. } = &mut *resident.lock();
        let runner = control.stopped_runner()?;
        decode::nonzero(frame).map(|frame| session.state().frame(FrameId(frame))).transpose()?;
        runner.call(frame, question)
    };
    let (_pending, patience) = (Pending(resident, id), registry.patience.callback);
    match tokio::time::timeout(patience, answer).await {
        Ok(Ok((reply, _))) if !reply.error.is_empty() => Err(Failure::new(Reason::RuntimeError, reply.error)),
        Ok(Ok((reply, state))) => Ok((reply, state.cleared(Clearance::Secrets))),
        Ok(Err(_)) => Err(Failure::new(Reason::WrongState, "the program resumed or ended before it answered")),
        Err(_) => {
            let message =
                format!("the runtime timed out after {patience:?}; --callback-timeout-ms sets how long it has");
            Err(Failure::new(Reason::RuntimeTimeout, message))
        }
    }
}
