"""What an editor needs in order to show the truth: failures, whole values, fresh rows and its own breakpoints."""

import pytest

from dap.hosted import browse, push
from dap.workbench import SESSION, TRACED
from stillframe.v1 import definition_pb2, symbol_pb2

PAIR = """
    def main():
        alpha, beta = 1, [2]
        alpha = 3  # here
        beta = 4
        pass
    main()
"""


def test_a_failure_has_a_body_and_is_to_be_shown_unless_a_view_has_a_place_for_it(bench):
    editor = bench.stop_at(PAIR)
    step = editor.wait_error(editor.send("stepBack", threadId=editor.thread))
    watch = editor.wait_error(editor.send("evaluate", expression="{gamma}", frameId=editor.frame["id"]))

    assert ("not recorded" in step["format"], step["showUser"]) == (True, True)
    assert step["format"].startswith("This program")
    assert ("gamma" in watch["format"], watch["showUser"]) == (True, False)


@pytest.mark.parametrize(
    ("value", "is_past"), [("'x' * 50_000", False), ("['x' * 200] * 90", False), ("['x' * 200] * 90", True)]
)
def test_a_value_is_copied_whole(bench, value, is_past):
    editor = bench.stop_at(f"big = {value}\npass\npass  # here", record=is_past)
    if is_past:
        editor.step("stepBack")

    assert editor.evaluate("big", "clipboard")["result"] == repr(eval(value))


@pytest.mark.parametrize("change", ["setVariable", "setExpression", "console"])
def test_changing_a_child_outdates_its_parents_row(bench, change):
    editor = bench.stop_at(PAIR, supportsInvalidatedEvent=True)
    beta = editor.locals()["beta"]
    editor.value("alpha")
    editor.request("threads")
    assert not editor.events("invalidated")
    if change == "setVariable":
        editor.set(beta, "[0]", "7")
    elif change == "setExpression":
        editor.request("setExpression", expression="beta[0]", value="7", frameId=editor.frame["id"])
    else:
        editor.evaluate("beta[0] = 7", "repl")

    assert editor.wait_event("invalidated") == {"areas": ["variables"]}
    assert editor.locals()["beta"]["value"] == "[7]"


def test_another_sessions_data_breakpoint_fails_alone_and_watches_nothing(bench):
    first = bench.stop_at(PAIR, record=True)
    foreign = first.data_info(first.scopes()["Locals"], "alpha")
    second = bench.editor()
    assert not second.watch_data(foreign)[0]["verified"]
    second, _ = bench.launch("internalConsole", [*TRACED, bench.script], record=True)
    second.set_breakpoints(bench.script, bench.script.line("# here"))
    second.start()
    own = second.data_info(second.scopes()["Locals"], "beta")
    refused, unknown, watching = second.watch_data(foreign, {"dataId": "0"}, own)

    assert [it["verified"] for it in (refused, unknown, watching)] == [False, False, True]
    assert "another debugging session" in refused["message"]
    assert second.step("continue")["hitBreakpointIds"] == [watching["id"]]
    assert second.line == bench.script.line("pass")


@pytest.mark.parametrize(("client", "start"), [("vscode", {}), ("neovim", {}), ("other", {"start": 5})])
def test_a_completion_has_a_start_only_for_an_editor_that_counts_it_as_the_protocol_does(bench, client, start):
    editor = bench.stop_at(PAIR, clientID=client)
    targets = editor.request("completions", text="1 + alp", column=8, frameId=editor.frame["id"])["targets"]

    assert targets == [{"label": "alpha", "length": 3} | start]


@pytest.mark.parametrize("just_my_code", [True, False])
def test_a_librarys_frames_are_dimmed_under_just_my_code(bench, just_my_code):
    browse(bench, "Sub Work()\nEnd Sub")
    sort = {"name": "Sort", "kind": definition_pb2.SYMBOL_KIND_SUB, "access": definition_pb2.ACCESS_PUBLIC}
    module = {"name": "Lists", "kind": definition_pb2.SYMBOL_KIND_MODULE, "members": [sort]}
    module["module"] = {"source": {"path": "/lib/Lists.bas"}}
    library = {"name": "Tools", "kind": definition_pb2.SYMBOL_KIND_PROJECT, "members": [module]}
    library["modifiers"] = [definition_pb2.MODIFIER_LIBRARY]
    bench.call("Symbol", "Define", symbol_pb2.DefineRequest(session=SESSION, definition=library))
    push(bench, "Tools.Lists.Sort", 1)
    push(bench, "Sheet.Work", 1)
    editor = bench.attach({"justMyCode": just_my_code})
    editor.start()

    hints = [(it.get("presentationHint"), it["source"].get("presentationHint")) for it in editor.frames()]
    assert hints == [(None, None), ("subtle", "deemphasize") if just_my_code else (None, None)]
