"""The debugger's own threads, as Python ends."""

import subprocess
import sysconfig

import pytest

from stillframe.v1.debugger_pb2 import PHASE_STOPPED
from support.program import SESSION, Ending, shown

CONNECT = f"import stillframe.runtime; debugger = stillframe.runtime.connect({SESSION!r})"

# Python allocates a state for a thread that comes to take the GIL. This delays one there, as a busy machine might, and
# keeps the process until it has gone on.
HINDRANCE = r"""
    #include <Python.h>

    static PyMemAllocatorEx usual;
    static _Atomic int is_held;

    static void hold_newcomer(void) {
        if (PyGILState_GetThisThreadState() || is_held) return;
        is_held = 1;
        usleep(300000);
    }

    static void *slow_malloc(void *context, size_t size) {
        hold_newcomer();
        return usual.malloc(context, size);
    }

    static void *slow_calloc(void *context, size_t count, size_t size) {
        hold_newcomer();
        return usual.calloc(context, count, size);
    }

    static void linger(void) { usleep(600000); }

    static void give_way(void) {
        PyThreadState *own = PyEval_SaveThread();
        usleep(1000);
        PyEval_RestoreThread(own);
    }

    static int has_company(void) {
        return PyThreadState_Next(PyInterpreterState_ThreadHead(PyInterpreterState_Get())) != NULL;
    }

    void await_newcomer(void) {
        PyMem_GetAllocator(PYMEM_DOMAIN_RAW, &usual);
        PyMemAllocatorEx slow = {usual.ctx, slow_malloc, slow_calloc, usual.realloc, usual.free};
        PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &slow);
        atexit(linger);
        // A thread that came earlier would do the newcomer's work too.
        while (has_company()) give_way();
        puts("waiting");
        fflush(stdout);
        while (!is_held) give_way();
    }
"""


@pytest.mark.parametrize(
    "start", [CONNECT, f"import stillframe; stillframe.debug({SESSION!r})"], ids=["helper", "python"]
)
def test_python_ends_well_as_a_debugger_arms_something(program, start):
    headers, library = sysconfig.get_path("include"), program.folder / "hindrance.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-I", headers, "-o", library, program.write(HINDRANCE, "h.c")], check=True
    )
    program.spawn(program.write(f"{start}\nimport ctypes; ctypes.PyDLL('./hindrance.so').await_newcomer()"))
    assert program.read_line() == "waiting"
    program.attach()
    assert program.finish() == Ending(0, "", "")


def test_python_ends_only_after_an_evaluation_beside_a_blocked_program(program):
    source = f"""
        import atexit, sys, threading, time
        import stillframe.runtime
        asked, ending = threading.Event(), threading.Event()
        def evaluate(expression, variables):
            asked.set()
            ending.wait()
            time.sleep(0.1)
            return 42
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        sys.slow = Slow()
        atexit.register(ending.set)
        debugger = stillframe.runtime.connect({SESSION!r}, evaluate=evaluate)
        print("waiting", flush=True)
        asked.wait()
    """
    program.spawn(program.write(source))
    assert program.read_line() == "waiting"
    program.attach()
    program.debugger.pause()
    assert program.debugger.wait().phase == PHASE_STOPPED
    assert shown(program.debugger.evaluate("answer")) == "42"
    assert program.run_on() == ""


def test_an_exit_handler_from_before_the_session_can_be_paused(program):
    source = f"""
        import atexit, sys
        atexit.register(lambda: print("ending", flush=True) or sys.stdin.readline())
        {CONNECT}
    """
    program.spawn(program.write(source))
    assert program.read_line() == "ending"
    program.attach()
    program.debugger.pause()
    assert program.debugger.wait().phase == PHASE_STOPPED
    assert program.run_on() == ""
