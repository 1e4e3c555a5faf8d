//! What the session shows of a stopped program.

use std::mem;

use foldhash::HashMap;
use stillframe_proto::{self as proto, place::Origin, symbol_ref::By, value::Kind, *};

use crate::{
    Batch, Callable, Definitions, Description, Frame, Handle, Part, Parts, Sources, Stack, StackIds, Subject,
    text::{LONGEST_NAME, LONGEST_TEXT, Namer, clip},
};

/// Of a deeper stack, the innermost are shown.
const MOST_FRAMES: usize = 4000;

/// The parts of a mirror that a stop writes to.
pub(crate) struct Session<'a> {
    pub batch: &'a mut Batch,
    pub sources: &'a mut Sources,
    pub definitions: &'a mut Definitions,
    pub stacks: &'a mut StackIds,
}

/// The ids that one showing of a stop gave out, and what they stand for.
#[derive(Default)]
pub(super) struct Showing {
    frames: HashMap<u64, Handle>,
    subjects: HashMap<u64, Subject>,
    /// What a recorded frame has for this stop alone.
    pub contexts: Vec<FrameContext>,
    /// The frames and objects that are not the recording's.
    guests: Vec<u64>,
    objects: Vec<u64>,
}

impl Showing {
    pub fn activation(&self, frame: u64) -> Option<Handle> {
        self.frames.get(&frame).copied()
    }

    /// The frame, module or object that a place starts from.
    pub fn subject(&self, place: &Place, sources: &Sources) -> Option<Subject> {
        let shown = |id| self.subjects.get(id).copied().unwrap_or(Subject::Recorded(*id));
        match place.origin.as_ref()? {
            Origin::Frame(id) => self.activation(*id).map(Subject::Frame),
            Origin::Object(id) => Some(shown(id)),
            Origin::Scope(scope) => match scope.by.as_ref()? {
                By::Id(0) => Some(Subject::Globals),
                By::Id(id) => Some(sources.with_symbol(*id).map_or_else(|| shown(id), Subject::Module)),
                By::Path(path) => sources.named(path).map(Subject::Module),
            },
            Origin::Temporary(_) => None,
        }
    }

    /// Sends the frames that the session lacks, and returns the id of the top one.
    pub fn stack(&mut self, stack: &Stack, id: u64, session: &mut Session) -> Option<u64> {
        let above = stack.frames.iter().rposition(|frame| frame.recorded.is_some()).map_or(0, |last| last + 1);
        let (below, above) = stack.frames.split_at(above);
        let mut top = None;
        for (frame, recorded) in below.iter().filter_map(|frame| Some((frame, frame.recorded?))) {
            let (environment, receiver) = self.context(frame, session);
            if environment != 0 || receiver.is_some() {
                self.contexts.push(FrameContext { frame: recorded, environment, receiver, locals: None });
            }
            self.frames.insert(*top.insert(recorded), frame.activation);
        }
        for frame in &above[above.len().saturating_sub(MOST_FRAMES)..] {
            let guest = *top.insert(self.push(frame, id, session));
            self.guests.push(guest);
            self.frames.insert(guest, frame.activation);
        }
        top
    }

    /// Takes out of a recording's session what only this showing put there.
    pub fn withdraw(self, batch: &mut Batch) {
        self.guests.into_iter().rev().for_each(|frame| batch.pop(frame));
        self.objects.into_iter().for_each(|object| batch.destroy(object));
    }

    pub fn capture(&mut self, place: Place, start: u64, parts: Parts, session: &mut Session) {
        let named = Some(self.glimpses(with_unique_names(parts.named), session));
        let items = Some(self.glimpses(parts.items, session));
        let (place, length) = (Some(place), parts.length);
        session.batch.add(CaptureRequest { place, named, items, start, length, ..Default::default() });
    }

    /// `start` is the index of the first item.
    pub fn variables(
        &mut self,
        named: Vec<Part>,
        items: Vec<Part>,
        start: u64,
        session: &mut Session,
    ) -> Vec<Variable> {
        let named = named.into_iter().map(|part| (step::Into::Member(part.name.clone()), part));
        let items = (start..).zip(items).map(|(index, mut part)| {
            if part.name.is_empty() {
                part.name = format!("[{index}]");
            }
            let by_index = || step::Into::Index(Indices { indices: vec![index.cast_signed()] });
            (part.key.take().map_or_else(by_index, |key| step::Into::Key(key.into())), part)
        });
        let variables = named.chain(items).map(|(into, part)| Variable {
            name: clip(part.name, LONGEST_NAME),
            step: Some(Step { into: Some(into) }),
            value: Some(self.value(part.value, LONGEST_TEXT, session)),
            ..Default::default()
        });
        variables.collect()
    }

    /// What to refer to a value by: a new sketch, if it has parts and no recording has it.
    pub fn value(&mut self, mut description: Description, most_bytes: usize, session: &mut Session) -> Value {
        description = fitted(description, most_bytes);
        let shown = description.shown();
        match description.callable.take() {
            Some(Callable::Class { name, identity }) => {
                let id =
                    description.recorded.unwrap_or_else(|| session.definitions.class(&name, identity, session.batch));
                self.subjects.extend(description.handle.map(|handle| (id, Subject::Value(handle))));
                Value { shown: Some(shown.into()), ..Kind::Symbol(id.into()).into() }
            }
            Some(Callable::Function { name, routine, receiver }) => {
                let procedure = match routine {
                    Some(routine) => session.sources.symbol(routine, session.batch),
                    None => session.definitions.function(&name, session.batch),
                };
                let receiver = receiver.map(|it| self.object(fitted(*it, LONGEST_TEXT), session.batch));
                let (procedure, context) = (Some(procedure.into()), receiver.map(callable::Context::Receiver));
                Kind::Callable(proto::Callable { procedure, context, shown: Some(shown), environment: 0 }.into()).into()
            }
            None if description.handle.is_some() => Kind::Object(self.object(description, session.batch).into()).into(),
            None => shown.into(),
        }
    }

    fn object(&mut self, description: Description, batch: &mut Batch) -> ObjectRef {
        let Description { handle, length, recorded, callable, .. } = &description;
        let id = recorded.filter(|_| callable.is_none()).unwrap_or_else(|| {
            let (shown, length) = (Some(description.shown()), *length);
            self.create(
                CreateObjectRequest { kind: ObjectKind::Sketch.into(), shown, length, ..Default::default() },
                batch,
            )
        });
        self.subjects.extend(handle.map(|handle| (id, Subject::Value(handle))));
        let Description { type_name, text, length, .. } = description;
        ObjectRef { id, type_name, text, length, ..Default::default() }
    }

    fn create(&mut self, request: CreateObjectRequest, batch: &mut Batch) -> u64 {
        let id = batch.new_id();
        batch.add(CreateObjectRequest { id, ..request });
        self.objects.push(id);
        id
    }

    fn context(&mut self, frame: &Frame, session: &mut Session) -> (u64, Option<Value>) {
        let receiver = frame.receiver.clone().map(|receiver| self.value(receiver, LONGEST_TEXT, session));
        if !frame.has_closure {
            return (0, receiver);
        }
        let (kind, symbol) = (ObjectKind::Environment.into(), session.sources.symbol(frame.routine, session.batch));
        let id =
            self.create(CreateObjectRequest { kind, symbol: Some(symbol.into()), ..Default::default() }, session.batch);
        self.subjects.insert(id, Subject::Closure(frame.activation));
        (id, receiver)
    }

    fn push(&mut self, frame: &Frame, stack: u64, session: &mut Session) -> u64 {
        let procedure = session.sources.symbol(frame.routine, session.batch);
        let id = match self.context(frame, session) {
            (0, None) => session.batch.push(procedure, stack),
            (environment, receiver) => {
                let (id, receiver) = (session.batch.new_id(), receiver.map(Into::into));
                let call = Call { id, stack, environment, receiver, ..Call::to(procedure) };
                let frame = Some(push_frame_request::Frame::Call(call));
                session.batch.add(PushFrameRequest { frame, ..Default::default() });
                id
            }
        };
        // A frame that has reached no statement stays at the start of its procedure.
        if frame.line > 0 {
            session.batch.advance(id, frame.line, frame.column);
        }
        id
    }

    fn glimpses(&mut self, mut parts: Vec<Part>, session: &mut Session) -> Glimpses {
        let mut columns = Glimpses::default();
        // What a function or a class needs must be sent first, as its ids come before those of the sketches.
        for (index, part) in (0..).zip(&mut parts).filter(|(_, part)| part.value.callable.is_some()) {
            columns.values.insert(index, self.value(mem::take(&mut part.value), LONGEST_TEXT, session));
        }
        let has_names = parts.iter().any(|part| !part.name.is_empty());
        for (index, Part { name, value, .. }) in (0..).zip(parts) {
            let Description { type_name, text, handle, length, .. } = fitted(value, LONGEST_TEXT);
            if let Some(handle) = handle {
                let id = session.batch.new_id();
                self.subjects.insert(id, Subject::Value(handle));
                self.objects.push(id);
                columns.handles.push(proto::Handle { index, id, length });
            }
            columns.names.extend(has_names.then(|| clip(name, LONGEST_NAME)));
            columns.texts.push(text);
            columns.type_names.push(type_name);
        }
        if columns.type_names.windows(2).all(|pair| pair[0] == pair[1]) {
            columns.type_names.truncate(1);
        }
        columns
    }
}

pub(super) fn with_unique_names(mut parts: Vec<Part>) -> Vec<Part> {
    let mut namer = Namer::default();
    parts.iter_mut().for_each(|part| part.name = namer.unique(&part.name));
    parts
}

fn fitted(description: Description, most_bytes: usize) -> Description {
    let (type_name, text) = (clip(description.type_name, LONGEST_NAME), clip(description.text, most_bytes));
    Description { type_name, text, ..description }
}
