//! Reading classes.

use std::{iter, ptr};

use pyo3::ffi;

use super::Obj;
use crate::interpreter::internals::*;

/// Where the instances of a class keep an attribute.
#[derive(Clone, Copy)]
pub struct Member {
    /// The address of that class.
    pub(super) owner: usize,
    pub(super) offset: isize,
    pub(super) is_none_if_unset: bool,
}

/// These are for a class. For anything else they find nothing.
impl<'py> Obj<'py> {
    pub(super) fn as_type(self) -> Option<&'py ffi::PyTypeObject> {
        // SAFETY: it is a type.
        self.is_class().then(|| unsafe { &*self.raw().cast() })
    }

    /// Its name as C has it, which for a class that is written in C begins with its module's.
    pub fn full_name(self) -> &'py str {
        // SAFETY: a type's name is a C string, which lasts until it is renamed.
        self.as_type().and_then(|it| unsafe { std::ffi::CStr::from_ptr(it.tp_name) }.to_str().ok()).unwrap_or_default()
    }

    /// Its `__name__`.
    pub fn name(self) -> &'py str {
        let name = self.full_name();
        if self.is_mutable() { name } else { name.rsplit('.').next().unwrap_or(name) }
    }

    /// Whether its attributes can be assigned to, as those of every class that is written in Python can.
    pub fn is_mutable(self) -> bool {
        let flags = ffi::Py_TPFLAGS_HEAPTYPE | ffi::Py_TPFLAGS_IMMUTABLETYPE;
        // SAFETY: it is a type.
        self.is_class() && unsafe { ffi::PyType_GetFlags(self.raw().cast()) } & flags == ffi::Py_TPFLAGS_HEAPTYPE
    }

    /// Its `__mro__`.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        // SAFETY: it is a tuple, or null while the class is made or cleared.
        let order = self.as_type().and_then(|it| unsafe { Self::new(it.tp_mro) });
        order.into_iter().flat_map(|order| order.array().iter().flatten().copied())
    }

    /// Itself and the classes that its instances are laid out as.
    pub fn bases(self) -> impl Iterator<Item = Self> {
        // SAFETY: a type keeps its base alive.
        iter::successors(Some(self), |kind| kind.as_type().and_then(|it| unsafe { Self::new(it.tp_base.cast()) }))
    }

    pub fn derives_from(self, base: Obj) -> bool {
        self.bases().any(|it| it.address() == base.address())
    }

    pub fn class_dict(self) -> Option<Self> {
        self.as_type()?;
        // SAFETY: it is a type, which keeps its dict alive.
        unsafe {
            #[cfg(Py_3_12)]
            return pyo3::Bound::from_owned_ptr_or_opt(self.py(), ffi::PyType_GetDict(self.raw().cast()))
                .as_ref()
                .map(Self::from);
            #[cfg(not(Py_3_12))]
            Self::new((*self.raw().cast::<ffi::PyTypeObject>()).tp_dict)
        }
    }

    /// An attribute of it or of a class that it inherits from, as it is stored.
    pub fn inherited(self, name: impl Into<Obj<'py>>) -> Option<Self> {
        let name = name.into();
        (self.is_class() && name.is_str())
            // SAFETY: it is a type, and the look-up of a string raises nothing and lends what it finds.
            .then(|| unsafe { Self::new(sf_type_lookup(self.raw().cast(), name.raw())) })?
    }

    pub fn has_dicts(self) -> bool {
        self.as_type().is_some_and(|it| it.tp_dictoffset != 0)
    }

    /// Whether the allocator will hear of its instances' deaths.
    pub fn frees_plainly(self) -> bool {
        // SAFETY: it is a type.
        self.is_class() && unsafe { sf_frees_plainly(self.raw().cast()) } != 0
    }

    pub fn is_descriptor_class(self) -> bool {
        self.as_type().is_some_and(|it| it.tp_descr_get.is_some())
    }

    pub fn is_data_descriptor_class(self) -> bool {
        self.as_type().is_some_and(|it| it.tp_descr_set.is_some())
    }

    /// Where the instances of this class keep what one of its attributes describes, if that is a member that holds objects.
    pub fn member_for(self, descriptor: Obj) -> Option<Member> {
        let is_member = ptr::eq(descriptor.raw_type(), &raw const ffi::PyMemberDescr_Type);
        let mut is_none_if_unset = 0;
        // SAFETY: it is a member descriptor.
        let (owner, offset) = is_member.then(|| unsafe {
            (
                (*descriptor.raw().cast::<ffi::PyDescrObject>()).d_type.addr(),
                sf_member_offset(descriptor.raw(), &mut is_none_if_unset),
            )
        })?;
        (owner == self.address() && offset > 0).then_some(Member {
            owner,
            offset,
            is_none_if_unset: is_none_if_unset != 0,
        })
    }
}

impl Member {
    /// The `args` of an exception.
    pub fn arguments() -> Self {
        // SAFETY: these only read constants.
        unsafe {
            Self { owner: ffi::PyExc_BaseException.addr(), offset: sf_arguments_offset(), is_none_if_unset: false }
        }
    }
}
