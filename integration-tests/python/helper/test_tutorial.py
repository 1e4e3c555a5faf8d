"""docs/tutorial.md, followed to the letter."""

import json
import os
import sys
from pathlib import Path

import pytest

from support.dap import Dap
from support.tutorial import blocks, follow, side


@pytest.fixture
def folder(tmp_path):
    return follow(tmp_path.resolve() / "tiny")


def test_it_adds_at_most_30_lines():
    assert 0 < sum(len(side(diff, "+").splitlines()) for diff in blocks("diff")) <= 30


def test_it_shows_the_real_program(folder):
    assert blocks("text") == [(folder / "squares.tiny").read_text()]


def test_the_first_breakpoint(binary, daemon, folder):
    (configuration,) = map(json.loads, blocks("json"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    source = {"path": str(folder / "squares.tiny")}
    with Dap([binary, "dap"], daemon.env | {"PATH": path}, cwd=folder) as editor:
        editor.request("initialize", adapterID="stillframe", supportsVariableType=True)
        editor.request("launch", **configuration)
        editor.request("setBreakpoints", source=source, breakpoints=[{"line": 3}])
        editor.request("configurationDone")

        thread = editor.wait_event("stopped")["threadId"]
        square, caller = editor.request("stackTrace", threadId=thread)["stackFrames"]
        assert (square["name"].endswith("square"), square["line"], caller["line"]) == (True, 3, 9)
        scope = editor.request("scopes", frameId=square["id"])["scopes"][0]["variablesReference"]
        variables = {
            it["name"]: it["value"] for it in editor.request("variables", variablesReference=scope)["variables"]
        }
        assert (variables["n"], variables["result"]) == ("1", "1")

        editor.request("setVariable", variablesReference=scope, name="result", value="100")
        editor.request("setBreakpoints", source=source, breakpoints=[])
        editor.request("continue", threadId=thread)
        editor.wait_event("output", lambda output: output["output"].startswith("113"))
        assert editor.wait_event("exited")["exitCode"] == 0
