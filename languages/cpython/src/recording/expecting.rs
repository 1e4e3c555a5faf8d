//! Marking what an instruction may change, and looking at just that afterwards.

use pyo3::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::{
    Body, Cause, Scribe, Style,
    entries::Digest,
    hidden::Hidden,
    layout::Collection,
    members::{Candidate, MOST_ORDERED},
    objects::{Contents, Object},
    repeats::Target,
};
use crate::interpreter::{Handle, Obj, Owned};

/// Looking at all of so few parts costs no more than finding the one.
const FEW: usize = 8;
/// So many can be looked at for every call that might change them.
const SOME: usize = 64;

/// What is about to be done to an object, in the words of Python's collections.
#[derive(Clone, Copy)]
pub enum Change<'py> {
    Any,
    /// C code that is not known has it. With `false`, that has changed nothing here so far.
    Perhaps(bool),
    /// Its `__dict__` is being handed out.
    Exposure,
    Attribute(Obj<'py>),
    SetItem(Obj<'py>),
    DeleteItem(Obj<'py>),
    /// An item is read, which a `defaultdict` may add.
    Read,
    SetDefault,
    Append,
    AppendLeft,
    /// `extend`, `update`, `+=` or `|=`.
    Merge(Obj<'py>),
    Insert(Obj<'py>),
    Pop(Option<Obj<'py>>),
    PopLeft,
    PopItem(bool),
    MoveToEnd(Obj<'py>),
    Add(Obj<'py>),
    Discard(Obj<'py>),
    HeapPush,
    HeapPop,
    /// It is a file or a file descriptor, and these bytes go to it.
    Write(Obj<'py>),
}

/// Where to look.
enum Hint {
    Whole,
    Exposure,
    Field(Owned),
    /// From the shorter of the old and new lengths on.
    Tail,
    /// One item was replaced, inserted or removed here.
    At(usize),
    /// A deque that was full has dropped its first item for a new last.
    Shifted,
    Risen,
    Sunk,
    Keys(SmallVec<[Digest; 1]>),
    LastEntry,
    MovedToEnd(Digest),
    Added(Vec<Candidate>),
    Removed(Digest),
}

/// Something that an instruction under way may be changing.
pub struct Mark {
    handle: Handle,
    hint: Hint,
    /// Where the instruction stores, if it is to store in one known place.
    target: Option<Target>,
}

impl Mark {
    pub fn is_on_the_same(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl<'py> Scribe<'_, 'py> {
    /// Marks an object, and whatever else shows the same state.
    pub fn expect(&mut self, target: Obj<'py>, change: Change<'py>, marks: &mut impl FnMut(Mark)) {
        if let Some(handle) = self.heap.registry.find(target) {
            self.mark(handle, target, change, marks);
        }
        let of_field = |name: Obj<'py>| if name.is_str() { Change::Attribute(name) } else { Change::Any };
        if target.is_any_dict() {
            let as_fields = match change {
                Change::SetItem(name) | Change::DeleteItem(name) | Change::Pop(Some(name)) => of_field(name),
                Change::Perhaps(_) => change,
                Change::Read | Change::Attribute(_) | Change::Exposure => return,
                _ => Change::Any,
            };
            let views =
                Some(&self.heap.views).filter(|it| !it.is_empty()).and_then(|it| it.get(&target.address())).cloned();
            for handle in views.into_iter().flatten().chain(self.heap.registry.find_namespace(target)) {
                self.heap
                    .registry
                    .object(self.py, handle)
                    .into_iter()
                    .for_each(|owner| self.mark(handle, owner, as_fields, marks));
            }
        } else if let Some(dict) = target.own_dict().filter(|it| it.references() > 1 || target.is_module()) {
            match change {
                Change::Attribute(name) => self.expect(dict, Change::SetItem(name), marks),
                Change::Any | Change::Perhaps(_) => self.expect(dict, change, marks),
                _ => {}
            }
        }
    }

    fn mark(&mut self, handle: Handle, target: Obj<'py>, change: Change<'py>, marks: &mut impl FnMut(Mark)) {
        let body = self.heap.shadows[handle.slot()].body.clone();
        let hint = match (&body, change) {
            (Body::Object(object), _) => {
                let Ok(mut object) = object.try_borrow_mut() else { return };
                if object.layout.hidden == Some(Hidden::NumPy) && !matches!(change, Change::Read) {
                    drop(object);
                    return self.mark_arrays(handle, target, marks);
                }
                if object.layout.collection == Some(Collection::Element) && matches!(change, Change::Any) {
                    let attributes =
                        target.referents(object.layout.base(target), 5).into_iter().find(|it| it.is_dict());
                    attributes.into_iter().for_each(|it| self.expect(it, change, marks));
                }
                let is_small = object.parts() <= SOME;
                self.hint(&mut object, target, change).filter(|_| is_small || !matches!(change, Change::Perhaps(false)))
            }
            (Body::Class(_) | Body::Namespace(_), Change::Attribute(name)) => Some(Hint::Field(name.keep())),
            (Body::Namespace(_), Change::Any | Change::Perhaps(true)) | (Body::Class(_), Change::Any) => {
                Some(Hint::Whole)
            }
            _ => None,
        };
        let marks = &mut |mark| marks(Mark { target: Target::of(change), ..mark });
        hint.into_iter().for_each(|hint| self.put_mark(handle, hint, marks));
    }

    fn put_mark(&mut self, handle: Handle, hint: Hint, marks: &mut impl FnMut(Mark)) {
        if let Hint::Whole = hint {
            // What has changed already is not this instruction's doing.
            self.verify(handle, false);
        }
        self.heap.shadows[handle.slot()].marks += 1;
        marks(Mark { handle, hint, target: None });
    }

    /// An array, and those that share its memory.
    fn mark_arrays(&mut self, handle: Handle, array: Obj<'py>, marks: &mut impl FnMut(Mark)) {
        let owner = self.owner_of_memory(&array.own()).unwrap_or(handle);
        let Body::Object(object) = &self.heap.shadows[owner.slot()].body else { return };
        // Any more are left for the audit.
        let sharers =
            object.borrow().extra.iter().flat_map(|it| it.sharers.iter().rev().take(FEW)).copied().collect::<Vec<_>>();
        let is_alive = |it: &Handle| self.heap.registry.at(it.slot()) == Some(*it);
        let others = Vec::from_iter(sharers.into_iter().chain([owner]).filter(|it| *it != handle && is_alive(it)));
        others.into_iter().chain([handle]).for_each(|it| self.put_mark(it, Hint::Whole, marks));
    }

    /// `None` if the change cannot touch it.
    fn hint(&mut self, object: &mut Object, target: Obj<'py>, change: Change<'py>) -> Option<Hint> {
        let (py, layout, length) = (self.py, &object.layout, object.len());
        let is_special =
            |name: Obj| [intern!(py, "__class__"), intern!(py, "__dict__")].into_iter().any(|it| name == it.into());
        let is_read_whole = layout.hidden.is_some() || layout.is_enum || layout.collection == Some(Collection::Element);
        let index = |key: Obj| key.int().map(|it| if it < 0 { it.saturating_add(length as i64) } else { it });
        let at = |key: Obj| index(key).and_then(|it| it.try_into().ok()).map_or(Hint::Whole, Hint::At);
        let key = |key: Obj| Hint::Keys(smallvec![Digest::of(key)]);
        Some(match (change, &mut object.contents, layout.collection) {
            (Change::Exposure, ..) => Hint::Exposure,
            (Change::Attribute(name), ..) if is_special(name) || is_read_whole => Hint::Whole,
            (Change::Attribute(name), ..) => Hint::Field(name.keep()),
            (Change::Read, _, collection) if collection != Some(Collection::DefaultDict) => return None,
            (_, _, Some(Collection::Tuple)) if target.is_tuple() => return None,
            (Change::Any | Change::Perhaps(_), ..) => Hint::Whole,
            (_, Contents::None, _) => return layout.hidden.map(|_| Hint::Whole),
            _ if layout.len(target) != length => Hint::Whole,
            (_, Contents::Row(_), Some(Collection::Set | Collection::Tuple)) => Hint::Whole,
            (Change::Append, Contents::Row(_), Some(Collection::Deque))
                if length > 0 && bound(target) == Some(length as i64) =>
            {
                Hint::Shifted
            }
            (Change::Merge(_) | Change::AppendLeft, Contents::Row(_), Some(Collection::Deque))
                if bound(target).is_some() =>
            {
                Hint::Whole
            }
            (Change::Append | Change::Merge(_) | Change::Pop(None), Contents::Row(_), _) => Hint::Tail,
            (Change::AppendLeft | Change::PopLeft, Contents::Row(_), _) => Hint::At(0),
            (Change::SetItem(key) | Change::DeleteItem(key) | Change::Pop(Some(key)), Contents::Row(_), _) => at(key),
            (Change::Insert(key), Contents::Row(_), _) => {
                index(key).map_or(Hint::Whole, |it| Hint::At(it.clamp(0, length as i64) as usize))
            }
            (Change::HeapPush, Contents::Row(_), Some(Collection::List)) => Hint::Risen,
            (Change::HeapPop, Contents::Row(_), Some(Collection::List)) => Hint::Sunk,
            (Change::Read | Change::SetDefault, Contents::Entries(_), _) => Hint::Keys(SmallVec::new()),
            (_, Contents::Entries(_), Some(collection)) if length <= FEW && collection != Collection::OrderedDict => {
                Hint::Whole
            }
            (change, Contents::Entries(entries), collection) => {
                entries.index(target);
                match change {
                    Change::SetItem(it) | Change::DeleteItem(it) | Change::Pop(Some(it)) => key(it),
                    Change::Merge(other) if other.is_dict() && other.dict_len() < length => {
                        Hint::Keys(other.entries(0).map(|(_, key, _)| Digest::of(key)).collect())
                    }
                    Change::PopItem(false) => layout.ordered_keys(target, 1).pop().map_or(Hint::Whole, key),
                    Change::PopItem(true) if collection != Some(Collection::OrderedDict) => Hint::LastEntry,
                    Change::MoveToEnd(it) => Hint::MovedToEnd(Digest::of(it)),
                    _ => Hint::Whole,
                }
            }
            (Change::Add(value), Contents::Members(members), _) => {
                Hint::Added(self.candidates(members, &[value.own()]))
            }
            (Change::Merge(other), Contents::Members(members), _)
                if other.is_set() || other.is_list() || other.is_tuple() =>
            {
                let values =
                    Vec::from_iter(other.members().chain(other.array().iter().flatten().copied()).map(Obj::own));
                Hint::Added(self.candidates(members, &values))
            }
            (Change::Discard(value), Contents::Members(_), _) => Hint::Removed(Digest::of(value)),
            (Change::Pop(None), Contents::Members(_), _) => {
                target.next_popped().map_or(Hint::Whole, |it| Hint::Removed(Digest::of(it)))
            }
            _ => Hint::Whole,
        })
    }

    /// Sends what the instruction has changed so far, if that is quick and can be done again.
    pub fn glance(&mut self, mark: &mut Mark) {
        let is_quick = match (&mark.hint, &self.heap.shadows.get(mark.handle.slot()).map(|it| &it.body)) {
            (Hint::Whole, Some(Body::Object(object))) => object.try_borrow().is_ok_and(|it| it.parts() <= SOME),
            (hint, _) => matches!(hint, Hint::Field(_) | Hint::Tail | Hint::At(_) | Hint::Keys(_)),
        };
        if is_quick {
            self.look(mark);
        }
    }

    /// Sends what the instruction has changed, and says whether it had. One that `is_plain` has done as it said.
    pub fn check(&mut self, mut mark: Mark, is_plain: bool) -> bool {
        let before = self.heap.round.changes;
        self.look(&mut mark);
        if let Some(target) = mark.target.filter(|_| is_plain && self.heap.round.changes == before) {
            self.repeat(mark.handle, &target);
        }
        if self.heap.registry.at(mark.handle.slot()) == Some(mark.handle) {
            self.heap.shadows[mark.handle.slot()].marks -= 1;
        }
        self.heap.round.changes != before
    }

    fn look(&mut self, Mark { handle, hint, .. }: &mut Mark) {
        let Some(value) = self.heap.registry.object(self.py, *handle) else { return };
        let shadow = &self.heap.shadows[handle.slot()];
        let (id, seen) = (shadow.id, shadow.seen);
        let is_done = match (shadow.body.clone(), &mut *hint) {
            (_, Hint::Whole) => false,
            (Body::Class(class), Hint::Field(name)) => self.patch_class(&class, value, name.get(self.py)),
            (Body::Namespace(modules), Hint::Field(name)) => {
                return self.patch_modules(*handle, &modules, value, name.get(self.py));
            }
            (Body::Object(object), hint) => object.try_borrow_mut().is_ok_and(|mut object| {
                let is_done = self.patch(*handle, id, &mut object, value, hint);
                self.resize(*handle, &mut object, value);
                is_done
            }),
            _ => true,
        };
        if !is_done {
            // A row that is not as its hint says has been changed by something else too.
            let is_surprise = matches!(hint, Hint::Tail | Hint::At(_) | Hint::Shifted | Hint::Risen | Hint::Sunk);
            let cause = if is_surprise { Cause::Since(seen.min(self.now())) } else { self.cause };
            self.because(cause, |it| it.refresh(*handle));
        }
    }

    /// Says whether the hint has accounted for everything.
    fn patch(&mut self, handle: Handle, id: u64, object: &mut Object, value: Obj<'py>, hint: &mut Hint) -> bool {
        let (layout, known) = (object.layout.clone(), object.len());
        match (hint, &mut object.contents) {
            (Hint::Exposure, _) => self.note_view(handle, object, value),
            (Hint::Field(name), _) => {
                let name = name.get(self.py);
                let is_named =
                    |it: &Owned| it.is(name) || (!name.is_interned() && it.get(self.py).string() == name.string());
                let member = layout.members.iter().find(|it| is_named(&it.0));
                let field = member.map_or_else(|| value.stored_as(name), |it| value.member(it.1));
                self.name(name)
                    .into_iter()
                    .for_each(|name| self.update_field(id, &mut object.fields, name, field, Style::Plain));
            }
            (Hint::Keys(keys), Contents::Entries(entries)) => {
                let is_copy = value.is_dict() && value.dict_len() > known && self.is_environment(value);
                return !is_copy && self.patch_entries(id, entries, value, keys);
            }
            (Hint::LastEntry, Contents::Entries(entries)) => return self.patch_last_entry(id, entries, value),
            (Hint::MovedToEnd(key), Contents::Entries(entries)) => {
                return self.move_entry_to_end(id, entries, value, *key);
            }
            (Hint::Added(added), Contents::Members(members)) => {
                return self.patch_added(id, members, value, std::mem::take(added));
            }
            (Hint::Removed(key), Contents::Members(members)) => {
                return layout.len(value) > MOST_ORDERED && self.patch_removed(id, members, value, *key);
            }
            (hint, Contents::Row(row)) => {
                let length = layout.len(value);
                let items = |range: std::ops::Range<usize>| {
                    SmallVec::<[_; 1]>::from_iter(range.filter_map(|it| layout.item(value, it)))
                };
                match *hint {
                    Hint::At(at) if length == known => {
                        items(at..at + 1).iter().for_each(|item| self.put(id, row, at, item))
                    }
                    Hint::At(at) if length == known + 1 && at <= known => {
                        self.splice(id, row, at..at, &items(at..at + 1))
                    }
                    Hint::At(at) if length + 1 == known && at < known => self.splice(id, row, at..at + 1, &[]),
                    Hint::Shifted if length == known && known > 0 => {
                        self.splice(id, row, 0..1, &[]);
                        self.splice(id, row, known - 1..known - 1, &items(known - 1..known));
                        return layout.item(value, 0).is_some_and(|first| self.is_same(&row[0], Some((&first).into())));
                    }
                    Hint::Tail | Hint::Risen | Hint::Sunk => {
                        self.splice(id, row, known.min(length)..known, &items(known..length))
                    }
                    _ => return false,
                }
                match hint {
                    Hint::Sunk => self.update_heap(id, row, value),
                    Hint::Risen => {
                        let path = std::iter::successors(length.checked_sub(1), |it| Some(it.checked_sub(1)? / 2));
                        path.for_each(|at| items(at..at + 1).iter().for_each(|item| self.put(id, row, at, item)));
                    }
                    _ => {}
                }
                return row.len() == length;
            }
            _ => return false,
        }
        true
    }
}

fn bound(deque: Obj) -> Option<i64> {
    let base = deque.kind().bases().find(|it| it.full_name() == "collections.deque")?;
    let getter = base.stored_as(intern!(deque.py(), "maxlen"))?.own();
    Obj::from(&getter.call_method1(intern!(deque.py(), "__get__"), (deque.own(),)).ok()?).int()
}
