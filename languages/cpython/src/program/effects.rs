//! What a call of C code may change. Python code needs no foresight, as its own instructions are heard.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::{interpreter::Obj, recording::Change};

/// No function of these changes an object, but those that are named below.
const PURE_MODULES: [&str; 13] = [
    "builtins",
    "math",
    "cmath",
    "time",
    "itertools",
    "sys",
    "_sre",
    "_abc",
    "_weakref",
    "_thread",
    "_operator",
    "_bisect",
    "_json",
];
/// Nor does any method of these.
const PURE_TYPES: [&str; 14] = [
    "str",
    "bytes",
    "int",
    "float",
    "complex",
    "tuple",
    "frozenset",
    "range",
    "re.Pattern",
    "re.Match",
    "mappingproxy",
    "decimal.Decimal",
    "generator",
    "coroutine",
];
/// Their methods change at most the receiver, in ways that their names tell.
const COLLECTIONS: [&str; 7] = [
    "list",
    "dict",
    "set",
    "collections.deque",
    "collections.OrderedDict",
    "collections.defaultdict",
    "xml.etree.ElementTree.Element",
];
const READS: [&str; 24] = [
    "get",
    "keys",
    "values",
    "items",
    "index",
    "count",
    "copy",
    "isdisjoint",
    "issubset",
    "issuperset",
    "union",
    "intersection",
    "difference",
    "symmetric_difference",
    "find",
    "findall",
    "findtext",
    "iter",
    "itertext",
    "__contains__",
    "__len__",
    "__iter__",
    "__eq__",
    "__repr__",
];
/// C code that calls C code is followed this deep.
const DEEPEST: u8 = 3;

pub type Expected<'py> = SmallVec<[(Obj<'py>, Change<'py>); 2]>;

/// What a function does to its first argument, which for a method is its receiver, given the others.
type Known = for<'py> fn(&[Obj<'py>]) -> Option<Change<'py>>;

#[derive(Clone, Copy)]
enum Effect {
    Pure,
    Known(Known),
    /// It may change any argument.
    Unknown,
}

/// By the address of a function's definition.
#[derive(Default)]
pub struct Effects(RefCell<HashMap<usize, Effect>>);

impl Effects {
    /// The callable comes first, and then its arguments.
    pub fn foresee<'py>(&self, call: &[Obj<'py>], idle_calls: &Cell<u32>, expected: &mut Expected<'py>) {
        self.within(call, idle_calls, DEEPEST, expected);
        for &argument in call.iter().skip(1).filter(|it| !it.is_scalar()) {
            self.if_called(argument, DEEPEST, expected);
        }
    }

    fn within<'py>(&self, call: &[Obj<'py>], idle_calls: &Cell<u32>, depth: u8, expected: &mut Expected<'py>) {
        let Some((&callable, given)) =
            call.split_first().filter(|(it, _)| depth > 0 && !it.is_function() && !it.is_class())
        else {
            return;
        };
        let with = |first: &[Obj<'py>]| SmallVec::<[_; 8]>::from_iter(first.iter().chain(given).copied());
        let (effect, arguments) = match (callable.builtin(), callable.receiver()) {
            (Some((definition, _)), receiver) => (self.of(definition, callable), with(receiver.as_slice())),
            _ if callable.is_slot_wrapper() => (self.of(callable.address(), callable), with(&[])),
            _ if let Some(unwrapped) = unwrap(callable) => {
                return self.within(&with(&unwrapped), idle_calls, depth - 1, expected);
            }
            _ if callable.kind().inherited(intern!(callable.py(), "__call__")).is_some_and(Obj::is_function) => return,
            _ => (Effect::Unknown, with(&[])),
        };
        match (effect, arguments.split_first()) {
            (Effect::Known(change), Some((&first, rest))) => {
                expected.push((first, change(rest).unwrap_or(Change::Any)))
            }
            (Effect::Unknown, _) => {
                let count = idle_calls.replace(idle_calls.get().saturating_add(1));
                let change = Change::Perhaps(count < 4 || count.is_power_of_two());
                expected.extend(arguments.into_iter().filter(|it| !it.is_scalar()).map(|it| (it, change)));
            }
            _ => {}
        }
    }

    /// For an argument that C code may call any number of times, as in `list(map(rows.append, more))`.
    fn if_called<'py>(&self, argument: Obj<'py>, depth: u8, expected: &mut Expected<'py>) {
        let inner = match argument.kind().full_name() {
            _ if depth == 0 || argument.kind().is_mutable() => return,
            "map" | "itertools.starmap" => argument.referents(argument.kind(), 4),
            "functools.partial" | "method-wrapper" | "builtin_function_or_method" => {
                let mut once = Expected::new();
                self.within(&[argument], &Cell::new(0), depth, &mut once);
                return expected.extend(once.into_iter().map(|(target, _)| (target, Change::Any)));
            }
            _ => return,
        };
        inner.into_iter().for_each(|it| self.if_called(it, depth - 1, expected));
    }

    #[inline]
    fn of(&self, definition: usize, callable: Obj) -> Effect {
        let known = self.0.borrow().get(&definition).copied();
        known.unwrap_or_else(|| {
            let effect = classify(&callable.own()).unwrap_or(Effect::Unknown);
            self.0.borrow_mut().insert(definition, effect);
            effect
        })
    }
}

/// The callable inside a wrapper, and the arguments that the wrapper puts first.
fn unwrap(wrapper: Obj<'_>) -> Option<Vec<Obj<'_>>> {
    let member = |name| wrapper.member(wrapper.kind().member_for(wrapper.kind().stored_as(name)?)?);
    match wrapper.kind().full_name() {
        "method" => wrapper.method().map(|(function, receiver)| vec![function, receiver]),
        "method-wrapper" => Some(wrapper.referents(wrapper.kind(), 2)),
        "functools.partial" => {
            let (function, arguments) =
                member(intern!(wrapper.py(), "func")).zip(member(intern!(wrapper.py(), "args")))?;
            Some([function].into_iter().chain(arguments.array().iter().flatten().copied()).collect())
        }
        _ => None,
    }
}

fn classify(callable: &Bound<PyAny>) -> Option<Effect> {
    let (py, object) = (callable.py(), Obj::from(callable));
    let name = callable.getattr(intern!(py, "__name__")).ok()?;
    let (text, class) = (Obj::from(&name).string()?, callable.getattr(intern!(py, "__objclass__")).ok());
    let defines = |it: &Obj| !it.is_mutable() && it.stored_as(&name).is_some();
    let of_receiver =
        |it: Obj<'_>| it.lineage().chain(it.kind().lineage()).find(defines).map(|it| it.full_name().to_owned());
    match class.map(|it| Obj::from(&it).full_name().to_owned()).or_else(|| of_receiver(object.receiver()?)) {
        Some(owner) => Some(of_method(&owner, &text)),
        None => Some(of_function(&object.builtin()?.1?.stored_as(intern!(py, "__name__"))?.string()?, &text)),
    }
}

fn of_function(module: &str, name: &str) -> Effect {
    Effect::Known(match (module, name.trim_start_matches('_').trim_end_matches("_max")) {
        ("builtins", "setattr" | "delattr") => {
            |rest| rest.first().copied().filter(|it| it.is_str()).map(Change::Attribute)
        }
        ("builtins", "vars") => |_| Some(Change::Exposure),
        ("_heapq", "heappush") => |_| Some(Change::HeapPush),
        ("_heapq", "heappop" | "heapreplace" | "heappushpop") => |_| Some(Change::HeapPop),
        ("_operator", "setitem") => |rest| rest.first().copied().map(Change::SetItem),
        ("_operator", "delitem") => |rest| rest.first().copied().map(Change::DeleteItem),
        ("_elementtree", "SubElement") => |_| Some(Change::Append),
        ("posix", "write") => |rest| rest.first().copied().map(Change::Write),
        ("_bisect", "insort_left" | "insort_right") => |_| None,
        ("builtins", "print")
        | ("_operator", "call" | "iadd" | "iconcat" | "imul" | "ior" | "iand" | "isub" | "ixor") => {
            return Effect::Unknown;
        }
        _ => return if PURE_MODULES.contains(&module) { Effect::Pure } else { Effect::Unknown },
    })
}

fn of_method(owner: &str, name: &str) -> Effect {
    Effect::Known(match name {
        "__setattr__" | "__delattr__" => |rest| rest.first().copied().filter(|it| it.is_str()).map(Change::Attribute),
        "__getattribute__" => |_| Some(Change::Exposure),
        "write" if matches!(owner, "_io.BufferedWriter" | "_io.FileIO") => {
            |rest| rest.first().copied().map(Change::Write)
        }
        _ if PURE_TYPES.contains(&owner) || matches!(owner, "object" | "type") => return Effect::Pure,
        _ if !COLLECTIONS.contains(&owner) => return Effect::Unknown,
        _ if READS.contains(&name) || name == "__new__" || name == "fromkeys" => return Effect::Pure,
        "append" => |_| Some(Change::Append),
        "appendleft" => |_| Some(Change::AppendLeft),
        "popleft" => |_| Some(Change::PopLeft),
        "setdefault" => |_| Some(Change::SetDefault),
        "__getitem__" | "__missing__" => |_| Some(Change::Read),
        "pop" => |rest| Some(Change::Pop(rest.first().copied())),
        "popitem" => |rest| rest.first().map_or(Some(true), |it| it.truth()).map(Change::PopItem),
        "insert" => |rest| rest.first().copied().map(Change::Insert),
        "add" => |rest| rest.first().copied().map(Change::Add),
        "discard" | "remove" => |rest| rest.first().copied().map(Change::Discard),
        "__setitem__" => |rest| rest.first().copied().map(Change::SetItem),
        "__delitem__" => |rest| rest.first().copied().map(Change::DeleteItem),
        "extend" | "update" => |rest| if let [only] = rest { Some(Change::Merge(*only)) } else { None },
        "move_to_end" => |rest| if let [only] = rest { Some(Change::MoveToEnd(*only)) } else { None },
        _ => |_| None,
    })
}
