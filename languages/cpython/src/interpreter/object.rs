//! Reading objects without running their code, and without counting references.

use std::{
    ffi::{c_int, c_void},
    iter,
    marker::PhantomData,
    ptr::{self, NonNull},
    slice,
};

use pyo3::{ffi, prelude::*};

use super::internals::*;

/// An object that something else keeps alive. It is good until Python code runs or a reference is dropped, so
/// [own](Self::own) it before either.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Obj<'py>(NonNull<ffi::PyObject>, PhantomData<Python<'py>>);

/// A reference that is let go of at once when it is dropped. PyO3's own would wait, outside its own calls.
pub struct Owned(NonNull<ffi::PyObject>);

/// Where the instances of a class keep an attribute.
#[derive(Clone, Copy)]
pub struct Member {
    /// The address of that class.
    owner: usize,
    offset: isize,
    is_none_if_unset: bool,
}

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

    /// An exact integer that fits.
    #[inline]
    pub fn int(self) -> Option<i64> {
        let mut overflow = 0;
        // SAFETY: for an integer, it runs no code and raises nothing.
        let value = self.is_int().then(|| unsafe { ffi::PyLong_AsLongLongAndOverflow(self.raw(), &mut overflow) });
        value.filter(|_| overflow == 0)
    }

    #[inline]
    pub fn float(self) -> Option<f64> {
        // SAFETY: it is a float.
        self.is_float().then(|| unsafe { ffi::PyFloat_AS_DOUBLE(self.raw()) })
    }

    #[inline]
    pub fn truth(self) -> Option<bool> {
        // SAFETY: it only names a static.
        self.is_bool().then(|| self.raw() == unsafe { ffi::Py_True() })
    }

    pub fn bytes(self) -> Option<&'py [u8]> {
        // SAFETY: bytes never change, and have that many.
        self.is_bytes()
            .then(|| unsafe { slice::from_raw_parts(ffi::PyBytes_AS_STRING(self.raw()).cast(), self.size()) })
    }

    /// How many characters a string has.
    #[inline]
    pub fn characters(self) -> Option<usize> {
        self.has_flag(ffi::Py_TPFLAGS_UNICODE_SUBCLASS).then(|| {
            let (mut length, mut width) = (0, 0);
            // SAFETY: it is a string.
            unsafe { sf_characters(self.raw(), &mut length, &mut width) };
            length as usize
        })
    }

    /// The start of a string. It is an error, with escapes, if it has lone surrogates.
    pub fn text(self, most: usize) -> Option<Result<String, String>> {
        fn decode<T: Copy + Into<u32>>(points: &[T]) -> Result<String, String> {
            let spell = |&it: &T| char::from_u32(it.into()).map_or_else(|| format!("\\u{:04x}", it.into()), Into::into);
            let whole = points.iter().map(|&point| char::from_u32(point.into())).collect::<Option<String>>();
            whole.ok_or_else(|| points.iter().map(spell).collect())
        }
        let (count, mut length, mut width) = (self.characters()?.min(most), 0, 0);
        // SAFETY: a string has that many characters of that width, and ASCII is UTF-8.
        Some(unsafe {
            let data = sf_characters(self.raw(), &mut length, &mut width);
            match width {
                0 => Ok(str::from_utf8_unchecked(slice::from_raw_parts(data.cast(), count)).to_owned()),
                1 => decode::<u8>(slice::from_raw_parts(data.cast(), count)),
                2 => decode::<u16>(slice::from_raw_parts(data.cast(), count)),
                _ => decode::<u32>(slice::from_raw_parts(data.cast(), count)),
            }
        })
    }

    /// A string of fewer than so many characters, none of them a lone surrogate.
    #[inline]
    pub fn short_text(self, limit: usize) -> Option<String> {
        self.text(self.characters().filter(|&it| it < limit)?)?.ok()
    }

    /// A whole string, with escapes for any lone surrogates.
    pub fn string(self) -> Option<String> {
        self.text(usize::MAX).map(|(Ok(text) | Err(text))| text)
    }

    pub fn is_interned(self) -> bool {
        // SAFETY: it is a string.
        self.is_str() && unsafe { sf_is_interned(self.raw()) } != 0
    }

    /// Its hash, if finding that runs no Python and does not recurse far.
    pub fn plain_hash(self) -> Option<u64> {
        fn is_plain(object: Obj, depth: u8) -> bool {
            let slot = |kind: *const ffi::PyTypeObject| {
                // SAFETY: both types are alive.
                unsafe { (*object.raw_type()).tp_hash.map(|it| it as usize) == (*kind).tp_hash.map(|it| it as usize) }
            };
            let parts_are_plain = || object.array().iter().flatten().all(|&part| is_plain(part, depth + 1));
            object.is_scalar()
                || slot(&raw const ffi::PyBaseObject_Type)
                || (slot(&raw const ffi::PyTuple_Type) && depth < 4 && parts_are_plain())
        }
        // SAFETY: such a hash cannot fail.
        is_plain(self, 0).then(|| unsafe { ffi::PyObject_Hash(self.raw()) } as u64)
    }

    #[inline]
    fn size(self) -> usize {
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

/// These are for a class. For anything else they find nothing.
impl<'py> Obj<'py> {
    fn as_type(self) -> Option<&'py ffi::PyTypeObject> {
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
            return Bound::from_owned_ptr_or_opt(self.py(), ffi::PyType_GetDict(self.raw().cast()))
                .as_ref()
                .map(Self::from);
            #[cfg(not(Py_3_12))]
            Self::new((*self.raw().cast::<ffi::PyTypeObject>()).tp_dict)
        }
    }

    /// An attribute of it or of a class that it inherits from, as it is stored.
    pub fn inherited(self, name: impl Into<Obj<'py>>) -> Option<Self> {
        let name = name.into();
        // SAFETY: it is a type, and the look-up of a string raises nothing and lends what it finds.
        (self.is_class() && name.is_str())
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
