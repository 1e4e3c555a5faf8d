//! Reading numbers, bytes and strings.

use std::slice;

use pyo3::ffi;

use super::Obj;
use crate::interpreter::internals::*;

impl<'py> Obj<'py> {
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

    /// A string that has no other characters, with no copy.
    #[inline]
    pub fn ascii(self) -> Option<&'py str> {
        let (mut length, mut width) = (0, 0);
        // SAFETY: it is a string, which has that many bytes if its width is zero. ASCII is UTF-8.
        unsafe {
            let data = self
                .has_flag(ffi::Py_TPFLAGS_UNICODE_SUBCLASS)
                .then(|| sf_characters(self.raw(), &mut length, &mut width))?;
            (width == 0).then(|| str::from_utf8_unchecked(slice::from_raw_parts(data.cast(), length as usize)))
        }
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

    /// A string's hash, which is quicker to find than any value's.
    #[inline]
    pub fn text_hash(self) -> Option<usize> {
        // SAFETY: it is a string, whose hash cannot fail, and is -1 until it has been computed.
        self.is_str().then(|| unsafe {
            match (*self.raw().cast::<ffi::PyASCIIObject>()).hash {
                -1 => ffi::PyObject_Hash(self.raw()) as usize,
                known => known as usize,
            }
        })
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
}
