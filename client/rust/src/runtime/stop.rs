//! A stop: showing the program to the daemon, and answering its callbacks until it resumes.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::{
    Batch, Description, Inspector, Slot,
    comparer::Comparer,
    link::Link,
    mirror::{Cause, Order},
    options::Recording,
    recorder::Recorder,
    sketching::{copied, describe, glimpse, sketch},
};
use crate::proto::{callback::Kind as Question, place::Origin, run_request::Kind as Request, *};

const GONE: &str = "that is no longer part of the stopped program";

/// Blocks until the program is resumed, or the daemon is lost.
pub(super) fn stop<I: Inspector<Scope: Clone>>(link: &Link<I::Scope>, inspector: &mut I, why: Stop) -> Option<()> {
    let recording = link.with(|mirror| Ok(mirror.can_stop().then_some(mirror.recording)))??;
    let mut visit = Visit { link, inspector, recording, scopes: BTreeMap::new(), sketches: HashMap::new() };
    visit.show(why.clone())?;
    loop {
        match link.with(|mirror| mirror.next_order())? {
            Order::Answer(callback) => visit.reply(callback)?,
            Order::ShowAgain => visit.show(why.clone())?,
            Order::Leave => return Some(()),
        }
    }
}

/// What the ids of one stop stand for.
struct Visit<'a, I: Inspector> {
    link: &'a Link<I::Scope>,
    inspector: &'a mut I,
    /// The session then has the variables already.
    recording: Option<Recording>,
    /// Those of the frames and modules.
    scopes: BTreeMap<u64, I::Scope>,
    sketches: HashMap<u64, I::Value>,
}

/// A named value with its description. The interpreter gives these before the batch is borrowed.
struct Part<V>(String, Description, V);

impl<I: Inspector<Scope: Clone>> Visit<'_, I> {
    fn show(&mut self, why: Stop) -> Option<()> {
        let (stack, top, scopes) = self.link.with(|mirror| {
            mirror.stacks.show(&mut mirror.modules, &mut mirror.stream.batch());
            Ok((mirror.stacks.current_id(), mirror.stacks.top().and_then(|top| top.frame), mirror.scopes()))
        })?;
        self.scopes = scopes.into_iter().collect();
        self.sketches.clear();
        self.catch_up()?;
        let request = |frame| CaptureCallback { place: Some(Place::frame(frame)), named: true, ..Default::default() };
        let captured =
            top.filter(|&frame| self.recording.is_none() && self.capture(request(frame)).is_ok()).into_iter().collect();
        self.link.with(|mirror| {
            mirror.announce(Stopped { stop: Some(Stop { stack, ..why }), captured, ..Default::default() })
        })
    }

    fn recorder(&mut self) -> Recorder<'_, I> {
        Recorder::new(self.link, self.inspector, Cause::Sighting)
    }

    fn catch_up(&mut self) -> Option<()> {
        match self.recording {
            Some(Recording::Comparisons) => self.compare(|comparer| comparer.catch_up(Cause::Sighting)),
            _ => self.recorder().catch_up(),
        }
    }

    fn compare<T>(&mut self, work: impl FnOnce(&mut Comparer<I>) -> T) -> T {
        let mut comparer = Comparer::new(self.link, self.inspector);
        let outcome = work(&mut comparer);
        self.sketches.extend(comparer.values);
        outcome
    }

    fn reply(&mut self, Callback { id, frame, kind }: Callback) -> Option<()> {
        let scope = self.scopes.get(&frame).cloned();
        let is_copied = matches!(&kind, Some(Question::Evaluate(it)) if it.purpose() == Purpose::Clipboard);
        let answer = match kind {
            Some(Question::Capture(request)) => self.capture(request).map(|()| None),
            Some(Question::Evaluate(it)) => {
                let purpose = if is_copied { Purpose::Watch } else { it.purpose() };
                self.inspector.evaluate(scope.as_ref(), &it.expression, purpose)
            }
            Some(Question::Assign(request)) => self.assign(scope.as_ref(), request).map(Some),
            Some(Question::Complete(_) | Question::List(_)) | None => Err("this runtime does not answer that".into()),
        };
        // The program's code may have run.
        self.catch_up()?;
        let reply = match answer {
            Ok(Some(value)) if is_copied => {
                Reply { id, value: Some(copied(self.inspector.describe(&value))), ..Default::default() }
            }
            Ok(value) => Reply { id, value: value.and_then(|value| self.result(value)), ..Default::default() },
            // An empty error would mean success.
            Err(error) if error.is_empty() => Reply { id, error: "it failed".into(), ..Default::default() },
            Err(error) => Reply { id, error, ..Default::default() },
        };
        self.link.with(|mirror| mirror.stream.send(Request::Reply(reply)))
    }

    fn capture(&mut self, CaptureCallback { place, named, start, count }: CaptureCallback) -> Result<(), String> {
        let origin = place.as_ref().and_then(|place| place.origin.as_ref()).ok_or(GONE)?;
        let (fields, items, length) = if let Origin::Object(id) = origin {
            let owner = self.sketches.get(id).ok_or(GONE)?;
            let length = self.inspector.describe(owner).length;
            let within = |index: u64| index.min(length.unwrap_or(0) as u64) as usize;
            let range = within(start)..within(start.saturating_add(count.into()));
            let fields = if named { self.inspector.fields(owner) } else { Vec::new() };
            (fields, if range.is_empty() { Vec::new() } else { self.inspector.items(owner, range) }, length)
        } else {
            let Some(scope) = self.scope_at(origin) else { return Ok(()) };
            (self.inspector.variables(&scope), Vec::new(), None)
        };
        let (fields, items) = (self.describe_all(fields), self.describe_all(items));
        self.link.with(|mirror| {
            let batch = &mut *mirror.stream.batch();
            let named = Some(glimpses(fields, &mut self.sketches, batch));
            let items = Some(glimpses(items, &mut self.sketches, batch));
            let length = length.map(|length| length as u64);
            batch.add(CaptureRequest { place, named, items, start, length, ..Default::default() });
            Ok(())
        });
        Ok(())
    }

    fn assign(&mut self, scope: Option<&I::Scope>, request: AssignCallback) -> Result<I::Value, String> {
        let Place { origin, expression, path } = request.place.unwrap_or_default();
        let owner = origin.as_ref().and_then(|origin| self.scope_at(origin));
        let step = path.first().and_then(|step| step.into.as_ref());
        let (mut object, mut position) = (None, None);
        if let Some(Origin::Object(id)) = origin {
            position = self.recall(id, step);
            object = self.sketches.get(&id);
        }
        let slot = match (step, object) {
            (None, _) => Slot::Expression(scope, &expression),
            (Some(step::Into::Member(name)), Some(object)) => Slot::Field(object, name),
            (Some(step::Into::Member(name)), None) => Slot::Variable(owner.as_ref().ok_or(GONE)?, name),
            (Some(_), Some(object)) => Slot::Item(object, position.ok_or(GONE)?),
            _ => return Err(GONE.into()),
        };
        let value = self.inspector.evaluate(scope, &request.value, Purpose::Watch)?;
        self.inspector.assign(slot, value.ok_or_else(|| format!("`{}` has no value", request.value))?)
    }

    /// Has the program's value for an object at hand, and says which of its items a step names.
    fn recall(&mut self, id: u64, step: Option<&step::Into>) -> Option<usize> {
        if self.recording == Some(Recording::Reports) && !self.sketches.contains_key(&id) {
            let variables = self.scopes.values().flat_map(|scope| self.inspector.variables(scope));
            let roots = VecDeque::from_iter(variables.map(|(_, value)| value));
            let found = self.recorder().find(id, roots)?;
            self.sketches.insert(id, found);
        }
        match step? {
            step::Into::Index(Indices { indices }) => (*indices.first()?).try_into().ok(),
            step::Into::Key(key) => {
                Recorder::new(self.link, self.inspector, Cause::Sighting).position(self.sketches.get(&id)?, key)
            }
            step::Into::Member(_) | step::Into::Symbol(_) => None,
        }
    }

    /// The scope of a frame or module, if the interpreter gave it one.
    fn scope_at(&self, origin: &Origin) -> Option<I::Scope> {
        match origin {
            Origin::Frame(id) | Origin::Scope(SymbolRef { by: Some(symbol_ref::By::Id(id)) }) => {
                self.scopes.get(id).cloned()
            }
            _ => None,
        }
    }

    /// A value for a reply: a sketch if it can expand, else only its words.
    fn result(&mut self, value: I::Value) -> Option<Value> {
        if self.recording.is_some() {
            return self.compare(|comparer| comparer.result(value));
        }
        let description = describe(self.inspector, &value);
        if !description.expands() {
            return Some(description.into());
        }
        let id = self.link.with(|mirror| Ok(sketch(&description, &mut mirror.stream.batch())))?;
        self.sketches.insert(id, value);
        Some(Value::object(id))
    }

    fn describe_all(&mut self, parts: Vec<(String, I::Value)>) -> Vec<Part<I::Value>> {
        parts.into_iter().map(|(name, value)| Part(name, describe(self.inspector, &value), value)).collect()
    }
}

/// Lays parts out in columns. Each that can expand is kept under its id.
fn glimpses<V>(parts: Vec<Part<V>>, sketches: &mut HashMap<u64, V>, batch: &mut Batch) -> Glimpses {
    let mut columns = Glimpses::default();
    for Part(name, description, value) in parts {
        sketches.extend(glimpse(&mut columns, name, description, batch).map(|id| (id, value)));
    }
    columns
}
