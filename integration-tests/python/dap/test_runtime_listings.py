"""A live stop of a recorder that lists its own values."""

import pytest

from dap.editor import values
from dap.recorder import Recorder, number, ref, stopped, text
from dap.workbench import SESSION
from stillframe.v1 import frame_pb2, variable_pb2
from stillframe.v1.value_pb2 import OBJECT_KIND_ENVIRONMENT, OBJECT_KIND_LIST, OBJECT_KIND_SKETCH
from support.dap import Refused

ITEMS = 2_500


def row(name, value, **step):
    return {"name": name, "value": value, "step": step or {"member": name}}


def words(id, type_name, text, **length):
    return {"object": {"id": id, "type_name": type_name, "text": text, **length}}


@pytest.fixture
def it(bench):
    """It has recorded `user` and `items`. It shows those, a sketch and a closure."""
    it = Recorder(bench, lists=True, evaluates=True)
    frame, user, items = it.call(it.main, 1), it.new(of=it.idle), it.new(OBJECT_KIND_LIST)
    it.store(user, "hidden", text("inside"))
    it.store(frame, "user", ref(user))
    it.splice(items, 0, 0, ITEMS, *map(number, range(ITEMS)))
    it.store(frame, "items", ref(items))
    it.run(frame, 2)
    it.store(user, "role", text("admin"))
    it.run(frame, 3, 4)
    it.flush()
    it.frame, it.user = frame, words(user, "User", f"User({'x' * 300})")
    it.sketch = it.make("create_object", kind=OBJECT_KIND_SKETCH, shown={"type_name": "User", "text": "unseen"})
    it.closure = it.make("create_object", kind=OBJECT_KIND_ENVIRONMENT, symbol={"id": it.main})
    it.store(it.closure, "shared", ref(user))
    it.flush(fleeting=True)
    it.rows = {
        frame: [
            row("user", it.user),
            row("items", words(items, "list", "[0, 1, …]", length=ITEMS)),
            row("view", {"object": {"id": it.sketch}}),
        ],
        user: [row("role", {"text": "admin"}), {"name": "len()", "value": {"int64": 1}}],
        it.sketch: [row("part", {"int64": 1})],
        it.closure: [row("shared", it.user)],
    }

    def answer(callback):
        asked = callback.list
        if callback.HasField("evaluate"):
            return {"value": it.user}
        if asked.place.object == items:
            # It gives fewer than it is asked for.
            page = range(ITEMS)[asked.start :][: min(asked.count, 700) * (asked.only != variable_pb2.PART_GROUP_NAMED)]
            rows = [row(f"[{index}]", {"int64": index}, index={"indices": [index]}) for index in page]
            return {"listing": {"variables": rows, "indexed": ITEMS}}
        rows = it.rows.get(asked.place.frame or asked.place.object)
        return {"listing": {"variables": rows, "named": len(rows)}} if rows else {"error": "it is not known here"}

    it.answer = answer
    return it


def test_the_present_is_the_runtimes_and_the_past_is_the_recordings(bench, it):
    editor = stopped(bench, it)
    assert values(editor.expand(editor.locals()["user"])) == {"role": "'admin'", "len()": "1"}
    assert (editor.locals()["items"]["value"], editor.value("user")) == ("[0, 1, …]", it.user["object"]["text"])
    with pytest.raises(Refused, match="it is not known here"):
        editor.expand(editor.scopes()["Module"])

    it.callbacks.clear()
    editor.step("stepBack")
    assert values(editor.expand(editor.locals()["user"])) == {"hidden": "'inside'", "role": "'admin'"}
    assert not it.callbacks


def test_an_object_with_a_text_is_shown_as_a_sketch_with_that_text_is(bench, it):
    shown = {"type_name": "User", "text": it.user["object"]["text"]}
    twin = it.make("create_object", kind=OBJECT_KIND_SKETCH, shown=shown)
    it.rows[it.frame] = [row("user", it.user), row("twin", {"object": {"id": twin}})]
    stopped(bench, it)
    request = variable_pb2.ListVariablesRequest(session=SESSION, place={"frame": it.frame})
    user, sketch = (variable.value for variable in bench.call("Symbol", "ListVariables", request).variables)

    sketch.object.id = it.user["object"]["id"]
    assert user == sketch


def test_a_long_list_is_paged_by_the_runtime(bench, it):
    editor = stopped(bench, it)
    page = editor.expand(editor.locals()["items"], filter="indexed", start=1_000, count=1_500)

    assert values(page) == {f"[{index}]": str(index) for index in range(1_000, ITEMS)}
    assert [callback.list.start for callback in it.callbacks[1:]] == [1_000, 1_700, 2_400]


def test_a_stop_brings_its_frames_context_and_first_variables(bench, it):
    locals = {"variables": it.rows[it.frame], "named": 3}
    context = {"frame": it.frame, "environment": it.closure, "receiver": it.user, "locals": locals}
    editor = stopped(bench, it, contexts=[context])
    assert (list(editor.locals()), it.callbacks) == (["user", "items", "view"], [])
    assert [list(editor.expand(editor.scopes()[name])) for name in ("Closure", "self")] == [
        ["shared"],
        ["role", "len()"],
    ]

    def environment(**at):
        request = frame_pb2.ListFramesRequest(session=SESSION, **at)
        listed = bench.call("Frame", "ListFrames", request)
        return listed.frames[0].environment, listed.revision

    live, revision = environment()
    assert (live, environment(at={"revision": revision})[0]) == (it.closure, 0)
    editor.request("continue", threadId=editor.thread)
    assert environment()[0] == 0


def test_a_data_breakpoint_is_offered_only_where_it_works(bench, it):
    editor = stopped(bench, it, contexts=[{"frame": it.frame, "environment": it.closure}])
    variables = editor.locals()

    def from_watch(expression):
        return editor.request("dataBreakpointInfo", name=expression, frameId=editor.frame["id"])

    refused = [
        editor.data_info(editor.scopes()["Locals"], "view"),
        editor.data_info(editor.scopes()["Closure"], "shared"),
        editor.data_info(variables["view"], "part"),
        editor.data_info(variables["user"], "len()"),
        *map(from_watch, ["user.role + 's'", "len(items)", "user.absent", "view.part"]),
    ]
    assert [info["dataId"] for info in refused] == [None] * 8

    offered = [editor.data_info(variables["user"], "role"), from_watch("user.role"), from_watch("items[2000]")]
    assert [breakpoint["verified"] for breakpoint in editor.watch_data(*offered)] == [True] * 3
    assert (len(editor.step("reverseContinue")["hitBreakpointIds"]), editor.line) == (2, 2)


def test_the_read_only_token_has_the_runtime_list_nothing(bench, it):
    stopped(bench, it, contexts=[{"frame": it.frame, "environment": it.closure, "receiver": it.user}])
    token = (bench.daemon.home / "read-token").read_text().strip()
    place = variable_pb2.ListVariablesRequest(session=SESSION, place={"frame": it.frame})
    listed = bench.call("Symbol", "ListVariables", place, token)
    (frame,) = bench.call("Frame", "ListFrames", frame_pb2.ListFramesRequest(session=SESSION), token).frames

    assert ([variable.name for variable in listed.variables], it.callbacks) == (["user", "items"], [])
    assert (frame.environment, frame.HasField("receiver")) == (0, False)
