"""What a move through the past passes and finds, and moves that take long."""

import signal

import pytest

from dap.editor import values
from dap.workbench import TRACED
from support.dap import Refused

COUNT = """
    def main():
        total = 0
        for step in range(3):
            total += step
        print(total)  # here
    main()
"""


@pytest.fixture
def editor(bench):
    return bench.stop_at(COUNT, record=True)


@pytest.fixture
def seek(bench, editor):
    """The number of a request that a frozen daemon holds up, from one step into the past."""
    editor.step("stepBack")
    bench.daemon.freeze()
    seek = editor.send("reverseContinue", threadId=editor.thread)
    editor.wait_event("continued")
    return seek


def thaw(bench):
    bench.daemon.process.send_signal(signal.SIGCONT)


def test_log_messages_print_in_the_order_that_they_are_passed(bench, editor):
    editor.set_breakpoints(bench.script, {"line": bench.script.line("total += step"), "logMessage": "at {step}"})
    editor.step("reverseContinue")

    assert editor.output("console").startswith("at 2\nat 1\nat 0\n")


def test_an_exception_stops_a_move_back_and_is_described(bench):
    editor = bench.stop_at("try:\n    int('x')\nexcept ValueError:\n    pass\npass  # here", record=True)
    editor.request("setExceptionBreakpoints", filters=["raised"])
    stopped = editor.step("reverseContinue")
    info = editor.request("exceptionInfo", threadId=editor.thread)

    assert (stopped["reason"], stopped["description"], editor.line) == ("exception", "In the past.", 2)
    assert (info["exceptionId"], "'x'" in info["description"]) == ("ValueError", True)


def test_a_program_that_has_ended_still_offers_what_works_in_its_past(bench):
    bench.run(bench.write("1 / 0"), wait=False, record=True).wait()
    offered = bench.attach().wait_event("capabilities")["capabilities"]

    assert [it["filter"] for it in offered["exceptionBreakpointFilters"]] == ["raised", "uncaught", "userUnhandled"]
    assert all(offered[f"supports{it}"] for it in ("ExceptionInfoRequest", "LogPoints", "HitConditionalBreakpoints"))


def test_the_first_sight_of_a_value_is_not_called_the_beginning_of_history(bench):
    editor = bench.stop_at("import sys\nsize = 1\nwords = sys.argv\nsize = 2\npass  # here", record=True)
    editor.watch_data((editor.locals()["words"], "[0]"))

    description = editor.step("reverseContinue")["description"]
    assert ("first saw" in description, "History begins" in description) == (True, False)


def test_a_computed_list_or_dict_expands(editor):
    editor.step("stepBack")
    squares, table = editor.evaluate("[n * n for n in (2, 3)]"), editor.evaluate("{'a': [step, None]}")
    (entry,) = editor.expand(table).values()

    assert (squares["result"], values(editor.expand(squares))) == ("[4, 9]", {"[0]": "4", "[1]": "9"})
    assert (table["result"], table["type"]) == ("{'a': [2, None]}", "dict")
    assert (entry["name"], values(editor.expand(entry))) == ("['a']", {"[0]": "2", "[1]": "None"})
    assert editor.value(entry["evaluateName"]) == "[2, None]"


@pytest.mark.parametrize(("record_secrets", "shown"), [(False, "<withheld>"), (True, "'correct horse'")])
def test_a_secret_is_withheld_unless_the_launch_records_secrets(bench, record_secrets, shown):
    script = bench.write("password = 'esroh tcerroc'[::-1]\npass\n1 / 0")
    editor, _ = bench.launch("internalConsole", [*TRACED, script], record=True, recordSecrets=record_secrets)
    assert "last known state" in editor.start()["description"]
    editor.step("stepBack")

    assert editor.value("password") == shown


def test_a_long_seek_shows_as_running_until_it_arrives(bench, editor, seek):
    with pytest.raises(Refused, match="notStopped"):
        editor.request("next", threadId=editor.thread)
    thaw(bench)
    editor.wait_response(seek)

    assert (editor.wait_stop()["reason"], editor.line) == ("entry", 1)


def test_pause_leaves_the_editor_where_it_was(bench, editor, seek):
    line = editor.line
    editor.request("pause", threadId=editor.thread)
    editor.wait_response(seek)
    thaw(bench)

    stopped = editor.wait_stop()
    assert (stopped["reason"], stopped["description"], editor.line) == ("pause", "In the past.", line)
    assert "description" not in editor.step("next")


def test_cancel_fails_the_request_and_leaves_the_editor_where_it_was(bench, editor, seek):
    line = editor.line
    editor.request("cancel", requestId=seek)
    with pytest.raises(Refused, match=r"^cancelled$"):
        editor.wait_response(seek)
    thaw(bench)

    assert (editor.wait_stop()["reason"], editor.line) == ("pause", line)


def test_disconnect_does_not_wait_for_it(bench, editor, seek):
    disconnect = editor.send("disconnect")
    with pytest.raises(Refused, match=r"^cancelled$"):
        editor.wait_response(seek)
    thaw(bench)
    editor.wait_response(disconnect)

    assert bench.program.stdout.read() == "3\n"


def test_a_goto_takes_the_place_of_a_move_that_is_under_way(bench, editor, seek):
    goto = editor.send("stillframe/goto", time=1)
    with pytest.raises(Refused, match=r"^cancelled$"):
        editor.wait_response(seek)
    thaw(bench)
    editor.wait_response(goto)

    assert (editor.wait_stop()["reason"], editor.line) == ("goto", 1)


def test_a_slow_question_holds_up_nothing_and_can_be_cancelled(bench, editor):
    bench.daemon.freeze()
    question = editor.send("stillframe/calls")
    editor.request("cancel", requestId=question)
    with pytest.raises(Refused, match=r"^cancelled$"):
        editor.wait_response(question)
    thaw(bench)

    assert editor.request("stillframe/calls")["calls"]
