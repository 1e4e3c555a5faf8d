//! Reading objects without running their code, and without counting references.

mod attributes;
mod classes;
mod collections;
mod scalars;

use std::{
    marker::PhantomData,
    ptr::{self, NonNull},
};

use pyo3::{ffi, prelude::*};

pub use self::classes::Member;

/// An object that something else keeps alive. It is good until Python code runs or a reference is dropped, so
/// [own](Self::own) it before either.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Obj<'py>(NonNull<ffi::PyObject>, PhantomData<Python<'py>>);

/// A reference that is let go of at once when it is dropped. PyO3's own would wait, outside its own calls.
pub struct Owned(NonNull<ffi::PyObject>);

macro_rules! exact_types {
    ($($name:ident => $kind:ident,)*) => {$(
        #[inline]
        pub fn $name(self) -> bool {
            ptr::eq(self.raw_type(), &raw const ffi::$kind)
        }
    )*};
}

impl<'py, T> From<&Bound<'py, T>> for Obj<'py> {
    #[inline]
    fn from(bound: &Bound<'py, T>) -> Self {
        // SAFETY: a `Bound` is never null.
        Self(unsafe { NonNull::new_unchecked(bound.as_ptr()) }, PhantomData)
    }
}

impl<'py> Obj<'py> {
    /// # Safety
    ///
    /// The pointer is null or a live object, and the GIL is held.
    #[inline]
    pub(super) unsafe fn new(pointer: *mut ffi::PyObject) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Self(pointer, PhantomData))
    }

    #[inline]
    pub(super) fn raw(self) -> *mut ffi::PyObject {
        self.0.as_ptr()
    }

    #[inline]
    pub fn address(self) -> usize {
        self.raw().addr()
    }

    #[inline]
    pub fn py(self) -> Python<'py> {
        // SAFETY: an `Obj` exists only while the GIL is held.
        unsafe { Python::assume_attached() }
    }

    #[inline]
    pub fn own(self) -> Bound<'py, PyAny> {
        // SAFETY: it is alive.
        unsafe { Bound::from_borrowed_ptr(self.py(), self.raw()) }
    }

    #[inline]
    pub fn keep(self) -> Owned {
        // SAFETY: it is alive.
        unsafe { ffi::Py_INCREF(self.raw()) };
        Owned(self.0)
    }

    #[inline]
    pub fn references(self) -> isize {
        // SAFETY: its memory is an object's, even while that is being destroyed.
        unsafe { ffi::Py_REFCNT(self.raw()) }
    }

    #[inline]
    fn raw_type(self) -> *mut ffi::PyTypeObject {
        // SAFETY: it is alive.
        unsafe { ffi::Py_TYPE(self.raw()) }
    }

    /// Its type.
    #[inline]
    pub fn kind(self) -> Self {
        // SAFETY: every object has a type, which it keeps alive.
        Self(unsafe { NonNull::new_unchecked(self.raw_type().cast()) }, PhantomData)
    }

    exact_types! {
        is_int => PyLong_Type,
        is_bool => PyBool_Type,
        is_float => PyFloat_Type,
        is_str => PyUnicode_Type,
        is_bytes => PyBytes_Type,
        is_tuple => PyTuple_Type,
        is_list => PyList_Type,
        is_dict => PyDict_Type,
        is_set => PySet_Type,
        is_cell => PyCell_Type,
        is_code => PyCode_Type,
        is_function => PyFunction_Type,
        is_module => PyModule_Type,
        is_slot_wrapper => PyWrapperDescr_Type,
    }

    #[inline]
    pub fn is_none(self) -> bool {
        // SAFETY: it only names a static.
        self.raw() == unsafe { ffi::Py_None() }
    }

    /// Whether it is exactly a number, a string, bytes, a truth or `None`.
    #[inline]
    pub fn is_scalar(self) -> bool {
        self.is_int() || self.is_str() || self.is_none() || self.is_bool() || self.is_float() || self.is_bytes()
    }

    #[inline]
    fn has_flag(self, flag: std::ffi::c_ulong) -> bool {
        // SAFETY: its type is alive.
        unsafe { ffi::PyType_HasFeature(self.raw_type(), flag) != 0 }
    }

    #[inline]
    pub fn is_class(self) -> bool {
        self.has_flag(ffi::Py_TPFLAGS_TYPE_SUBCLASS)
    }

    #[inline]
    pub fn is_any_dict(self) -> bool {
        self.has_flag(ffi::Py_TPFLAGS_DICT_SUBCLASS)
    }
}

impl Owned {
    #[inline]
    pub fn get<'py>(&self, _: Python<'py>) -> Obj<'py> {
        Obj(self.0, PhantomData)
    }

    #[inline]
    pub fn is(&self, object: Obj) -> bool {
        self.0 == object.0
    }
}

impl Drop for Owned {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it owns one reference, and cannot have left the GIL's keeping.
        unsafe { ffi::Py_DECREF(self.0.as_ptr()) }
    }
}
