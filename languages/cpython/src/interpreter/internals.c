// What CPython keeps private, read through its own headers. Every function needs the GIL.

#define Py_BUILD_CORE_MODULE 1
#define NDEBUG 1
#include <Python.h>

#define SINCE(minor) (PY_MINOR_VERSION >= (minor))

#include <frameobject.h>
#include <internal/pycore_ceval.h>
#include <internal/pycore_runtime.h>
#if SINCE(11)
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_object.h>
#endif
#if SINCE(14)
#include <internal/pycore_interpframe.h>
#include <internal/pycore_tstate.h>
#endif
#if !SINCE(12)
#include <internal/pycore_interp.h>
#include <structmember.h>
#endif

// ---- Threads and frames

#if SINCE(11)
typedef _PyInterpreterFrame Frame;
#else
typedef PyFrameObject Frame;
#endif

static Frame **top_of(PyThreadState *thread) {
#if SINCE(13)
    return &thread->current_frame;
#elif SINCE(11)
    return &thread->cframe->current_frame;
#else
    return &thread->frame;
#endif
}

static Frame *begun(Frame *frame) {
#if SINCE(11)
    while (frame && _PyFrame_IsIncomplete(frame)) frame = frame->previous;
#endif
    return frame;
}

PyThreadState *sf_thread(void) {
#if SINCE(13)
    return PyThreadState_GetUnchecked();
#else
    return _PyThreadState_UncheckedGet();
#endif
}

// A thread makes its state before it has the GIL. Python 3.11 lists that state first, and then fills it in.
PyThreadState *sf_newest_thread(void) {
    PyThreadState *thread = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
#if PY_MINOR_VERSION == 11
    volatile PyThreadState *changing = thread;
    while (thread && !(changing->_initialized && changing->cframe)) {
    }
#endif
    return thread;
}

int sf_is_main_interpreter(void) {
    PyThreadState *thread = sf_thread();
    return thread && thread->interp == PyInterpreterState_Main();
}

// Before 3.14, asyncio keeps that to itself.
PyObject *sf_running_loop(PyThreadState *thread) {
#if SINCE(14)
    return ((_PyThreadStateImpl *)thread)->asyncio_running_loop;
#else
    return NULL;
#endif
}

uint64_t sf_thread_id(PyThreadState *thread) { return thread->id; }
unsigned long sf_thread_ident(PyThreadState *thread) { return thread->thread_id; }
Frame *sf_top(PyThreadState *thread) { return begun(*top_of(thread)); }

Frame *sf_caller(Frame *frame) {
#if SINCE(11)
    return begun(frame->previous);
#else
    return frame->f_back;
#endif
}

Frame *sf_frame_of(PyFrameObject *object) {
#if SINCE(11)
    return object->f_frame;
#else
    return object;
#endif
}

PyCodeObject *sf_code(Frame *frame) {
#if SINCE(13)
    return _PyFrame_GetCode(frame);
#else
    return frame->f_code;
#endif
}

PyObject *sf_globals(Frame *frame) { return frame->f_globals; }
PyObject *sf_locals(Frame *frame) { return frame->f_locals; }

// In code units.
int sf_offset(Frame *frame) {
#if SINCE(11)
    return _PyInterpreterFrame_LASTI(frame);
#else
    return frame->f_lasti;
#endif
}

// The variables, and after them the value stack. A frame that has been cleared has none.
uintptr_t *sf_slots(Frame *frame, int *variables) {
#if SINCE(14)
    *variables = sf_code(frame)->co_nlocalsplus;
    if (frame->stackpointer && frame->stackpointer < frame->localsplus + *variables) *variables = 0;
    return (uintptr_t *)frame->localsplus;
#elif SINCE(11)
    *variables = sf_code(frame)->co_nlocalsplus;
    if (frame->stacktop >= 0 && frame->stacktop < *variables) *variables = 0;
    return (uintptr_t *)frame->localsplus;
#else
    *variables = frame->f_valuestack - frame->f_localsplus;
    return (uintptr_t *)frame->f_localsplus;
#endif
}

// How many values are on the stack of a frame that is in an instruction's event. 3.12 and 3.13 do not say.
int sf_stack_depth(Frame *frame) {
#if SINCE(14)
    return frame->stackpointer - frame->localsplus - sf_code(frame)->co_nlocalsplus;
#elif SINCE(12)
    return -1;
#elif SINCE(11)
    return frame->stacktop - sf_code(frame)->co_nlocalsplus;
#else
    return frame->f_stackdepth;
#endif
}

PyObject *sf_generator(Frame *frame) {
#if SINCE(11)
    return frame->owner == FRAME_OWNED_BY_GENERATOR ? (PyObject *)((char *)frame - offsetof(PyGenObject, gi_iframe)) : NULL;
#else
    return frame->f_gen;
#endif
}

// Makes the thread's stack begin here, or end as it did before. Returns what to give back.
Frame *sf_swap_top(PyThreadState *thread, Frame *frame) {
    Frame *before = *top_of(thread);
#if SINCE(15)
    frame = frame ? frame : thread->base_frame;
#endif
    *top_of(thread) = frame;
    return before;
}

// Lets the thread go so many calls deeper, and returns how deep it counted as.
int sf_lend_depth(PyThreadState *thread, int calls) {
#if SINCE(12)
    thread->py_recursion_remaining += calls;
    return thread->py_recursion_limit - thread->py_recursion_remaining + calls;
#elif SINCE(11)
    thread->recursion_remaining += calls;
    return thread->recursion_limit - thread->recursion_remaining + calls;
#else
    thread->recursion_depth -= calls;
    return thread->recursion_depth + calls;
#endif
}

// Changes which thread handles signals, if it is the one that is expected. Python has given up looking for one that
// came while no thread could handle it, and is told of it again.
int sf_swap_main_thread(unsigned long expected, unsigned long ident) {
    if (_PyRuntime.main_thread != expected) return 0;
    _PyRuntime.main_thread = ident;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#if SINCE(13)
    if (_Py_atomic_load_int_relaxed(&_PyRuntime.signals.is_tripped))
        _Py_set_eval_breaker_bit(_PyRuntime.main_tstate, _PY_SIGNALS_PENDING_BIT);
#else
    if (_Py_atomic_load_relaxed(&_PyRuntime.ceval.signals_pending)) _PyEval_SignalReceived(PyInterpreterState_Main());
#endif
    return 1;
}

// ---- Tracing, before 3.12

#if !SINCE(12)
typedef struct {
    Py_tracefunc trace, profile;
} Hooks;

Hooks sf_hooks(PyThreadState *thread) { return (Hooks){thread->c_tracefunc, thread->c_profilefunc}; }

void sf_set_hooks(PyThreadState *thread, Hooks hooks) {
    thread->c_tracefunc = hooks.trace;
    thread->c_profilefunc = hooks.profile;
    int is_on = !thread->tracing && (hooks.trace || hooks.profile);
    thread->cframe->use_tracing = is_on ? (SINCE(11) ? 255 : 1) : 0;
}

// As a thread that waits for the GIL does. The one that has it then waits, after its next call, until another has taken it.
void sf_ask_for_gil(PyThreadState *thread) {
    _Py_atomic_store_relaxed(&thread->interp->ceval.gil_drop_request, 1);
    _Py_atomic_store_relaxed(&thread->interp->ceval.eval_breaker, 1);
}

// Nothing announces a thread that C has started. These run on it, with the GIL, just before its first frame does.
static void (*on_thread)(void);

#if SINCE(11)
static PyObjectArenaAllocator arenas;

static void *allocate_frames(void *context, size_t size) {
    if (sf_is_main_interpreter() && !sf_thread()->datastack_chunk) on_thread();
    return arenas.alloc(context, size);
}
#else
static PyObject *evaluate(PyThreadState *thread, PyFrameObject *frame, int throws) {
    if (!thread->frame) on_thread();
    return _PyEval_EvalFrameDefault(thread, frame, throws);
}
#endif

void sf_hear_threads(void (*listener)(void)) {
    on_thread = listener;
#if SINCE(11)
    PyObject_GetArenaAllocator(&arenas);
    PyObjectArenaAllocator hooked = arenas;
    hooked.alloc = allocate_frames;
    PyObject_SetArenaAllocator(&hooked);
#else
    PyInterpreterState *interpreter = PyInterpreterState_Get();
    if (interpreter->eval_frame == _PyEval_EvalFrameDefault) interpreter->eval_frame = evaluate;
#endif
}

char *sf_traces_opcodes(PyFrameObject *frame) { return &frame->f_trace_opcodes; }
int sf_traced_line(PyFrameObject *frame) { return PyFrame_GetLineNumber(frame); }

int sf_is_starting(PyFrameObject *frame) {
#if SINCE(11)
    return sf_offset(frame->f_frame) <= sf_code(frame->f_frame)->_co_firsttraceable;
#else
    return frame->f_lasti < 0;
#endif
}

int sf_is_suspending(PyFrameObject *frame) {
#if SINCE(11)
    PyObject *generator = sf_generator(frame->f_frame);
    return generator && ((PyGenObject *)generator)->gi_frame_state == FRAME_SUSPENDED;
#else
    return frame->f_state == FRAME_SUSPENDED;
#endif
}
#endif

// ---- Objects

// The `__dict__` of an object, if it has been made.
PyObject *sf_own_dict(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
#if SINCE(11)
    if (type->tp_flags & Py_TPFLAGS_MANAGED_DICT) {
#if SINCE(13)
        return (PyObject *)_PyObject_GetManagedDict(object);
#elif SINCE(12)
        PyDictOrValues either = *_PyObject_DictOrValuesPointer(object);
        return _PyDictOrValues_IsValues(either) ? NULL : either.dict;
#else
        return *_PyObject_ManagedDictPointer(object);
#endif
    }
#endif
    PyObject **place = type->tp_dictoffset ? _PyObject_GetDictPtr(object) : NULL;
    return place ? *place : NULL;
}

// The nth attribute of an object that has no `__dict__` yet. Asking for that would make one.
int sf_inline_attribute(PyObject *object, int nth, PyObject **name, PyObject **value) {
#if SINCE(11)
    PyTypeObject *type = Py_TYPE(object);
#if SINCE(13)
    if (!(type->tp_flags & Py_TPFLAGS_INLINE_VALUES)) return 0;
    PyDictValues *values = _PyObject_InlineValues(object);
    if (!values->valid || nth >= values->size) return 0;
    int index = get_insertion_order_array(values)[nth];
#else
    if (!(type->tp_flags & Py_TPFLAGS_MANAGED_DICT)) return 0;
#if SINCE(12)
    PyDictOrValues either = *_PyObject_DictOrValuesPointer(object);
    PyDictValues *values = _PyDictOrValues_IsValues(either) ? _PyDictOrValues_GetValues(either) : NULL;
#else
    PyDictValues *values = *_PyObject_ValuesPointer(object);
#endif
    if (!values || nth >= ((uint8_t *)values)[-2]) return 0;
    int index = ((uint8_t *)values)[-3 - nth];
#endif
    PyDictKeysObject *keys = ((PyHeapTypeObject *)type)->ht_cached_keys;
    if (!keys) return 0;
    *name = DK_UNICODE_ENTRIES(keys)[index].me_key;
    *value = values->values[index];
    return 1;
#else
    return 0;
#endif
}

// Where a member descriptor keeps an object, or zero if it keeps something else.
Py_ssize_t sf_member_offset(PyObject *descriptor, int *is_none_if_unset) {
    PyMemberDef *member = ((PyMemberDescrObject *)descriptor)->d_member;
#if SINCE(12)
    *is_none_if_unset = member->type == _Py_T_OBJECT;
    return *is_none_if_unset || member->type == Py_T_OBJECT_EX ? member->offset : 0;
#else
    *is_none_if_unset = member->type == T_OBJECT;
    return *is_none_if_unset || member->type == T_OBJECT_EX ? member->offset : 0;
#endif
}

Py_ssize_t sf_arguments_offset(void) { return offsetof(PyBaseExceptionObject, args); }
PyObject *sf_type_lookup(PyTypeObject *type, PyObject *name) { return _PyType_Lookup(type, name); }
int sf_is_interned(PyObject *text) { return PyUnicode_CHECK_INTERNED(text); }

// The width is zero for ASCII.
const void *sf_characters(PyObject *text, Py_ssize_t *length, int *width) {
#if !SINCE(12)
    if (PyUnicode_READY(text) < 0) PyErr_Clear();
#endif
    *length = PyUnicode_GET_LENGTH(text);
    *width = PyUnicode_IS_ASCII(text) ? 0 : PyUnicode_KIND(text);
    return PyUnicode_DATA(text);
}

// The member of a set at or after a place in its table. With a negative place, the one that `pop` would give.
PyObject *sf_set_member(PyObject *object, Py_ssize_t *place) {
    PySetObject *set = (PySetObject *)object;
    int wraps = *place < 0 && set->used > 0;
    for (Py_ssize_t at = wraps ? set->finger : *place; wraps || (at >= 0 && at <= set->mask); at++) {
        setentry *entry = &set->table[at & set->mask];
        if (entry->key && entry->hash != -1) return *place = at + 1, entry->key;
    }
    return NULL;
}

// What the allocator gave for an object, which begins before it.
uintptr_t sf_block(PyObject *object) {
    unsigned long flags = Py_TYPE(object)->tp_flags;
    size_t words = flags & Py_TPFLAGS_HAVE_GC ? 2 : 0;
#if SINCE(12)
    words += flags & Py_TPFLAGS_PREHEADER ? 2 : 0;
#elif SINCE(11)
    words += flags & Py_TPFLAGS_MANAGED_DICT ? 2 : 0;
#endif
    return (uintptr_t)object - words * sizeof(void *);
}

int sf_stack_effect(int opcode, int argument, int jumps) {
    return PyCompile_OpcodeStackEffectWithJump(opcode, argument, jumps);
}

// ---- Deaths

static void (*on_death)(uintptr_t);
static PyMemAllocatorEx allocator;
static PyInterpreterState *watched;

// Another interpreter may have its own GIL.
static void died(uintptr_t address) {
    PyThreadState *thread = sf_thread();
    if (!thread || thread->interp == watched) on_death(address);
}

static void free_block(void *context, void *block) {
    died((uintptr_t)block);
    allocator.free(context, block);
}

static void *resize_block(void *context, void *block, size_t size) {
    died((uintptr_t)block);
    return allocator.realloc(context, block, size);
}

// These types keep their dead for reuse, so the allocator does not hear. Their own guard against deep nesting
// works only for the function that the type has.
#define HEAR_DEATHS(name, ALSO)                    \
    static destructor name##_destructor;           \
    static void destroy_##name(PyObject *object) { \
        died(sf_block(object));                    \
        ALSO;                                      \
        PyObject_GC_UnTrack(object);               \
        Py_TRASHCAN_BEGIN(object, destroy_##name)  \
        name##_destructor(object);                 \
        Py_TRASHCAN_END                            \
    }

HEAR_DEATHS(list, )
HEAR_DEATHS(tuple, )
HEAR_DEATHS(dict, died((uintptr_t)object))

void sf_hear_deaths(void (*listener)(uintptr_t)) {
    on_death = listener;
    watched = PyInterpreterState_Get();
    PyMem_GetAllocator(PYMEM_DOMAIN_OBJ, &allocator);
    PyMemAllocatorEx hooked = allocator;
    hooked.free = free_block;
    hooked.realloc = resize_block;
    PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &hooked);
    list_destructor = PyList_Type.tp_dealloc, PyList_Type.tp_dealloc = destroy_list;
    tuple_destructor = PyTuple_Type.tp_dealloc, PyTuple_Type.tp_dealloc = destroy_tuple;
    dict_destructor = PyDict_Type.tp_dealloc, PyDict_Type.tp_dealloc = destroy_dict;
}

int sf_frees_plainly(PyTypeObject *type) { return type->tp_free == PyObject_Free || type->tp_free == PyObject_GC_Del; }

// ---- What a code object carries for us

#if SINCE(12)
#define REQUEST_EXTRA PyUnstable_Eval_RequestCodeExtraIndex
#define GET_EXTRA PyUnstable_Code_GetExtra
#define SET_EXTRA PyUnstable_Code_SetExtra
#else
#define REQUEST_EXTRA _PyEval_RequestCodeExtraIndex
#define GET_EXTRA _PyCode_GetExtra
#define SET_EXTRA _PyCode_SetExtra
#endif

Py_ssize_t sf_request_extra(freefunc release) { return REQUEST_EXTRA(release); }
int sf_set_extra(PyObject *code, Py_ssize_t index, void *extra) { return SET_EXTRA(code, index, extra); }

void *sf_extra(PyObject *code, Py_ssize_t index) {
    void *extra = NULL;
    GET_EXTRA(code, index, &extra);
    return extra;
}
