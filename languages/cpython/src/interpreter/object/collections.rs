//! Reading lists, tuples, dicts and sets.

use std::{iter, ptr, slice};

use pyo3::ffi;

use super::Obj;
use crate::interpreter::internals::*;

impl<'py> Obj<'py> {
    #[inline]
    pub(super) fn size(self) -> usize {
        // SAFETY: each caller has checked that it has a size.
        unsafe { ffi::Py_SIZE(self.raw()) as usize }
    }

    /// The items of a list or a tuple, and none for anything else.
    #[inline]
    pub fn array(self) -> &'py [Option<Self>] {
        let items = if self.has_flag(ffi::Py_TPFLAGS_LIST_SUBCLASS) {
            // SAFETY: it is a list.
            unsafe { (*self.raw().cast::<ffi::PyListObject>()).ob_item }
        } else if self.has_flag(ffi::Py_TPFLAGS_TUPLE_SUBCLASS) {
            // SAFETY: it is a tuple.
            unsafe { (&raw mut (*self.raw().cast::<ffi::PyTupleObject>()).ob_item).cast() }
        } else {
            ptr::null_mut()
        };
        // SAFETY: it has that many pointers, each null or an object, which is the layout of `Option<Obj>`.
        if items.is_null() { &[] } else { unsafe { slice::from_raw_parts(items.cast(), self.size()) } }
    }

    /// How many entries a dict has.
    #[inline]
    pub fn dict_len(self) -> usize {
        // SAFETY: it is a dict.
        if self.is_any_dict() { unsafe { ffi::PyDict_Size(self.raw()) as usize } } else { 0 }
    }

    /// A dict's entries from a place in its table on, each with its place.
    #[inline]
    pub fn entries(self, from: usize) -> impl Iterator<Item = (usize, Self, Self)> {
        let mut next = from as ffi::Py_ssize_t;
        iter::from_fn(move || {
            let (mut key, mut value) = (ptr::null_mut(), ptr::null_mut());
            // SAFETY: it checks both the type and the place, and lends what it finds.
            unsafe {
                (ffi::PyDict_Next(self.raw(), &mut next, &mut key, &mut value) != 0).then_some(())?;
                Some((next as usize - 1, Self::new(key)?, Self::new(value)?))
            }
        })
    }

    /// What a dict has for a string, or for bytes.
    #[inline]
    pub fn entry(self, name: Obj) -> Option<Self> {
        // SAFETY: it checks the type, raises nothing, and lends what it finds.
        (name.is_str() || name.is_bytes()).then(|| unsafe { Self::new(ffi::PyDict_GetItem(self.raw(), name.raw())) })?
    }

    /// How many members a set has, if it is one.
    pub fn set_len(self) -> Option<usize> {
        // SAFETY: the second call is for a set.
        unsafe { (ffi::PyAnySet_Check(self.raw()) != 0).then(|| ffi::PySet_Size(self.raw()) as usize) }
    }

    /// A set's members, in its order.
    pub fn members(self) -> impl Iterator<Item = Self> {
        let (mut place, is_set) = (0, self.set_len().is_some());
        // SAFETY: it is a set, and the place is checked.
        iter::from_fn(move || is_set.then(|| unsafe { Self::new(sf_set_member(self.raw(), &mut place)) })?)
    }

    /// What a set's `pop` would give.
    pub fn next_popped(self) -> Option<Self> {
        // SAFETY: it is a set.
        self.set_len().and_then(|_| unsafe { Self::new(sf_set_member(self.raw(), &mut -1)) })
    }
}
