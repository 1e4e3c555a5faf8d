"""Getting in: `breakpoint()`, the program's own calls, a process id, and a recording as a file."""

import json
import re
import subprocess
import sys

import pytest

from stillframe.v1.control_pb2 import STOP_REASON_BREAKPOINT
from stillframe.v1.debugger_pb2 import PHASE_ENDED
from stillframe.v1.place_pb2 import Place
from support.daemon import ROOT
from support.past import moments, timeline, writers
from support.program import SESSION


@pytest.mark.parametrize("options", [[], ["--record"]])
def test_breakpoint_stops_in_the_attached_debugger(program, options):
    program.launch("def f(n):\n    breakpoint()  # here\n    print(n)  # next\nf(3)", *options)
    assert (program.start(), program.stop.reason, program.variables()) == ("here", STOP_REASON_BREAKPOINT, {"n": "3"})
    assert program.next() == "next"
    assert program.run_on() == "3\n"


def test_breakpoint_is_pythons_own_with_no_debugger_or_when_it_is_switched_off(program):
    program.spawn("-m", "stillframe", program.write("breakpoint()\nprint('on')"))
    assert "(Pdb) on" in program.finish("continue\n").stdout
    program.spawn("-m", "stillframe", "--session", SESSION, "--wait", program.file, PYTHONBREAKPOINT="0")
    program.attach()
    program.debugger.configure()
    assert program.debugger.wait().phase == PHASE_ENDED


def test_a_program_starts_the_debugger_and_reports_its_own_end(program):
    source = f"""
        import stillframe
        def work(n):
            stillframe.debug({SESSION!r}, wait=True)
            return n // 0  # work
        work(4)  # call
    """
    program.spawn(program.write(source))
    program.attach()
    program.break_at("work")
    assert (program.start(uncaught=True), [it.path for it in program.frames]) == ("work", ["main.work", "main"])
    assert (program.resume(), program.stop.exception.type_name) == ("work", "ZeroDivisionError")
    program.debugger.resume()
    assert (program.debugger.wait().exit_code, program.finish().code) == (1, 1)


STRETCHES = """
    import stillframe
    class Box: pass
    def main():
        box = Box()
        box.n = 0  # before
        for name in "one", "two":
            with stillframe.record(name):
                box.n += 1  # inside
                seen = box.n  # seen
            box.n += 10  # between
        stillframe.record("rest")
        box.n = -1  # rest
        raise SystemExit(5)
    main()
"""


def test_each_stretch_is_a_session_with_only_its_own_lines(program):
    program.spawn(program.write(STRETCHES))
    ending = program.finish()
    assert (ending.code, ending.stderr) == (5, "")
    for name, value in ("one", "1"), ("two", "12"):
        past = moments(program.client.session(name))
        assert past["seen"].watch("box.n") == value
        assert not past.keys() & {"before", "between", "rest"}
    assert program.client.attach("rest").status.exit_code == 5
    assert timeline(program.client.session("rest"))[-1].watch("box.n") == "-1"
    assert program.cli("history", "box.n", "--from", "main.main", "--session", "two", "--json").code == 0


def test_a_stretch_of_a_program_that_is_debugged_is_recorded_and_kept(program):
    program.run_to(STRETCHES, "seen", "between")
    assert writers(program.session, Place(frame=program.top.id, expression="box.n")) == ["first sight", "inside"]
    assert (program.resume(), program.debugger.status.runtime.records) == ("between", False)
    assert moments(program.client.session("one"))["seen"].watch("box.n") == "1"
    program.debugger.detach()
    assert program.finish().code == 5
    assert program.client.attach("rest").status.exit_code == 5


def test_an_exception_that_ends_a_stretch_is_its_last_state(program):
    source = """
        import stillframe
        def fail(n):
            raise KeyError(n)  # raises
        try:
            with stillframe.record("stretch"):
                fail(7)
        except KeyError:
            print("caught")
    """
    program.spawn(program.write(source))
    assert program.finish().stdout == "caught\n"
    last = timeline(program.client.session("stretch"))[-1]
    assert (last.marker, last.variables(), program.client.attach("stretch").status.exit_cause) == (
        "raises",
        {"n": 7},
        "KeyError: 7",
    )


def test_a_running_process_is_entered_by_its_id(program):
    source = """
        import sys
        print("ready", flush=True)
        total = 0
        while total >= 0:
            total += 1  # counts
    """
    program.spawn(program.write(source))
    assert program.read_line() == "ready"
    command = [sys.executable, "-m", "stillframe", "--session", SESSION, "--pid", str(program.process.pid)]
    entered = subprocess.run(command, env=program.daemon.env, capture_output=True, text=True)
    if sys.version_info < (3, 14):
        assert entered.returncode == 1 and "needs Python 3.14" in entered.stderr
        return
    assert (entered.returncode, entered.stderr) == (0, "")
    program.attach()
    program.break_at("counts")
    assert (program.start(), len(program.frames)) == ("counts", 1)
    program.debugger.assign("total", "-5", program.top.id)
    assert program.run_on() == ""


def opened(program, file):
    return program.client.import_session(file.read_bytes(), file.stem)


ENDINGS = {
    "well": ("pass", 0),
    "by an exception": ("1 // 0", 1),
    "at once": ("import os; os._exit(9)", 9),
    "killed": ("print(); import os, signal, sys; sys.stdin.readline(); os.kill(os.getpid(), signal.SIGKILL)", -9),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_recording_goes_to_a_file_with_no_daemon(program, tmp_path, ending):
    text, code = ENDINGS[ending]
    script = program.write(f"import time\ntotal = 6 * 7\nprint(total)  # shown\ntime.sleep({0.5 * (code < 0)})\n{text}")
    program.spawn(
        "-m",
        "stillframe",
        "--record",
        "--out",
        "run.stillframe",
        script,
        STILLFRAME_HOME=str(tmp_path / "none"),
        TMPDIR=str(tmp_path),
    )
    finished = program.finish("\n")
    assert (finished.code, finished.stdout.strip(), "stillframe" in finished.stderr) == (code, "42", False)
    assert moments(opened(program, tmp_path / "run.stillframe"))["shown"].watch("total") == "42"
    assert sorted(it.name for it in tmp_path.iterdir()) == ["main.py", "run.stillframe"]


def test_children_and_stretches_get_files_too(program, tmp_path):
    source = """
        import os, pathlib, stillframe
        with stillframe.record(out=pathlib.Path("run.stillframe")):
            if (child := os.fork()) == 0:
                name = "child"
                os._exit(0)  # child
            os.wait()
        print(child, os.path.exists("run.stillframe"))
    """
    program.spawn(program.write(source), STILLFRAME_HOME=str(tmp_path / "none"))
    ending = program.finish()
    child, is_written = ending.stdout.split()
    file = tmp_path / f"run-{child}.stillframe"
    assert (is_written, ending.stderr) == ("True", f"stillframe: the recording of a child process is in {file}\n")
    assert moments(opened(program, file))["child"].watch("name") == "'child'"


def test_a_stretch_that_lasts_until_a_debugged_program_ends_gets_its_file(program, tmp_path):
    script = program.write("import stillframe\nstillframe.record('rest', out='rest.stillframe')\ntotal = 42")
    program.spawn("-m", "stillframe", script)
    file = tmp_path.resolve() / "rest.stillframe"
    assert program.finish().stderr == f"\nstillframe: the program ended in rest, which is recorded in {file}\n"
    assert program.cli("close", "--session", "rest").code == program.cli("import", str(file)).code == 0
    assert program.cli("get", "main.total", "--session", "rest").stdout == "42"


def test_a_daemon_that_runs_keeps_the_session_too(program, tmp_path):
    program.record("total = 1", "--out", "run.stillframe")
    assert json.loads(program.cli("import", str(tmp_path / "run.stillframe"), "--session", "copy", "--json").stdout)[
        "ended"
    ]


@pytest.mark.parametrize(
    ("file", "variables", "why"),
    [
        ("absent/run", {}, "cannot write absent/run"),
        (".", {}, "not an ordinary file"),
        ("run", {"STILLFRAME_BIN": "absent"}, "needs the `stillframe` command"),
    ],
)
def test_a_recording_that_could_not_be_written_does_not_begin(program, file, variables, why):
    program.spawn("-m", "stillframe", "--out", file, program.write("print('ran')"), **variables)
    ending = program.finish()
    assert (ending.code, ending.stdout) == (2, "") and why in ending.stderr


def test_the_example_in_the_manual(program):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-programs.md").read_text(), re.DOTALL)
    program.spawn(program.write(example))
    ending = program.finish()
    assert (ending.code, ending.stderr) == (0, "")
    assert program.cli("get", "total", "--session", "checkout").stdout == "7"
