"""Opening a recording at what went wrong."""

import subprocess

import pytest

from dap.editor import values
from dap.workbench import TRACED
from support.dap import Refused

TESTS = """
    def test_fails():
        total = 1 + 1
        assert total == 3  # asserts
    def test_passes():
        pass
"""


def test_attach_takes_a_file_and_leaves_no_session(bench):
    script = bench.write("total = 1\ntotal += 1\ntotal // 0")
    subprocess.run(
        [*TRACED, "--out", "run.stillframe", script.path],
        cwd=bench.folder,
        env=bench.daemon.env | {"STILLFRAME_BIN": str(bench.binary)},
        capture_output=True,
    )
    bench.cli("close")
    editor = bench.editor()
    editor.request("attach", file="run.stillframe")
    assert "ZeroDivisionError" in editor.start()["description"]
    editor.step("stepBack")
    assert (editor.line, editor.value("total")) == (2, "1")
    editor.request("disconnect")
    assert bench.cli("sessions", "--json") == "[]"


@pytest.mark.parametrize(("file", "why"), [("absent", "cannot read absent"), ("app.py", "does not start as an export")])
def test_a_file_that_is_no_recording_is_refused(bench, file, why):
    bench.write("pass")
    with pytest.raises(Refused, match=why):
        bench.editor().request("attach", file=file)


def test_a_recording_of_pytest_opens_at_the_failing_assertion(bench):
    script = bench.write(TESTS, "test_sum.py")
    command = [*TRACED, "--session", "app", "--record-libraries", "none", "-m", "pytest"]
    subprocess.run(command, cwd=bench.folder, env=bench.daemon.env, capture_output=True)
    editor = bench.attach()
    assert editor.start()["text"] == "AssertionError"
    assert (editor.line, values(editor.locals())["total"]) == (script.line("# asserts"), "2")


def test_just_my_code_holds_for_exceptions_and_steps_back(bench):
    script = bench.write("import json\ndef hook(text):\n    return int(text) // 0\njson.loads('1', parse_int=hook)")
    bench.run(script, record=True)
    editor = bench.attach({"justMyCode": True})
    editor.request("setExceptionBreakpoints", filters=["raised", "userUnhandled"])
    assert (editor.start()["text"], editor.line) == ("ZeroDivisionError", 3)
    editor.request("setExceptionBreakpoints", filters=[])
    editor.step("stepBack")
    assert (editor.frame["source"]["name"], editor.line) == ("app.py", 4)


def test_a_data_frame_expands_to_its_columns_and_their_values(bench):
    editor = bench.stop_at("import pandas\ntable = pandas.DataFrame({'a': [1, 2, 3]}, index=[*'xyz'])\npass  # here")
    parts = editor.expand(editor.evaluate("table"))
    assert (list(parts), parts["shape"]["value"]) == (["shape", "dtypes", "index", "['a']"], "(3, 1)")
    cells = editor.expand(parts["['a']"], filter="indexed", start=1, count=2)
    assert values(cells) == {"['y']": "2", "['z']": "3"}
    assert editor.value(cells["['z']"]["evaluateName"]).endswith("(3)")
