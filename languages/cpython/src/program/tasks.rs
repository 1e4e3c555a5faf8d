//! asyncio's tasks, each of which is a stack.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    iter,
};

use pyo3::{prelude::*, types::PyFrame};

use crate::interpreter::{Builtins, Obj, Thread};

type Any<'py> = Bound<'py, PyAny>;

/// No thread has this bit in its id.
const MARK: u64 = 1 << 63;
/// What has a frame, with where it keeps that and what it waits for.
const AWAITERS: [(&str, &str, &str); 3] = [
    ("coroutine", "cr_frame", "cr_await"),
    ("generator", "gi_frame", "gi_yieldfrom"),
    ("async_generator", "ag_frame", "ag_await"),
];
/// These only lead to one of those.
const WRAPPERS: [&str; 4] = ["coroutine_wrapper", "async_generator_asend", "async_generator_athrow", "anext_awaitable"];

pub struct Task<'py> {
    pub name: String,
    pub coroutine: Any<'py>,
}

pub fn is_task(key: u64) -> bool {
    key & MARK != 0
}

impl<'py> Task<'py> {
    /// In the order of their names, with `Task-9` before `Task-10`.
    pub fn all(py: Python<'py>) -> Vec<Self> {
        let of_tasks = |name| Builtins::of_module(py, "asyncio.tasks", name);
        let weak_sets = [intern!(py, "_all_tasks"), intern!(py, "_scheduled_tasks")].map(of_tasks);
        let references =
            weak_sets.iter().flatten().flat_map(|set| members(Obj::from(set).stored_as(intern!(py, "data"))));
        let mut tasks = Vec::from_iter(references.filter_map(|it| it.call0().ok()));
        tasks.extend(members(of_tasks(intern!(py, "_eager_tasks")).as_ref().map(Into::into)));
        let list = Builtins::of_module(py, "_asyncio", intern!(py, "all_tasks"));
        for running in Vec::from_iter(Thread::all(py).filter_map(Thread::running_loop).map(Obj::own)) {
            tasks.extend(members(list.as_ref().and_then(|it| it.call1((running,)).ok()).as_ref().map(Into::into)));
        }
        tasks.sort_by_key(|it| it.as_ptr());
        tasks.dedup_by_key(|it| it.as_ptr());
        let mut tasks = Vec::from_iter(tasks.iter().filter_map(Self::of));
        tasks.sort_by(|one, other| (one.name.len(), &one.name).cmp(&(other.name.len(), &other.name)));
        tasks
    }

    /// The one that is running this coroutine as its own.
    pub fn running(coroutine: Obj<'py>) -> Option<Self> {
        let py = coroutine.py();
        let tasks = match Builtins::of_module(py, "_asyncio", intern!(py, "current_task")) {
            Some(current) => vec![current.call0().ok()?],
            None => {
                let by_loop = Builtins::of_module(py, "asyncio.tasks", intern!(py, "_current_tasks"))?;
                Obj::from(&by_loop).entries(0).map(|(.., task)| task.own()).collect()
            }
        };
        tasks.iter().filter_map(Self::of).find(|it| Obj::from(&it.coroutine) == coroutine)
    }

    /// It runs none of a subclass's code.
    fn of(task: &Any<'py>) -> Option<Self> {
        let (py, object) = (task.py(), Obj::from(task));
        let read = |method, attribute| match object.kind().bases().find(|it| it.full_name() == "_asyncio.Task") {
            Some(native) => native.own().call_method1(method, (task,)).ok(),
            None => object.stored_as(attribute).map(Obj::own),
        };
        let name = Obj::from(&read(intern!(py, "get_name"), intern!(py, "_name"))?).string()?;
        Some(Self { name, coroutine: read(intern!(py, "get_coro"), intern!(py, "_coro"))? })
    }

    /// The address of its coroutine may be another's later.
    pub fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((Obj::from(&self.coroutine).address(), &self.name))
            | MARK
    }

    /// Outermost first, each with its generator or coroutine. One that is running has only its first.
    pub fn frames(&self) -> Vec<(Any<'py>, Bound<'py, PyFrame>)> {
        let names = |it: &Any| AWAITERS.into_iter().find(|(kind, ..)| *kind == Obj::from(it).kind().full_name());
        let awaited = |it: &Any<'py>| match (Obj::from(it), names(it)) {
            (_, Some((.., awaited))) => it.getattr(awaited).ok(),
            (it, None) if WRAPPERS.contains(&it.kind().full_name()) => it.referents(it.kind(), 1).pop().map(Obj::own),
            _ => None,
        };
        let frame = |it: Any<'py>| Some((it.clone(), it.getattr(names(&it)?.1).ok()?.cast_into().ok()?));
        iter::successors(Some(self.coroutine.clone()), awaited).filter_map(frame).collect()
    }
}

fn members(set: Option<Obj<'_>>) -> Vec<Any<'_>> {
    set.into_iter().flat_map(Obj::members).map(Obj::own).collect()
}
