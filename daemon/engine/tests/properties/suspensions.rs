//! Searches of a past whose frames are suspended and resumed, against a model, and however it is cut into segments.

use std::{ops::RangeInclusive, sync::Arc};

use stillframe_expr::Patience;

use crate::support::*;

/// Each segment that has ended, with the state after it.
#[derive(Clone, Debug, Default)]
struct Shelf(Vec<(Segment, State)>);

impl Shelf {
    fn find(&self, revision: u64) -> &(Segment, State) {
        self.0.iter().find(|(_, after)| after.revision() >= revision).unwrap()
    }
}

impl Journal for Shelf {
    fn revisions(&self, revision: u64) -> Result<RangeInclusive<u64>> {
        let (segment, after) = self.find(revision);
        Ok(segment[0].revision..=after.revision())
    }

    fn summary(&self, revision: u64, _: Past) -> Result<Summary> {
        let (segment, after) = self.find(revision);
        Ok(Summary::of(segment, after))
    }

    fn segment(&self, revision: u64, _: Past) -> Result<Segment> {
        Ok(self.find(revision).0.clone())
    }

    fn state_after(&self, revision: u64, _: Past) -> Result<State> {
        Ok(self.find(revision).1.clone())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Act {
    Push,
    Pop,
    Advance,
    Store,
    LateStore(u64),
    Suspend,
    Resume(usize),
    Discard(usize),
    SwitchStack,
}

/// An act, by the frame that was on top of the running stack or came to be.
#[derive(Clone, Copy)]
struct Event {
    act: Act,
    frame: FrameId,
    caller: Option<FrameId>,
    stack: StackId,
    after: Position,
}

fn acts() -> impl Strategy<Value = Vec<(Act, bool)>> {
    let act = prop_oneof![
        3 => Just(Act::Push),
        2 => Just(Act::Pop),
        8 => Just(Act::Advance),
        3 => Just(Act::Store),
        1 => (1..9_u64).prop_map(Act::LateStore),
        3 => Just(Act::Suspend),
        3 => any::<usize>().prop_map(Act::Resume),
        1 => any::<usize>().prop_map(Act::Discard),
        1 => Just(Act::SwitchStack),
    ];
    vec((act, prop::bool::weighted(0.4)), 40..120)
}

/// Each act is a batch, and may end its segment.
fn record(acts: &[(Act, bool)]) -> Result<(Session, Vec<Event>)> {
    let mut session = session(Profile::DYNAMIC);
    let (module, _) = apply(&mut session, |it| it.define(None, symbol(Kind::Module, "m", [])))?;
    let other = apply(&mut session, |it| it.create_stack(None, "other".into()))?.0;
    let (mut stacks, mut suspended) = ([(StackId::MAIN, Vec::new()), (other, Vec::new())], Vec::new());
    let (mut shelf, mut events) = (Shelf::default(), Vec::new());
    for &(act, ends_segment) in acts {
        if act == Act::SwitchStack {
            stacks.swap(0, 1);
        }
        let (stack, frames) = (stacks[0].0, &mut stacks[0].1);
        let mut take = |index: usize| (!suspended.is_empty()).then(|| suspended.remove(index % suspended.len()));
        match act {
            Act::Push => {
                let call = Call { procedure: module, stack, ..Call::default() };
                frames.push(apply(&mut session, |it| it.call(call))?.0);
            }
            Act::Resume(index) => {
                let Some(frame) = take(index) else { continue };
                frames.push(frame);
            }
            Act::Discard(index) => {
                take(index).map(|frame| apply(&mut session, |it| it.discard_frame(frame))).transpose()?;
                continue;
            }
            _ => {}
        }
        let Some((&frame, below)) = frames.split_last() else { continue };
        let (caller, x) = (below.last().copied(), Scalar::Long(events.len() as i32).into());
        apply(&mut session, |it| match act {
            Act::Push | Act::Discard(_) => Ok(()),
            Act::Pop => it.pop_frame(frame, false).map(drop),
            Act::Advance => it.advance_frame(frame, Range { line: events.len() as u32 + 1, ..Range::default() }),
            Act::Store => it.store_named(module.0, &"x".into(), x),
            Act::LateStore(statements) => {
                it.mark_late(statements);
                it.store_named(module.0, &"x".into(), x)
            }
            Act::Suspend => it.suspend_frame(frame),
            Act::Resume(_) | Act::SwitchStack => it.resume_frame(frame, stack),
        })?;
        let after = Position { revision: session.state().revision(), step: None };
        events.push(Event { act, frame, caller, stack, after });
        if let Act::Pop | Act::Suspend = act {
            suspended.extend(frames.pop().filter(|_| act == Act::Suspend));
        }
        if ends_segment {
            shelf.0.push((session.history.open_segment().clone(), session.state().clone()));
            session.history.end_segment();
            session.history.rest_on(Arc::new(shelf.clone()), 0);
        }
    }
    Ok((session, events))
}

/// Where `next` stops, from the statement of an event.
fn next(events: &[Event], start: usize, backwards: bool) -> Option<Position> {
    let (mut home, mut stack) = (Some(events[start].frame), events[start].stack);
    for index in if backwards { Vec::from_iter((0..start).rev()) } else { Vec::from_iter(start + 1..events.len()) } {
        let event = events[index];
        if home.map_or(event.stack != stack || event.caller.is_some(), |home| home != event.frame) {
            continue;
        }
        let leaves = match event.act {
            Act::Advance => return Some(event.after),
            Act::Push => backwards,
            Act::Pop => !backwards,
            Act::Suspend => !backwards && events[index + 1..].iter().all(|later| later.frame != event.frame),
            _ => false,
        };
        if leaves {
            (home, stack) = (event.caller, event.stack);
        }
    }
    None
}

fn seek(motion: Motion, backwards: bool, stack: StackId, traps: Option<Trap>) -> Seek {
    let arm = |trap| Breakpoint { id: 1, trap, condition: None, hit_test: None, log_message: Vec::new() };
    let (breakpoints, (filters, just_my_code, starts_at_exception)) =
        (Vec::from_iter(traps.map(arm)), Default::default());
    Seek { backwards, motion, stack, breakpoints, filters, just_my_code, starts_at_exception }
}

fn statements(events: &[Event]) -> impl DoubleEndedIterator<Item = &Event> {
    events.iter().filter(|event| event.act == Act::Advance)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn next_stays_in_its_frame_until_that_ends(acts in acts()) {
        let ((session, events), patience) = (record(&acts).unwrap(), Patience::default());
        let past = session.past(&patience);
        for (index, event) in events.iter().enumerate().filter(|(_, event)| event.act == Act::Advance) {
            for backwards in [false, true] {
                let from = past.cursor_at(event.after, &[]).unwrap();
                let landing = past.seek(Some(from), &seek(Motion::Next, backwards, event.stack, None)).unwrap();
                let stop = matches!(landing.cause, Cause::Step).then(|| landing.cursor.position());
                prop_assert_eq!(stop, next(&events, index, backwards), "from {}, backwards: {}", index, backwards);
            }
        }
    }

    #[test]
    fn a_place_is_not_captured_between_the_two_ends_of_a_late_change(acts in acts(), backwards: bool) {
        let ((session, events), patience) = (record(&acts).unwrap(), Patience::default());
        let (past, mut doubts) = (session.past(&patience), Doubts::default());
        let Ok(place) = session.state().place_at(&route(Origin::Debugger, "m.x")) else { return Ok(()) };
        let read = |state: &State| state.read(&route(Origin::Debugger, "m.x")).ok().map(|(value, _)| value);
        for index in (0..events.len()).map(|it| if backwards { events.len() - 1 - it } else { it }) {
            let is_in_doubt = events.iter().enumerate().skip(index + 1).any(|(found, event)| {
                let Act::LateStore(count) = event.act else { return false };
                let since = statements(&events[..found]).nth_back(count as usize - 1);
                since.is_none_or(|since| since.after.revision < events[index].after.revision)
            });
            let cursor = past.cursor_at(events[index].after, &[]).unwrap();
            let expected = if is_in_doubt { Some(Value::NotCaptured) } else { read(cursor.state()) };
            prop_assert_eq!(read(&past.view(&cursor, &mut doubts).unwrap()), expected, "{:?} at {}", place, index);
        }
    }

    #[test]
    fn a_copy_that_ends_anywhere_shows_what_the_original_does(acts in acts(), end: prop::sample::Index) {
        let ((session, events), patience) = (record(&acts).unwrap(), Patience::default());
        let past = session.past(&patience);
        let Some(end) = events.get(end.index(events.len().max(1))).map(|it| it.after.revision) else { return Ok(()) };
        let oldest = past.state_at(Position { revision: 0, step: None }).unwrap();
        let mut copy = Session::starting_from(oldest, Limits::DEFAULT);
        let commits = past.commits_after(0, |_| true).map(Result::unwrap).take(end as usize);
        let commits = commits.map(|it| Commit::new(it.revision, it.effects.clone(), it.steps.clone(), it.gap));
        commits.chain(past.coda(end).unwrap().map(|(coda, _)| coda)).for_each(|it| copy.replay(it).unwrap());
        let read = |past: Past, at| {
            let state = past.view(&past.cursor_at(at, &[]).unwrap(), &mut Doubts::default()).unwrap();
            state.read(&route(Origin::Debugger, "m.x")).ok().map(|(value, _)| value)
        };
        for at in events.iter().map(|it| it.after).take_while(|it| it.revision <= end) {
            prop_assert_eq!(read(copy.past(&patience), at), read(past, at), "at {:?} of {}", at, end);
        }
        if read(past, Position { revision: end, step: None }) == Some(Value::NotCaptured) {
            prop_assert_eq!(copy.state().read(&route(Origin::Debugger, "m.x")).unwrap().0, Value::NotCaptured);
        }
    }

    #[test]
    fn a_write_is_its_own_frames_and_a_late_one_is_no_ones(acts in acts()) {
        let ((session, events), patience) = (record(&acts).unwrap(), Patience::default());
        let past = session.past(&patience);
        let stores = events.iter().enumerate().filter(|(_, event)| matches!(event.act, Act::Store | Act::LateStore(_)));
        for (index, event) in stores {
            let place = session.state().place_at(&route(Origin::Debugger, "m.x")).unwrap();
            let write = past.writes(&place, event.after).unwrap().next().unwrap().unwrap();
            let takes_up = |it: &&Event| it.frame == event.frame && matches!(it.act, Act::Advance | Act::Resume(_));
            let own = events[..index].iter().rfind(takes_up);
            if let Act::LateStore(count) = event.act {
                let (late, since) = (write.late.unwrap(), statements(&events[..index]).nth_back(count as usize - 1));
                prop_assert_eq!(late.since.position, since.map_or(Position { revision: 0, step: None }, |it| it.after));
                prop_assert_eq!((late.found.position, write.frame), (event.after, None));
            } else if let Some(own) = own {
                let from = past.cursor_at(event.after, &[]).unwrap();
                let reverse = seek(Motion::Continue, true, event.stack, Some(Trap::Data(place)));
                let landing = past.seek(Some(from), &reverse).unwrap();
                prop_assert_eq!((landing.cursor.position(), landing.stack), (own.after, own.stack));
                let writer = landing.cursor.state().frame(own.frame).unwrap();
                prop_assert_eq!(write.frame.unwrap().location, writer.location);
            }
        }
    }
}
