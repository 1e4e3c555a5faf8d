"""The adapter's own requests, which ask about a recording and go to the answers."""

import pytest

from dap.editor import values
from dap.workbench import TRACED, tell
from support.dap import Refused
from support.shop import SHOP

THREADS = """
    import threading

    def work(size):
        double = size * 2
        return double

    worker = threading.Thread(target=work, args=[4], name="worker")
    worker.start()
    worker.join()
    print("done")  # here
"""


def ask(editor, question, **arguments):
    return editor.request(f"stillframe/{question}", **arguments)


def move(editor, request, **arguments):
    """Returns the position that the editor is told of."""
    editor.request(request, **arguments)
    return wait_position(editor)


def wait_position(editor):
    editor.wait_stop()
    (position,) = editor.events("stillframe/position")
    editor.wait_event("stillframe/position")
    return position


def stop_at(bench, text, marker):
    bench.script = bench.write(text)
    bench.program = bench.run(bench.script, record=True)
    editor = bench.attach({"reportPosition": True})
    editor.set_breakpoints(bench.script, bench.script.line(marker))
    editor.request("configurationDone")
    assert wait_position(editor) | {"session": None} == {
        "session": None,
        "at": None,
        "past": False,
        "recorded": True,
        "ended": False,
    }
    return editor


def test_a_live_stop_answers_each_question(bench):
    editor = stop_at(bench, SHOP, "price(copy")
    file, line, frame = str(bench.script), bench.script.line, editor.frame["id"]

    assert ask(editor, "failure")["end"] == "running"
    trace = {"file": file, "line": line("total += gross"), "expressions": ["gross"]}
    first = ask(editor, "trace", **trace, limit=1)
    second = ask(editor, "trace", **trace, start=first["next"])
    assert [it["values"] for it in first["hits"] + second["hits"]] == [["105"], ["60"]]
    assert (first["more"], second["more"]) == (True, False)
    (step,) = ask(editor, "steps", frameId=frame, limit=1)["steps"]
    assert (step["line"], step["values"]) == (line("copy = "), [{"name": "copy", "value": "'bo165'", "problem": None}])
    calls = ask(editor, "calls", procedure="price")["calls"]
    assert [it["result"] for it in calls] == ["105", "60"]
    assert [it["level"] for it in ask(editor, "calls", frame=calls[0]["frame"])["calls"]] == [0, 1]
    assert ask(editor, "lines", file=file)["lines"][str(line("total += gross"))] == 2
    assert "".join(it["text"] for it in ask(editor, "output")["output"]) == "book 105\ntoy 60\n"

    variable = {"variablesReference": editor.scopes()["Locals"]["variablesReference"], "name": "copy"}
    origin = ask(editor, "origin", **variable)
    assert [it["name"] for it in origin["steps"]] == ["copy", "wanted"]
    assert origin == ask(editor, "origin", expression="copy", frameId=frame)
    operand = next(it for it in origin["operands"] if it["name"] == "total")
    further = ask(editor, "origin", **{key: operand[key] for key in ("expression", "at", "frame")})
    assert further["steps"][0]["line"] == line("total += gross")
    writes = ask(editor, "history", expression="total", frameId=frame)["writes"]
    assert [it["value"] for it in writes] == ["165", "105", "0"]

    timeline, here = ask(editor, "timeline"), ask(editor, "locate")
    assert (here["time"], here["line"]) == (timeline["end_time"], editor.line)
    assert ask(editor, "locate", time=1, event="output")["text"].startswith("book")
    assert ask(editor, "locate", event="output") == {"at": None}


def test_an_editor_goes_to_an_answer_steps_on_and_returns_to_the_present(bench):
    editor = stop_at(bench, SHOP, "price(copy")
    line = bench.script.line
    oldest = ask(editor, "history", expression="gross", frameId=editor.frame["id"])["writes"][-1]

    for motion, goal in [("next", "total += gross"), ("stepIn", "total += gross"), ("stepBack", "gross = price")]:
        position = move(editor, "stillframe/goto", at=oldest["at"])
        assert (position["at"], position["past"]) == (oldest["at"], True)
        assert (editor.line, editor.value("gross")) == (line("gross = price"), "105")
        assert move(editor, motion, threadId=editor.thread)["past"]
        assert editor.line == line(goal)
    assert move(editor, "stillframe/goto", time=1)["past"]
    assert editor.line == 1

    assert move(editor, "stillframe/present")["at"] is None
    assert (editor.line, editor.value("len(copy.upper())")) == (line("price(copy"), "5")


def test_the_passes_of_a_loop_lead_back_from_the_present_and_forward_to_it(bench):
    editor = stop_at(bench, SHOP, "total += gross")
    move(editor, "continue", threadId=editor.thread)

    def go_to_pass(backwards):
        asked = {"file": str(bench.script), "line": editor.line, "frameId": editor.frame["id"]}
        (hit,) = ask(editor, "trace", **asked, fromHere=True, backwards=backwards)["hits"]
        return move(editor, "stillframe/goto", at=hit["at"])["past"], editor.value("kind")

    assert [go_to_pass(backwards=True), go_to_pass(backwards=False)] == [(True, "'book'"), (False, "'toy'")]


def test_an_answer_in_another_thread_stops_the_editor_in_that_thread(bench):
    editor = stop_at(bench, THREADS, "# here")
    main = editor.thread
    (call,) = ask(editor, "calls", procedure="work")["calls"]

    move(editor, "stillframe/goto", at=call["at"])
    assert {it["id"]: it["name"] for it in editor.request("threads")["threads"]}[editor.thread] == "worker"
    move(editor, "next", threadId=editor.thread)
    assert (editor.frame["name"], values(editor.locals())) == ("work", {"size": "4", "double": "8"})
    move(editor, "stillframe/present")
    assert editor.thread == main


def test_a_file_from_another_machine_is_asked_about_in_the_editors_paths(bench):
    script, file, local = bench.write(SHOP), bench.folder / "shop.stillframe", bench.folder / "local"
    bench.run(script, wait=False, record=True).wait()
    bench.cli("export", file)
    editor = bench.editor()
    mappings = [{"localRoot": str(local), "remoteRoot": str(bench.folder)}]
    editor.request("attach", file=str(file), pathMappings=mappings, reportPosition=True)
    end = wait_position(editor)
    assert (end["past"], end["ended"]) == (False, True)
    assert bench.cli("sessions").splitlines()[1].startswith("shop-")

    failure = ask(editor, "failure")
    assert {it["file"] for it in failure["frames"]} == {str(local / "app.py")}
    (hit,) = ask(editor, "trace", file=str(local / "app.py"), line=script.line("copy = "))["hits"]
    assert move(editor, "stillframe/goto", at=hit["at"]) == end | {"at": hit["at"], "past": True}
    move(editor, "stillframe/goto", at=failure["at"])
    assert (editor.line, editor.value("kind")) == (script.line("return RATES"), "'bo165'")
    assert move(editor, "stillframe/present") == end


@pytest.mark.parametrize(("last", "status"), [("print(total)", 0), ("total // 0", 1)])
def test_a_launch_that_stops_at_its_end_can_be_asked_and_gone_back_in(bench, last, status):
    script = bench.write(f"total = 1\ntotal = 2\n{last}\n")
    editor, _ = bench.launch("internalConsole", [*TRACED, script], record=True, stopAtEnd=True, reportPosition=True)
    editor.request("setExceptionBreakpoints", filters=["uncaught"])
    editor.request("configurationDone")
    position = wait_position(editor)
    if status:
        assert ask(editor, "failure")["exception"]["type"] == "ZeroDivisionError"
        position = move(editor, "continue", threadId=editor.thread)

    assert (position["past"], position["ended"], ask(editor, "failure")["exit_code"]) == (False, True, status)
    move(editor, "stillframe/goto", time=2)
    assert (editor.line, editor.value("total")) == (2, "1")
    assert move(editor, "stillframe/present") == position
    assert editor.finish() == status


def test_what_cannot_be_done_is_refused_with_its_cure(bench):
    editor = stop_at(bench, "first = 1\ninput()\n", "input")
    for arguments, cure in [
        ({}, "give `at` or `time`"),
        ({"at": "soon"}, "REVISION.STEP"),
        ({"at": "999"}, "revision"),
    ]:
        with pytest.raises(Refused, match=cure):
            ask(editor, "goto", **arguments)
    assert not editor.wait_error(editor.send("stillframe/origin"))["showUser"]
    assert editor.value("first") == "1"

    editor.request("continue", threadId=editor.thread)
    with pytest.raises(Refused, match="Pause it first"):
        ask(editor, "goto", time=1)
    assert ask(editor, "lines", file=str(bench.script))["lines"] == {"1": 1, "2": 1}
    tell(bench.program)
    assert editor.wait_exit() == 0


def test_a_program_that_is_not_recorded_says_how_to_record_it(bench):
    editor = bench.stop_at("first = 1  # here")

    for question, arguments in [("goto", {"time": 1}), ("failure", {}), ("calls", {})]:
        with pytest.raises(Refused, match="--record"):
            ask(editor, question, **arguments)
    assert not editor.events("stillframe/position")
