//! The requests that a runtime answers if it can, and the session otherwise.

use std::sync::Arc;

use stillframe_engine::{Clearance, Contents, FrameId, Group, Origin, Owner, State, SymbolId};
use stillframe_proto::{self as pb, Reason, callback::Kind, operand, place, step};

use crate::{
    batch,
    call::Call,
    decode,
    encode::{self, Extent},
    failure::{Failure, Result},
    paging::Window,
    queries::Query,
    registry::Registry,
    resident::{Live, Resident, runner::Answer, shown},
    vocabulary::known,
};

const MOST_COMPLETIONS: usize = 1_000;

pub async fn list_variables(
    registry: &Registry,
    call: Call,
    request: pb::ListVariablesRequest,
) -> Result<pb::ListVariablesResponse> {
    let resident = registry.find_free(&request.session).await?;
    let mut state = resident.view_for(call, request.at)?;
    let (mut is_known, is_live) = (true, request.at.is_none() && resident.lock().control.is_stopped());
    let lists = can(&resident, |runtime| runtime.lists);
    // Describing a value can run the program's code, so an onlooker gets what was recorded.
    let may_ask = if lists { !call.is_onlooker } else { can(&resident, |runtime| runtime.captures) };
    if is_live && may_ask {
        let (before, asked) = (state.clone(), request.clone());
        let subject = call.read(move |patience| subject(&before.clone().within(patience), &asked, lists)).await?;
        match subject {
            Some(subject) if lists => return list_live(registry, &resident, subject, &request).await,
            Some(Subject { frame, .. }) if resident.lock().control.is_captured(frame) => {}
            Some(_) if call.is_onlooker => is_known = false,
            Some(subject) => state = ask(registry, &resident, subject.frame, capture(subject, &request)?).await?.1,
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

/// What a stopped runtime is asked for the parts of.
struct Subject {
    place: pb::Place,
    /// Zero unless it is a frame.
    frame: u64,
    /// How many fields it has shown, if it is a sketch.
    fields: u64,
}

/// `None` where the session has the answer. A runtime that `lists` is asked about recorded objects too.
fn subject(state: &State, request: &pb::ListVariablesRequest, lists: bool) -> Result<Option<Subject>> {
    let (place, frame, fields) = match state.owner_at(&decode::route(state, request.place.clone())?)? {
        Some(Owner::Frame(FrameId(frame))) => (pb::Place::frame(frame), frame, 0),
        Some(Owner::Scope(scope)) if scope == SymbolId::GLOBAL || state.module(scope).is_ok() => {
            (pb::Place::scope(scope.0), 0, 0)
        }
        Some(Owner::Object(object)) => match state.object(object)?.contents() {
            Contents::Sketch(sketch) => (pb::Place::object(object.0), 0, sketch.fields.len() as u64),
            Contents::Instance | Contents::List(_) | Contents::Map(_) if !lists => return Ok(None),
            _ => (pb::Place::object(object.0), 0, 0),
        },
        _ => return Ok(None),
    };
    Ok(Some(Subject { place, frame, fields }))
}

fn capture(Subject { place, fields, .. }: Subject, request: &pb::ListVariablesRequest) -> Result<Kind> {
    let (group, window) = (decode::group(request.only)?, Window::from(request.page));
    Ok(Kind::Capture(pb::CaptureCallback {
        place: Some(place),
        named: group != Group::Indexed,
        start: if group == Group::All { window.start.saturating_sub(fields) } else { window.start },
        count: if group == Group::Named { 0 } else { window.limit as u32 },
    }))
}

async fn list_live(
    registry: &Registry,
    resident: &Resident,
    Subject { place, frame, .. }: Subject,
    request: &pb::ListVariablesRequest,
) -> Result<pb::ListVariablesResponse> {
    let (group, window @ Window { start, limit }) = (known(request.only)?, Window::from(request.page));
    let question = pb::ListCallback { place: Some(place), only: request.only, start, count: limit as u32 };
    let (reply, state) = ask(registry, resident, frame, Kind::List(question)).await?;
    let listing = reply.listing.ok_or_else(|| Failure::new(Reason::RuntimeError, "the runtime gave no listing"))?;
    shown::listing(&state, listing, group, window)
}

pub async fn evaluate(registry: &Registry, call: Call, request: pb::EvaluateRequest) -> Result<pb::EvaluateResponse> {
    let (resident, purpose) = (registry.find_free(&request.session).await?, request.purpose);
    let extent = if purpose == pb::Purpose::Clipboard as i32 { Extent::Copied } else { Extent::Asked };
    if request.at.is_some() || !can(&resident, |runtime| runtime.evaluates) {
        let (state, place) = (resident.view_for(call, request.at)?, in_frame(request.frame, request.expression));
        return call.read(move |patience| watch(&state.clone().within(patience), place.clone(), extent)).await;
    }
    if purpose != pb::Purpose::Hover as i32 {
        resident.lock().control.distrust_captures();
    }
    let callback = Kind::Evaluate(pb::EvaluateCallback { expression: request.expression, purpose });
    let answer = ask(registry, &resident, request.frame, callback).await;
    if purpose == pb::Purpose::Repl as i32 {
        resident.lock().control.values_changed(request.debugger);
    }
    Ok(pb::EvaluateResponse { value: value_of(answer?, extent)?, r#type: String::new() })
}

fn watch(state: &State, place: pb::Place, extent: Extent) -> Result<pb::EvaluateResponse> {
    let (value, shape) = state.read(&decode::route_in(state.dialect(), state, Some(place))?)?;
    Ok(pb::EvaluateResponse { value: Some(extent.value(state, &value)), r#type: encode::type_text(&shape) })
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
        value_of(ask(registry, &resident, frame, callback).await?, Extent::Asked)?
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

/// Only its runtime can change a mirror, so that is given the text.
pub async fn replace_module(
    registry: &Registry,
    call: Call,
    request: pb::ReplaceModuleRequest,
) -> Result<pb::ReplaceModuleResponse> {
    let resident = registry.find_free(&request.session).await?;
    let state = resident.view(call, None)?;
    if state.mirror().is_none() || !can(&resident, |runtime| runtime.edits) {
        let (response, receipt) = batch::apply_one(registry, resident, call, request, false).await?;
        return Ok(pb::ReplaceModuleResponse { receipt: Some(receipt), ..response });
    }
    let source = request.definition.and_then(|definition| definition.module?.source);
    let pb::Source { path, text, .. } =
        source.ok_or_else(|| Failure::bad_request("give the module a `source`, with its `path` and new `text`"))?;
    let unknown = || Failure::new(Reason::SymbolNotFound, format!("the session has no module from `{path}`"));
    let module = state.module_from(&path, false).ok_or_else(unknown)?.id.0;
    resident.lock().control.distrust_captures();
    let (reply, state) = ask(registry, &resident, 0, Kind::Edit(pb::EditCallback { module, text })).await?;
    let receipt = Some(pb::Receipt { revision: state.revision(), ..Default::default() });
    Ok(pb::ReplaceModuleResponse { receipt, symbol: module, report: reply.report })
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
fn value_of((reply, state): Answer, extent: Extent) -> Result<Option<pb::Value>> {
    reply.value.map(|value| shown::value(&state, value, extent)).transpose()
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
