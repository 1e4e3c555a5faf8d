//! Reading what functions, cells and instances hold.

use std::{
    ffi::{c_int, c_void},
    ptr,
};

use pyo3::{ffi, prelude::*};

use super::{Member, Obj};
use crate::interpreter::internals::*;

impl<'py> Obj<'py> {
    #[inline]
    pub fn cell_contents(self) -> Option<Self> {
        // SAFETY: it is a cell.
        self.is_cell().then(|| unsafe { Self::new((*self.raw().cast::<ffi::PyCellObject>()).ob_ref) })?
    }

    /// A Python function's code and qualified name.
    #[inline]
    pub fn function(self) -> Option<(Self, Self)> {
        let function = self.is_function().then_some(self.raw().cast::<ffi::PyFunctionObject>())?;
        // SAFETY: it is a function.
        unsafe { Self::new((*function).func_code).zip(Self::new((*function).func_qualname)) }
    }

    /// A bound method's function and receiver.
    #[inline]
    pub fn method(self) -> Option<(Self, Self)> {
        #[repr(C)]
        struct Method(ffi::PyObject, *mut ffi::PyObject, *mut ffi::PyObject);
        unsafe extern "C" {
            static PyMethod_Type: ffi::PyTypeObject;
        }
        let method = ptr::eq(self.raw_type(), &raw const PyMethod_Type).then_some(self.raw().cast::<Method>())?;
        // SAFETY: that is how `PyMethodObject` begins.
        unsafe { Self::new((*method).1).zip(Self::new((*method).2)) }
    }

    /// For a function or a method that is written in C, the address of its definition, and what it is bound to.
    #[inline]
    pub fn builtin(self) -> Option<(usize, Option<Self>)> {
        // SAFETY: each structure is read after its type has been checked.
        unsafe {
            if ptr::eq(self.raw_type(), &raw const ffi::PyMethodDescr_Type) {
                return Some(((*self.raw().cast::<ffi::PyMethodDescrObject>()).d_method.addr(), None));
            }
            let function =
                (ffi::PyCFunction_Check(self.raw()) != 0).then_some(self.raw().cast::<ffi::PyCFunctionObject>())?;
            Some(((*function).m_ml.addr(), Self::new((*function).m_self)))
        }
    }

    /// What a method of either sort is bound to.
    pub fn receiver(self) -> Option<Self> {
        let of_builtin = || self.builtin()?.1.filter(|it| !it.is_module() && !it.is_none());
        self.method().map(|(_, receiver)| receiver).or_else(of_builtin)
    }

    /// Its `__dict__`, if that has been made.
    #[inline]
    pub fn own_dict(self) -> Option<Self> {
        // SAFETY: it reads any object, and lends what it finds.
        unsafe { Self::new(sf_own_dict(self.raw())) }.filter(|dict| dict.is_any_dict())
    }

    /// What its `__dict__` has or would have.
    pub fn stored(self) -> impl Iterator<Item = (Self, Self)> {
        let dict = if self.is_class() { self.class_dict() } else { self.own_dict() };
        let inline = (0..).map_while(move |nth| {
            let (mut name, mut value) = (ptr::null_mut(), ptr::null_mut());
            // SAFETY: it reads any object, checks the number, and lends what it finds.
            unsafe {
                let is_there = dict.is_none() && sf_inline_attribute(self.raw(), nth, &mut name, &mut value) != 0;
                is_there.then(|| Self::new(name).zip(Self::new(value)))
            }
        });
        dict.into_iter().flat_map(|dict| dict.entries(0)).map(|(_, name, value)| (name, value)).chain(inline.flatten())
    }

    /// One of those.
    pub fn stored_as(self, name: impl Into<Obj<'py>>) -> Option<Self> {
        let name = name.into();
        // SAFETY: both are strings, whose comparison cannot fail.
        let is_equal =
            |key: Obj| key.is_str() && name.is_str() && unsafe { ffi::PyUnicode_Compare(key.raw(), name.raw()) } == 0;
        match if self.is_class() { self.class_dict() } else { self.own_dict() } {
            Some(dict) => dict.entry(name),
            None => {
                let by_identity = self.stored().find(|(key, _)| *key == name);
                by_identity.or_else(|| self.stored().find(|(key, _)| is_equal(*key))).map(|(_, value)| value)
            }
        }
    }

    pub fn member(self, member: Member) -> Option<Self> {
        let is_laid_out =
            self.kind().address() == member.owner || self.kind().bases().any(|it| it.address() == member.owner);
        // SAFETY: an instance of that class has an object or null there.
        let value = is_laid_out.then(|| unsafe { Self::new(*self.raw().byte_offset(member.offset).cast()) })?;
        // SAFETY: `None` is always alive.
        value.or_else(|| member.is_none_if_unset.then(|| unsafe { Self::new(ffi::Py_None()) })?)
    }

    /// The first so many objects that it refers to, as the collector sees an instance of this base class.
    pub fn referents(self, base: Obj, most: usize) -> Vec<Self> {
        unsafe extern "C" fn visit(object: *mut ffi::PyObject, found: *mut c_void) -> c_int {
            // SAFETY: it is what `referents` passed, and the collector visits only live objects.
            let ((found, most), object) = unsafe { (&mut *found.cast::<(Vec<Obj>, usize)>(), Obj::new(object)) };
            found.extend(object);
            (found.len() >= *most).into()
        }
        let mut found = (Vec::new(), most);
        let can_traverse = self.kind().derives_from(base) && !self.is_class();
        if let Some(traverse) = base.as_type().filter(|_| can_traverse).and_then(|it| it.tp_traverse) {
            // SAFETY: it is an instance of that class.
            unsafe { traverse(self.raw(), visit, (&raw mut found).cast()) };
        }
        found.0
    }

    /// Its length as this base class gives it.
    pub fn len_as(self, base: Obj) -> usize {
        // SAFETY: it is an instance of that class.
        let length =
            self.sequence_as(base).and_then(|it| it.sq_length).map_or(0, |length| unsafe { length(self.raw()) });
        length.try_into().inspect_err(|_| drop(PyErr::take(self.py()))).unwrap_or(0)
    }

    pub fn item_as(self, base: Obj, index: usize) -> Option<Bound<'py, PyAny>> {
        let item = self.sequence_as(base)?.sq_item.filter(|_| index < self.len_as(base))?;
        // SAFETY: it is an instance of that class, and the slot gives a new reference or an error.
        unsafe { Bound::from_owned_ptr_or_err(self.py(), item(self.raw(), index as isize)) }.ok()
    }

    fn sequence_as<'a>(self, base: Obj<'a>) -> Option<&'a ffi::PySequenceMethods> {
        // SAFETY: a type keeps its slots.
        base.as_type().filter(|_| self.kind().derives_from(base)).and_then(|it| unsafe { it.tp_as_sequence.as_ref() })
    }

    /// Its `repr` as this base class gives it. Unlike `repr`, it runs no signal's handler.
    pub fn repr_as(self, base: Obj) -> PyResult<String> {
        let Some(repr) = base.as_type().filter(|_| self.kind().derives_from(base)).and_then(|it| it.tp_repr) else {
            return Ok(String::new());
        };
        // SAFETY: it is an instance of that class, and the slot gives a new reference or an error.
        let text = unsafe { Bound::from_owned_ptr_or_err(self.py(), repr(self.raw())) }?;
        Ok(Obj::from(&text).string().unwrap_or_default())
    }
}
