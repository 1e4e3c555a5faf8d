//! What the calls that a step has passed returned. None is kept alive for that.

use std::cell::{Cell, OnceCell, RefCell};

use pyo3::{prelude::*, types::PyString};

use crate::{
    interpreter::{Handle, Obj, Owned, Registry},
    recording::is_mortal,
    showing::{Named, WIDTH, gently},
};

/// As debugpy has it.
pub const PREFIX: &str = "(return) ";
const MOST: usize = 100;

#[derive(Default)]
pub struct Results {
    /// The address of the frame that they went to.
    frame: Cell<usize>,
    /// The last of each function's.
    latest: RefCell<Vec<(String, Kept)>>,
    registry: OnceCell<Registry>,
}

enum Kept {
    /// No one can tell how long a scalar lives.
    Whole(Owned),
    Weakly(Option<Handle>, Departed),
}

/// Stands for a result that has been freed.
#[derive(Clone)]
#[pyclass(frozen)]
pub struct Departed {
    pub type_name: String,
    pub text: String,
}

impl Results {
    pub fn add(&self, frame: usize, function: &str, value: Obj) {
        if self.frame.replace(frame) != frame {
            self.clear();
        }
        let kept = if value.is_scalar() { Kept::Whole(value.keep()) } else { self.keep_weakly(value) };
        let mut latest = self.latest.borrow_mut();
        latest.retain(|(name, _)| name != function);
        let excess = (latest.len() + 1).saturating_sub(MOST);
        latest.drain(..excess);
        latest.push((function.into(), kept));
    }

    fn keep_weakly(&self, value: Obj) -> Kept {
        let registry = || self.registry.get_or_init(|| Registry::new(value.py()));
        let handle = is_mortal(value.kind()).then(registry).map(|registry| {
            while registry.reap().is_some() {}
            registry.find(value).unwrap_or_else(|| registry.enter(value))
        });
        Kept::Weakly(handle, Departed { type_name: value.kind().name().into(), text: gently(&value.own(), WIDTH) })
    }

    pub fn of<'py>(&self, py: Python<'py>, frame: usize) -> PyResult<Named<'py>> {
        let value = |kept: &Kept| match kept {
            Kept::Whole(value) => Ok(value.get(py).own()),
            Kept::Weakly(handle, departed) => {
                let living = self.registry.get().zip(*handle).and_then(|(registry, it)| registry.object(py, it));
                living.map_or_else(|| Bound::new(py, departed.clone()).map(Bound::into_any), |it| Ok(it.own()))
            }
        };
        let latest = self.latest.borrow();
        let own = latest.iter().filter(|_| self.frame.get() == frame);
        own.map(|(name, kept)| Ok((PyString::new(py, &format!("{PREFIX}{name}")).into_any(), value(kept)?))).collect()
    }

    pub fn clear(&self) {
        self.latest.take();
    }
}
