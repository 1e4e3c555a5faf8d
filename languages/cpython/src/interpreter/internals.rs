//! The functions of `internals.c`.

use std::ffi::{c_char, c_int, c_ulong, c_void};

use pyo3::ffi::{Py_ssize_t, PyObject, PyThreadState, PyTypeObject};

/// `_PyInterpreterFrame`, or before 3.11 a frame object.
#[repr(C)]
pub struct RawFrame([u8; 0]);

type AuditHook = unsafe extern "C" fn(*const c_char, *mut PyObject, *mut c_void) -> c_int;

unsafe extern "C" {
    pub fn PySys_AddAuditHook(hook: AuditHook, data: *mut c_void) -> c_int;

    pub fn sf_is_main_interpreter() -> c_int;
    pub fn sf_running_loop(thread: *mut PyThreadState) -> *mut PyObject;
    pub fn sf_thread() -> *mut PyThreadState;
    pub fn sf_newest_thread() -> *mut PyThreadState;
    pub fn sf_thread_id(thread: *mut PyThreadState) -> u64;
    pub fn sf_thread_ident(thread: *mut PyThreadState) -> c_ulong;
    pub fn sf_top(thread: *mut PyThreadState) -> *mut RawFrame;
    pub fn sf_caller(frame: *mut RawFrame) -> *mut RawFrame;
    pub fn sf_frame_of(object: *mut PyObject) -> *mut RawFrame;
    pub fn sf_code(frame: *mut RawFrame) -> *mut PyObject;
    pub fn sf_globals(frame: *mut RawFrame) -> *mut PyObject;
    pub fn sf_locals(frame: *mut RawFrame) -> *mut PyObject;
    pub fn sf_offset(frame: *mut RawFrame) -> c_int;
    pub fn sf_slots(frame: *mut RawFrame, variables: &mut c_int) -> *mut usize;
    pub fn sf_stack_depth(frame: *mut RawFrame) -> c_int;
    pub fn sf_generator(frame: *mut RawFrame) -> *mut PyObject;
    pub fn sf_swap_top(thread: *mut PyThreadState, frame: *mut RawFrame) -> *mut RawFrame;
    pub fn sf_lend_depth(thread: *mut PyThreadState, calls: c_int) -> c_int;
    pub fn sf_swap_main_thread(expected: c_ulong, ident: c_ulong) -> c_int;

    pub fn sf_own_dict(object: *mut PyObject) -> *mut PyObject;
    pub fn sf_inline_attribute(
        object: *mut PyObject,
        nth: c_int,
        name: &mut *mut PyObject,
        value: &mut *mut PyObject,
    ) -> c_int;
    pub fn sf_member_offset(descriptor: *mut PyObject, is_none_if_unset: &mut c_int) -> Py_ssize_t;
    pub fn sf_arguments_offset() -> Py_ssize_t;
    pub fn sf_type_lookup(kind: *mut PyTypeObject, name: *mut PyObject) -> *mut PyObject;
    pub fn sf_is_interned(text: *mut PyObject) -> c_int;
    pub fn sf_characters(text: *mut PyObject, length: &mut Py_ssize_t, width: &mut c_int) -> *const c_void;
    pub fn sf_set_member(set: *mut PyObject, place: &mut Py_ssize_t) -> *mut PyObject;
    pub fn sf_block(object: *mut PyObject) -> usize;
    pub fn sf_stack_effect(opcode: c_int, argument: c_int, jumps: c_int) -> c_int;

    pub fn sf_hear_deaths(listener: extern "C" fn(usize));
    pub fn sf_frees_plainly(kind: *mut PyTypeObject) -> c_int;

    pub fn sf_request_extra(release: unsafe extern "C" fn(*mut c_void)) -> Py_ssize_t;
    pub fn sf_set_extra(code: *mut PyObject, index: Py_ssize_t, extra: *mut c_void) -> c_int;
    pub fn sf_extra(code: *mut PyObject, index: Py_ssize_t) -> *mut c_void;
}
