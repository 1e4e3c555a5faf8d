"""Breakpoints in the past of a file that has changed, whatever the runtime gave of its texts."""

import random

import pytest

from dap.recorder import Recorder, number, stopped
from dap.workbench import SESSION
from stillframe.v1.session_pb2 import GetSessionRequest

OLD = "".join(f"say {line}\n" for line in range(1, 41))
NEW = "new\nnew\n" + OLD
# Enough to end a segment, which a search may then pass over.
FILLER = [40] * 20_000


@pytest.fixture
def it(bench):
    return Recorder(bench)


def run_call(it, *lines):
    it.run(frame := it.call(it.work, lines[0]), *lines[1:])
    it.pop(frame)
    it.flush()


def stops_going_back(bench, it, line, most=4, **trigger):
    """The line of each stop, with a question mark where it could not be checked."""
    editor, stops = stopped(bench, it), []
    editor.set_breakpoints(it.script, {"line": line, **trigger})
    while len(stops) < most and (stop := editor.step("reverseContinue"))["reason"] == "breakpoint":
        stops.append(str(editor.frames()[0]["line"]) + "?" * ("cannot be checked" in stop.get("description", "")))
    return " ".join(stops)


@pytest.mark.parametrize("filler", [[], FILLER], ids=["open", "ended"])
@pytest.mark.parametrize("is_removed", [False, True], ids=["replaced", "removed"])
@pytest.mark.parametrize(
    ("old", "new", "trigger", "stops"),
    [
        (OLD, NEW, {}, "7 5"),
        (OLD, NEW, {"hitCondition": "2"}, "7"),
        ("", NEW, {}, "7 7? 6? 5?"),
        (OLD, "", {}, "7 7? 6? 5?"),
        ("", "", {"hitCondition": "1"}, "7? 7? 6? 5?"),
        ("", "", {"logMessage": "passed"}, "7? 6? 5?"),
    ],
    ids=["texts", "counted", "no old text", "no new text", "counted with none", "logged with none"],
)
def test_a_line_is_followed_or_said_to_be_unknown(bench, it, filler, is_removed, old, new, trigger, stops):
    it.define(old)
    run_call(it, *filler, 5, 6, 7)
    if is_removed:
        it.remove()
    it.define(new, lines=42)
    run_call(it, 5, 7, 8, *filler)
    it.call(it.main, 1)
    assert stops_going_back(bench, it, 7, most=len(stops.split()) + ("?" not in stops), **trigger) == stops


def test_with_no_texts_a_file_whose_statements_stay_put_is_followed(bench, it):
    it.define("")
    run_call(it, 5, 6, 7, *FILLER)
    it.remove()
    it.define("")
    it.call(it.main, 1)
    assert stops_going_back(bench, it, 6) == "6"


def test_a_removed_module_of_another_file_is_passed(bench, it):
    it.script = bench.write(OLD, "other.py")
    it.define("")
    run_call(it, 5, 6, 7, *FILLER)
    it.remove()
    it.script = bench.write(OLD)
    it.define(OLD)
    it.call(it.main, 1)
    assert stops_going_back(bench, it, 6) == ""


def test_a_stale_frame_is_followed_though_history_has_lost_the_edit(forgetful):
    it, noise = Recorder(forgetful), random.Random(1)
    it.define(OLD)
    stale = it.call(it.work, 1)
    it.define(NEW, lines=42)
    edit = described(forgetful).revision
    while described(forgetful).oldest_revision <= edit:
        for _ in range(1_000):
            it.store(stale, "n", number(noise.getrandbits(60)))
        it.flush()
    it.run(stale, 5, 7, *FILLER)
    it.flush()
    it.call(it.main, 1)
    assert stops_going_back(forgetful, it, 7) == "5"


def described(bench):
    return bench.call("Session", "GetSession", GetSessionRequest(session=SESSION)).session
