"""Suspended frames, changes of class and changes that are found late, as a recorder sends them."""

import json

import pytest

from dap.editor import values
from dap.recorder import Id, Recorder, Rejected, number, ref, stopped
from dap.workbench import SESSION
from stillframe.v1 import frame_pb2, history_pb2, object_pb2, variable_pb2
from stillframe.v1.control_pb2 import STOP_REASON_DATA_BREAKPOINT
from stillframe.v1.value_pb2 import OBJECT_KIND_LIST, OBJECT_KIND_MAP


@pytest.fixture
def it(bench):
    return Recorder(bench)


@pytest.fixture
def coroutine(it):
    """It writes `got` on line 11 and waits on line 12. Another stack resumes it, and it gets `sent` and goes on."""
    loop = it.call(it.main, 1)
    coroutine = it.call(it.work, 11)
    it.store(coroutine, "got", number(10))
    it.run(coroutine, 12)
    it.suspend(coroutine)
    it.run(loop, 2, 3)
    it.flush()
    it.other = it.make("create_stack", name="other")
    it.call(it.main, 4, it.other)
    it.resume(coroutine, it.other)
    it.store(coroutine, "sent", number(7))
    it.run(coroutine, 13)
    return coroutine


def written_lines(bench, place):
    writes = bench.call("History", "ListWrites", history_pb2.ListWritesRequest(session=SESSION, place=place)).writes
    return [write.location.line for write in writes]


def parts(bench, at=None, **place):
    request = variable_pb2.ListVariablesRequest(session=SESSION, place=place, at=at)
    return bench.call("Symbol", "ListVariables", request)


def test_steps_stay_in_a_frame_across_its_suspension(bench, it, coroutine):
    editor = stopped(bench, it, stack=it.other)
    assert [frame["line"] for frame in editor.frames()] == [13, 4]

    editor.step("stepBack")
    assert ([frame["line"] for frame in editor.frames()], values(editor.locals())) == ([12, 1], {"got": "10"})
    editor.step("next")
    assert [frame["line"] for frame in editor.frames()] == [13, 4]


@pytest.mark.parametrize(("name", "line"), [("got", 11), ("sent", 12)])
def test_the_writer_of_a_local_is_its_own_frames_line(bench, it, coroutine, name, line):
    editor = stopped(bench, it, stack=it.other)
    editor.watch_data((editor.scopes()["Locals"], name))

    assert (editor.step("reverseContinue")["reason"], editor.line) == ("data breakpoint", line)
    assert written_lines(bench, {"frame": coroutine, "expression": name}) == [line]


def test_a_suspended_frame_is_written_and_read_until_it_is_discarded(bench, it, coroutine):
    it.suspend(coroutine)
    it.store(coroutine, "got", number(11))
    it.flush()
    before = parts(bench, frame=coroutine)
    it.discard(coroutine)
    it.flush()
    it.end()
    bench.daemon.kill()
    bench.start_daemon_again()

    then = parts(bench, {"revision": before.revision}, frame=coroutine)
    assert [(it.name, it.value.int64) for it in then.variables] == [("got", 11), ("sent", 7)]
    with pytest.raises(Exception, match="no live frame"):
        bench.call("Frame", "GetFrame", frame_pb2.GetFrameRequest(session=SESSION, frame=coroutine))


def test_resuming_the_top_frame_says_which_stack_writes(bench, it):
    first = it.call(it.main, 1)
    it.call(it.work, 11, it.make("create_stack", name="other"))
    it.resume(first, it.MAIN)
    it.store(it.module, "x", number(1))
    it.flush()

    assert written_lines(bench, {"expression": "app.x"}) == [1]


@pytest.mark.parametrize(
    ("misuse", "complaint"),
    [
        (lambda it, below, top: it.suspend(below), "not the top"),
        (lambda it, below, top: it.resume(below, it.MAIN), "on a stack already"),
        (lambda it, below, top: it.discard(top), "pop it instead"),
        (lambda it, below, top: (it.suspend(top), it.run(top, 12)), "not on a stack"),
        (lambda it, below, top: (it.late(1), it.late(1)), "an operation must follow"),
        (lambda it, below, top: it.recast(it.new(of=it.idle), it.main), "class"),
        (lambda it, below, top: it.store(top, "x", ref(Id(top + 1))), "no live object"),
    ],
)
def test_misuse_is_rejected(it, misuse, complaint):
    misuse(it, it.call(it.main, 1), it.call(it.work, 11))
    with pytest.raises(Rejected, match=complaint):
        it.flush()


def test_an_object_changes_its_class_and_keeps_its_items(bench, it):
    frame, job = it.call(it.main, 1), it.new(OBJECT_KIND_LIST, it.idle)
    it.splice(job, 0, 0, 1, number(5))
    it.store(job, "old", number(1))
    it.store(frame, "job", ref(job))
    it.run(frame, 2)
    it.recast(job, it.running)
    it.store(job, "new", number(2))
    it.run(frame, 3)
    editor = stopped(bench, it)

    def job_now():
        return editor.locals()["job"]["type"], values(editor.expand(editor.locals()["job"]))

    def instances(of):
        request = object_pb2.ListObjectsRequest(session=SESSION, symbol={"id": of})
        return [object.id for object in bench.call("Heap", "ListObjects", request).objects]

    assert (job_now(), instances(it.idle), instances(it.running)) == (("Running", {"new": "2", "[0]": "5"}), [], [job])
    editor.step("stepBack")
    assert job_now() == ("Idle", {"old": "1", "[0]": "5"})


def test_a_destroyed_object_can_still_be_a_key_or_a_value(bench, it):
    frame, cache, early = it.call(it.main, 1), it.new(OBJECT_KIND_MAP), it.new(of=it.idle)
    it.store_entry(cache, ref(early), number(1))
    it.destroy(early)
    it.flush()
    it.destroy(late := it.new(of=it.idle))
    it.delete_entry(cache, ref(early))
    it.store_entry(cache, ref(late), ref(early))
    it.store(frame, "last", ref(late))
    it.flush()

    ((entry,), (last,)) = parts(bench, object=cache).variables, parts(bench, frame=frame).variables
    found = [(value.object.id, value.object.freed) for value in (entry.step.key, entry.value, last.value)]
    assert found == [(late, True), (early, True), (late, True)]


@pytest.fixture
def frame(it):
    """Line 1 has written `x`, and lines 2 to 4 have run since."""
    frame = it.call(it.main, 1)
    it.store(it.module, "x", number(1))
    it.run(frame, 2, 3, 4)
    return frame


def change_late(it, frame):
    it.late(2)
    it.store(it.module, "x", number(2))
    it.run(frame, 5, 6)


def test_a_late_change_is_listed_between_two_statements(bench, it, frame):
    change_late(it, frame)
    it.flush()
    late, plain = json.loads(bench.cli("history", "app.x", "--session", SESSION, "--json"))["writes"]
    since, found = late["since"], late["found"]

    assert (late["line"], since["line"], found["line"], plain["line"], plain["since"]) == (None, 3, 4, 1, None)
    assert [bench.cli("get", "app.x", "--session", SESSION, "--at", end["at"]) for end in (since, found)] == ["1", "2"]
    between = f"changed between {since['at']} ({it.script}:3) and {found['at']} ({it.script}:4)"
    assert between in bench.cli("history", "app.x", "--session", SESSION)


def test_each_stop_for_a_late_change_says_where_it_lies(bench, it, frame):
    editor, between = stopped(bench, it), f"app.x changed between {it.script}:3 and {it.script}:4."
    editor.watch_data((editor.scopes()["Module"], "x"))
    editor.request("continue", threadId=editor.thread)
    change_late(it, frame)
    it.stop(reason=STOP_REASON_DATA_BREAKPOINT, breakpoints=it.flush())
    assert between in editor.wait_stop()["description"]

    def stops(command):
        return between in editor.step(command)["description"], editor.line

    assert [stops("reverseContinue"), stops("reverseContinue")] == [(True, 4), (False, 1)]
    assert [stops("continue"), stops("continue")] == [(False, 2), (True, 5)]
