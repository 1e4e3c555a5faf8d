//! State that the GIL guards.

use pyo3::Python;

/// A string that is made once. Unlike PyO3's macro of this name, it never releases the GIL, so it is safe beside an `Obj`.
macro_rules! intern {
    ($py:expr, $text:literal) => {{
        static TEXT: $crate::interpreter::Gil<std::cell::OnceCell<pyo3::Py<pyo3::types::PyString>>> =
            $crate::interpreter::Gil::new(std::cell::OnceCell::new());
        let py = $py;
        TEXT.get(py).get_or_init(|| pyo3::types::PyString::intern(py, $text).unbind()).bind(py)
    }};
}

/// Lets threads share a value that has no lock of its own. A borrow of a cell in it must not outlast a call that can
/// release the GIL, unless every other borrow is prepared to fail.
pub struct Gil<T>(T);

// SAFETY: the value is reached only with the GIL, which one thread has at a time, and which orders their accesses.
unsafe impl<T> Sync for Gil<T> {}
// SAFETY: as above. Each is leaked, static or owned by a Python object, so it is dropped with the GIL too.
unsafe impl<T> Send for Gil<T> {}

impl<T> Gil<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    #[inline]
    pub fn get(&self, _: Python) -> &T {
        &self.0
    }
}
