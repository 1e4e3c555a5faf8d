"""Hit counts, log messages, exceptions and conditions, going through the past."""

import pytest

from stillframe.v1.control_pb2 import MOTION_CONTINUE, STOP_REASON_HISTORY_BEGINS
from support.program import SESSION

LOOP = """
    def risky(i):
        if i % 4 == 3:
            raise ValueError(f"bad {i}")  # raises

    for i in range(10):
        word = "w" + str(i)
        blob = bytearray([i] * 5000)
        try:
            risky(i)  # calls
        except ValueError:
            pass
    print("done")  # here
"""


@pytest.fixture
def editor(bench):
    return bench.stop_at(LOOP, record=True)


def arm(bench, editor, **trigger):
    (breakpoint,) = editor.set_breakpoints(bench.script, {"line": bench.script.line("# calls"), **trigger})
    return breakpoint


def passes(editor, command, reason="breakpoint"):
    """The value of `i` at each stop, until there is another reason to stop."""
    seen = []
    while editor.step(command)["reason"] == reason:
        seen.append(int(editor.value("i")))
    return seen


@pytest.mark.parametrize(
    ("trigger", "stops"),
    [
        ({"hitCondition": "3"}, [2]),
        ({"hitCondition": "% 4"}, [3, 7]),
        ({"hitCondition": ">= 9"}, [8, 9]),
        ({"hitCondition": "< 3", "condition": "i > 4"}, [5, 6]),
        ({"condition": "i & 1 and i // 2 in (1, 3)"}, [3, 7]),
    ],
)
def test_a_trigger_stops_at_the_same_passes_both_ways(bench, editor, trigger, stops):
    arm(bench, editor, **trigger)
    assert passes(editor, "reverseContinue") == stops[::-1]
    for stop in stops:
        editor.step("continue")
        assert int(editor.value("i")) == stop


def test_a_log_message_prints_as_it_is_passed(bench, editor):
    arm(bench, editor, logMessage="at {word} {[i, None]}", condition="i % 4 == 0")
    assert passes(editor, "reverseContinue") == []
    logged = [line for line in editor.output("console").splitlines() if line.startswith("at ")]
    assert logged == ["at w8 [8, None]", "at w4 [4, None]", "at w0 [0, None]"]


def test_an_exception_breakpoint_stops_both_ways(bench, editor):
    editor.request("setExceptionBreakpoints", filters=["raised"])
    assert passes(editor, "reverseContinue", "exception") == [7, 3]
    stopped = editor.step("continue")
    assert (stopped["reason"], stopped["text"], editor.line) == (
        "exception",
        "ValueError",
        bench.script.line("# raises"),
    )
    assert editor.request("exceptionInfo", threadId=stopped["threadId"])["description"] == "bad 3"


def test_a_condition_that_cannot_be_checked_stops_and_says_so_on_its_breakpoint(bench, editor):
    arm(bench, editor, condition="blob[0] == 5")
    stopped = editor.step("reverseContinue")
    assert (stopped["reason"], editor.value("i")) == ("breakpoint", "9")
    assert "`bytearray` needs the running program" in stopped["description"]
    changed = editor.wait_event("breakpoint", lambda it: "past" in it["breakpoint"].get("message", ""))
    assert "`bytearray` needs the running program" in changed["breakpoint"]["message"]


def test_a_condition_that_the_dialect_cannot_read_says_so_when_it_is_set(bench, editor):
    assert "cannot be checked in the past" in arm(bench, editor, condition="(yield)")["message"]


def test_a_search_back_from_the_end_finds_the_exception_that_ended_the_program(program):
    program.spawn("-m", "stillframe", "--session", SESSION, "--record", program.write("x = 1\nraise KeyError(x)"))
    assert program.finish().code == 1
    program.attach()
    program.debugger.configure(uncaught=True)
    found = program.session.seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
    assert (found.stop.exception.type_name, found.stop.exception.uncaught) == ("KeyError", True)
    again = program.session.at(found.position).seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
    assert again.stop.reason == STOP_REASON_HISTORY_BEGINS
