//! Searching a session's past. Both searches run on a clone, outside the session's lock.

use stillframe_engine::{
    Cause, Exception, Filters, Hit, Landmark, Late, Motion, Past, Place, Position, Printed, Seek, StackId, State, Trap,
    Value, Write,
};
use stillframe_expr::{Patience, Scalar};
use stillframe_proto::{self as pb, StopReason};

use crate::{
    call::Call,
    decode, encode,
    failure::{Failure, Result},
    paging::{Window, position_of, start_of},
    queries,
    registry::Registry,
    resident::{Live, Resident},
    vocabulary::known,
};

const MOST_TRACED_FRAMES: usize = 200;

pub async fn seek(registry: &Registry, call: Call, request: pb::SeekRequest) -> Result<pb::SeekResponse> {
    let resident = registry.find_free(&request.session).await?;
    call.at_length(move |patience| search(&resident, call, request, patience)).await
}

fn search(resident: &Resident, call: Call, request: pb::SeekRequest, patience: Patience) -> Result<pb::SeekResponse> {
    let motion = match known(request.motion)? {
        pb::Motion::Continue => Motion::Continue,
        pb::Motion::Next => Motion::Next,
        pb::Motion::StepIn => Motion::StepIn,
        pb::Motion::StepOut => Motion::StepOut,
        _ => return Err(Failure::bad_request("set `motion` to continue, next, step in or step out")),
    };
    let (snapshot, (breakpoints, exceptions), starts_at_exception) = {
        let live = &mut *resident.lock();
        request.at.is_none().then(|| live.present()).transpose()?;
        let (snapshot, Live { session, control, .. }) = (live.snapshot()?, live);
        let armed = decode::nonzero(request.debugger).map(|id| control.armed_in_history(id, session.state()));
        (snapshot, armed.transpose()?.unwrap_or_default(), request.at.is_none() && control.is_at_exception())
    };
    let from = request.at.map(|at| snapshot.cursor(decode::position(at), &patience)).transpose()?;
    let (backwards, stack) = (request.backwards, StackId(request.stack));
    let pb::ExceptionFilters { raised, uncaught, escaping, just_my_code } = request.exceptions.unwrap_or(exceptions);
    let (filters, just_my_code) = (Filters { raised, uncaught, escaping, just_my_code }, request.just_my_code);
    let seek = Seek { backwards, motion, stack, breakpoints, filters, just_my_code, starts_at_exception };
    let landing = snapshot.session.past(&patience).seek(from, &seek)?;
    if let Cause::Breakpoints(hits) = &landing.cause {
        let problems =
            hits.iter().filter_map(|hit| Some((hit.id, hit.problem.as_ref().filter(|_| !call.is_onlooker)?)));
        problems.for_each(|(breakpoint, why)| resident.lock().control.doubt(breakpoint, why));
    }
    let state = snapshot.view(&landing.cursor, &patience)?;
    let position = encode::position(landing.cursor.position()).filter(|_| !landing.is_present);
    snapshot.cache.remember(landing.cursor);
    Ok(pb::SeekResponse {
        position,
        glance: position.and_then(|_| queries::glance(&state, landing.stack.0, |_| true)),
        log: log(landing.printed),
        stop: stop(landing.cause, &state).map(|stop| pb::Stop { stack: landing.stack.0, ..stop }),
    })
}

fn stop(cause: Cause, state: &State) -> Option<pb::Stop> {
    let because = |reason: StopReason| pb::Stop { reason: reason.into(), ..Default::default() };
    Some(match cause {
        Cause::HistoryEnds => return None,
        Cause::HistoryBegins => because(StopReason::HistoryBegins),
        Cause::Step => because(StopReason::Step),
        Cause::Exception(it) => pb::Stop { exception: Some(thrown(it, state)), ..because(StopReason::Exception) },
        Cause::FirstSight(name) => pb::Stop {
            description: format!(
                "The recording first saw {name} here, and it was already so. Earlier writes are not known."
            ),
            ..because(StopReason::HistoryBegins)
        },
        Cause::Breakpoints(hits) => {
            let problem = hits.iter().find_map(|Hit { problem, .. }| problem.as_ref());
            let description = problem.map(|why| format!("The breakpoint cannot be checked in the past: {why}."));
            let late = hits.iter().filter_map(|hit| hit.late.as_ref()).map(|(name, late)| changed_between(name, late));
            let description = Vec::from_iter(late.chain(description)).join(" ");
            let reason = match hits.first()?.trap {
                Trap::Statement(..) => StopReason::Breakpoint,
                Trap::Function(_) => StopReason::FunctionBreakpoint,
                Trap::Data(_) => StopReason::DataBreakpoint,
            };
            pb::Stop { description, breakpoints: hits.iter().map(|hit| hit.id).collect(), ..because(reason) }
        }
    })
}

pub fn changed_between(name: &str, Late { since, found }: &Late) -> String {
    let [since, found] = [since, found].map(|it| match (statement(it), it.position) {
        (Some(pb::Landmark { file, location: Some(at) }), _) if !file.is_empty() => format!("{file}:{}", at.line),
        (_, Position { revision, .. }) => format!("revision {revision}"),
    });
    format!("{name} changed between {since} and {found}. The recording does not know which statement changed it.")
}

/// What to say of a live stop for changes to these places, if the recording found any of them late.
pub fn late_changes(past: Past, places: &[Place]) -> String {
    let now = Position { revision: past.present.revision(), step: None };
    let describe = |place| {
        let late = past.writes(&past.present.followed(place, past.present), now).ok()?.next()?.ok()?.late?;
        Some(changed_between(&past.present.place_name(place), &late))
    };
    Vec::from_iter(places.iter().filter_map(describe)).join(" ")
}

fn statement(Landmark { frame, .. }: &Landmark) -> Option<pb::Landmark> {
    frame.as_ref().map(|frame| pb::Landmark {
        file: frame.source().map(|source| source.path.clone()).unwrap_or_default(),
        location: encode::range(frame.location),
    })
}

/// As the last line of a traceback.
pub fn headline(pb::Thrown { type_name, message, .. }: &pb::Thrown) -> String {
    if message.is_empty() { type_name.clone() } else { format!("{type_name}: {message}") }
}

pub fn thrown(Exception { frame, course, type_name, message }: Exception, state: &State) -> pb::Thrown {
    let frames = std::iter::successors(state.frame(frame).ok(), |frame| state.frame(frame.caller?).ok());
    let lines = frames.take(MOST_TRACED_FRAMES).map(|frame| {
        let file = frame.source().map_or("", |source| &source.path);
        format!("  at {} ({file}:{})\n", state.path(&frame.procedure), frame.location.line)
    });
    let message =
        if let Value::Scalar(Scalar::String(text)) = message.meaning() { text } else { crate::secrets::WITHHELD };
    pb::Thrown { type_name, message: message.into(), trace: lines.collect(), uncaught: course.is_uncaught() }
}

fn log(Printed { lines, left_out, .. }: Printed) -> Vec<pb::Output> {
    let rest = (left_out > 0).then(|| (0, format!("{left_out} more log messages were passed, and are not shown.")));
    let output = |(breakpoint, text): (u64, String)| pb::Output {
        channel: pb::Channel::Console.into(),
        text: text + "\n",
        breakpoint,
    };
    lines.into_iter().chain(rest).map(output).collect()
}

pub async fn list_writes(
    registry: &Registry,
    call: Call,
    request: pb::ListWritesRequest,
) -> Result<pb::ListWritesResponse> {
    let resident = registry.find_free(&request.session).await?;
    call.at_length(move |patience| {
        let then = resident.view_for(call, request.at)?.within(patience.clone());
        let place = then.place_at(&decode::route(&then, request.place)?)?;
        let (session, window) = (resident.lock().snapshot()?.session, Window::from(request.page));
        let revision = session.state().revision();
        let newest = decode::nonzero(window.start).map_or(Position { revision, step: None }, position_of);
        let mut failure = None;
        let found = session.past(&patience).writes(&place, newest)?;
        let found = found.map_while(|write| write.map_err(|error| failure = Some(error)).ok());
        let (writes, next) = window.fill(found.map(|it| (start_of(it.after.position()), write(it))));
        failure.map_or(Ok(()), Err)?;
        let (name, oldest_revision) = (then.place_name(&place), session.history.oldest_revision());
        Ok(pb::ListWritesResponse { revision, writes, name, oldest_revision, next })
    })
    .await
}

fn write(Write { after, shown, value, frame, is_first_sight, late }: Write) -> pb::Write {
    let (state, frame) = (after.state(), frame.as_ref());
    pb::Write {
        position: encode::position(after.position()),
        first_sight: is_first_sight,
        since: late.as_ref().and_then(|late| encode::position(late.since.position)),
        since_statement: late.as_ref().and_then(|late| statement(&late.since)),
        found_statement: late.as_ref().and_then(|late| statement(&late.found)),
        value: value.map(|value| encode::preview(&shown, &value)),
        procedure_path: frame.map(|frame| state.path(&frame.procedure)).unwrap_or_default(),
        file: frame.and_then(|frame| frame.source()).map(|source| source.path.clone()).unwrap_or_default(),
        location: frame.and_then(|frame| encode::range(frame.location)),
    }
}
