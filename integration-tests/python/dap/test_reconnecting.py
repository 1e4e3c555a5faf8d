"""A daemon that restarts under an editor."""

import signal
import time

import pytest

from dap.editor import values
from dap.workbench import TRACED, tell
from support.dap import Refused

COUNT = """
    def count():
        first = [1]
        second = 2  # here
        third = 3
        input()
        return third

    count()
"""


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_the_stop_its_references_and_the_breakpoints_outlast_a_restart(patient, ending, record):
    editor = patient.stop_at(COUNT, record=record)
    first = editor.locals()["first"]
    editor.set_breakpoints(patient.script, patient.script.line("return"))
    patient.daemon.process.send_signal(ending)
    patient.daemon.process.wait()
    patient.start_daemon_again()
    editor.wait_output("Attached again")

    assert values(editor.expand(first)) == {"[0]": "1"}
    editor.step("next")
    assert (editor.line, editor.value("second")) == (patient.script.line("third ="), "2")
    tell(patient.program)
    assert editor.step("continue")["reason"] == "breakpoint"
    assert editor.finish() == 0


def test_a_step_that_is_asked_for_while_the_daemon_is_away_is_made_once_it_is_back(patient):
    editor = patient.stop_at(COUNT)
    patient.daemon.kill()
    step = editor.send("next", threadId=editor.thread)
    patient.start_daemon_again()
    editor.wait_response(step)

    assert (editor.wait_stop()["reason"], editor.line) == ("step", patient.script.line("third ="))


def test_an_editor_keeps_its_place_in_the_past(patient):
    editor = patient.stop_at(COUNT, record=True)
    editor.step("stepBack")
    patient.daemon.kill()
    patient.start_daemon_again()

    for text in ("second =", "third ="):
        editor.step("next")
        assert editor.line == patient.script.line(text)


def test_a_data_breakpoint_outlasts_a_restart(patient):
    editor = patient.stop_at("def f(n):\n    pass  # here\n    n += 1\n    return n\nf(1)", record=True)
    editor.watch_data((editor.scopes()["Locals"], "n"))
    patient.daemon.kill()
    patient.start_daemon_again()

    assert (editor.step("continue")["reason"], editor.value("n")) == ("data breakpoint", "2")


def test_a_program_that_was_killed_with_its_daemon_is_stepped_back_through_after_a_restart(patient):
    patient.stop_at(COUNT, "third =", record=True).request("disconnect", suspendDebuggee=True)
    patient.program.kill()
    patient.daemon.kill()
    patient.start_daemon_again()
    editor = patient.attach()

    assert "last known state" in editor.start()["description"]
    assert values(editor.locals()) == {"first": "[1]", "second": "2"}
    editor.step("stepBack")
    assert (editor.line, values(editor.locals())) == (patient.script.line("second ="), {"first": "[1]"})


def test_a_running_program_stops_at_its_breakpoint_after_a_restart(patient):
    editor = patient.stop_at(COUNT)
    editor.set_breakpoints(patient.script, patient.script.line("return"))
    editor.request("continue", threadId=editor.thread)
    patient.daemon.kill()
    patient.start_daemon_again()
    editor.wait_output("Attached again")
    editor.wait_event("breakpoint", lambda it: it["breakpoint"]["verified"] and it["breakpoint"]["line"] > 5)
    tell(patient.program)

    assert editor.wait_stop()["reason"] == "breakpoint"


def test_a_runtime_that_does_not_come_back_has_ended(patient, monkeypatch):
    from support import daemon

    editor = patient.stop_at(COUNT, record=True)
    patient.daemon.kill()
    patient.program.kill()
    step = editor.send("next", threadId=editor.thread)
    usual = daemon.environment
    monkeypatch.setattr(daemon, "environment", lambda home: usual(home) | {"STILLFRAME_GRACE_MS": "50"})
    patient.start_daemon_again()

    with pytest.raises(Refused, match="has moved on"):
        editor.wait_response(step)
    assert "last known state" in editor.wait_stop()["description"]


def test_a_daemon_that_comes_back_without_the_session_ends_debugging_and_the_program_runs_on(bench):
    editor = bench.stop_at(COUNT)
    bench.daemon.restart("--in-memory")
    editor.wait_event("terminated")
    tell(bench.program)

    assert "Lost the session" in editor.output("important")
    assert bench.program.wait(60) == 0


def test_an_editor_can_leave_while_the_daemon_is_away(patient):
    editor = patient.stop_at(COUNT)
    patient.daemon.kill()
    step = editor.send("next", threadId=editor.thread)
    editor.request("disconnect")

    with pytest.raises(Refused, match="cancelled"):
        editor.wait_response(step)


def test_six_seconds_without_a_daemon_do_not_end_debugging(bench):
    editor = bench.stop_at(COUNT)
    bench.daemon.kill()
    editor.wait_output("Lost the daemon")
    time.sleep(6)
    bench.start_daemon_again()
    editor.wait_output("Attached again")

    editor.step("next")
    assert editor.value("second") == "2"


def test_a_request_fails_while_the_daemon_is_frozen_and_the_stop_is_kept_for_the_grace_period(patient):
    editor = patient.stop_at(COUNT)
    patient.daemon.freeze()
    with pytest.raises(Refused, match="frozen"):
        editor.value("first * 2")
    patient.daemon.process.send_signal(signal.SIGCONT)

    editor.step("next")
    assert editor.value("second") == "2"


def test_a_launched_program_can_be_ended_while_the_daemon_is_away(patient):
    script, editor = patient.write(COUNT), patient.editor()
    editor.request("launch", command=[*TRACED, str(script)])
    editor.set_breakpoints(script, script.line("# here"))
    editor.start()
    patient.daemon.kill()
    editor.wait_output("Lost the daemon")
    editor.request("terminate")
    editor.wait_event("terminated")


def test_a_later_stop_in_the_same_place_is_announced_after_a_long_outage(impatient):
    text = "import time\nfor count in range(9999):\n    print(count, flush=True)  # here\n    time.sleep(0.05)"
    editor = impatient.stop_at(text)
    impatient.daemon.kill()
    assert impatient.program.stdout.readline() == "0\n"
    impatient.daemon.restart("--grace-ms", "50000")

    assert editor.wait_stop()["reason"] == "breakpoint"
    assert editor.value("count") != "0"
