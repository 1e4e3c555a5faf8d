"""The debugger lives beside the program's own trace and profile functions, and beside coverage.py."""

import json

import pytest

from support.past import writers
from support.program import SESSION, line_of

TRACERS = {
    "no tracer": "sys.settrace(None)",
    "another tracer": "sys.settrace(lambda *event: None)",
    "a profiler": "sys.setprofile(lambda *event: None)",
    "both": "sys.setprofile(lambda *event: None); sys.settrace(lambda *event: None)",
    # Before 3.12, the ends of these two calls have no event.
    "by a partial": "__import__('functools').partial(sys.settrace, None)()",
    "from C": "ctypes.pythonapi.PyEval_SetTrace(None, None)",
    "for threads": "threading.settrace(lambda *event: None)",
}


@pytest.mark.parametrize("how", TRACERS)
def test_a_recording_and_its_breakpoints_outlast_the_programs_own_tracer(program, how):
    source = f"""
        import ctypes, sys, threading
        def work():
            global x
            {TRACERS[how]}
            x = 2  # thread
        x = 1  # first
        {TRACERS[how]}
        worker = threading.Thread(target=work)
        worker.start(); worker.join()
        x = 3  # third
    """
    program.launch(source, "--record-libraries=none")
    program.break_at("thread", "third")
    assert [program.start(), program.resume()] == ["thread", "third"]
    program.run_on()
    assert writers(program.session, "main.x") == ["first", "thread", "third"]


@pytest.mark.parametrize("flags", [[], ["--record"]])
def test_the_programs_tracer_and_profiler_hear_what_they_would_alone(program, flags):
    source = """
        import sys
        def f(items):
            items.append(1)
            yield len(items)
        def hear(frame, event, argument):
            heard.append((event, frame.f_code.co_name, frame.f_lineno))
            return hear
        heard = [sys.gettrace(), sys.getprofile()]
        for install, read in (sys.settrace, sys.gettrace), (sys.setprofile, sys.getprofile):
            install(hear)
            list(f([]))
            assert read() is hear
            install(None)
        print(heard)
    """
    program.spawn(program.write(source))
    plain = program.finish()
    program.launch(source, *flags)
    program.debugger.configure()
    assert program.finish() == plain


def test_the_module_profile_works(program):
    source = """
        import profile
        profiler = profile.Profile()
        print(profiler.runcall(sorted, [2, 1]))
    """
    program.launch(source, "--record-libraries=none")
    program.debugger.configure()
    assert program.finish().stdout == "[1, 2]\n"


@pytest.mark.parametrize("core", ["ctrace", "pytrace"])
def test_coverage_measures_a_program_that_is_stopped_and_recorded(program, core):
    source = """
        def work(n):
            if n:
                return n + 1  # stop
            return 0  # never
        total = work(1)  # wrote
    """
    command = "-m", "coverage", "run", program.write(source)
    program.spawn("-m", "stillframe", "--session", SESSION, "--wait", "--record", *command, COVERAGE_CORE=core)
    program.attach()
    program.break_at("stop")
    assert (program.start(), program.variables()) == ("stop", {"n": "1"})
    program.run_on()
    assert writers(program.session, "main.total") == ["wrote"]
    program.spawn("-m", "coverage", "json", "--quiet", "-o", "-")
    report = json.loads(program.finish().stdout)
    assert report["files"]["main.py"]["missing_lines"] == [line_of(program.file, "never")]


@pytest.mark.parametrize("call", ["down()", "copy.deepcopy(deep)"])
def test_a_recursion_error_ends_neither_the_recording_nor_its_breakpoints(program, call):
    source = f"""
        import copy, sys
        def down():
            down()
        deep = []
        for _ in range(100): deep = [deep]
        sys.setrecursionlimit(80)
        x = 1  # first
        try:
            {call}
        except RecursionError:
            x = 2  # caught
    """
    assert program.run_to(source, "caught", record=True) == "caught"
    program.run_on()
    assert writers(program.session, "main.x") == ["first", "caught"]
