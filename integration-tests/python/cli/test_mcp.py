"""`stillframe mcp`, with the official client."""

import contextlib
import json
import os
import re
import signal
import socket
import sys

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters

from support.patients import SHOP, SPINNER, await_ends
from support.program import line_of

QUESTIONS = {"sessions", "failure", "origin", "trace", "calls", "history", "lines", "output", "stack", "get"}
CONTROLS = {"record", "debug", "breakpoints", "move", "evaluate", "quit"}


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        """Whether each says that it only reads."""
        return {it.name: it.annotations.read_only_hint for it in self._portal.call(self._client.list_tools).tools}

    def ask(self, tool, *, most_bytes=5000, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert not result.is_error, result.content[0].text
        assert len(result.content[0].text) < most_bytes
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert result.is_error
        return result.content[0].text


@pytest.fixture
def connect(binary, program):
    @contextlib.contextmanager
    def connect(mode="auto", **variables):
        env = program.daemon.env | variables
        client = Client(
            StdioServerParameters(command=str(binary), args=["mcp"], env=env, cwd=program.folder), mode=mode
        )
        # The client would bury a failed assertion in groups of exceptions.
        with start_blocking_portal() as portal, contextlib.closing(contextlib.ExitStack()) as exits:
            yield Agent(portal, exits.enter_context(portal.wrap_async_context_manager(client)))

    return connect


def listener_of(home):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(home / "daemon.sock"))
        return client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)


def variables(owner):
    return {it["name"]: it["value"] for it in owner["variables"]}


def test_an_agent_finds_a_planted_bug(program, connect):
    file = program.write(SHOP, "shop.py")
    with connect() as agent:
        assert agent.tools() == dict.fromkeys(QUESTIONS, True) | dict.fromkeys(CONTROLS, False)
        assert "`record` makes one" in agent.refusal("failure")

        run = agent.ask("record", command=[sys.executable, "shop.py"])
        assert (run["end"], run["exit_code"]) == ("failed", 1)
        assert "added book" in run["output"] and "ZeroDivisionError" in run["output"]

        top = agent.ask("failure")["frames"][0]
        (suspect,) = (name for name, value in variables(top).items() if value == "0")
        origin = agent.ask("origin", expression=suspect)
        cause = origin["steps"][-1]
        assert (origin["end"], cause["line"]) == ("made", line_of(file, "cause"))

        there = {"at": cause["at"], "frame": cause["frame"]}
        assert agent.ask("get", expression="RATES[kind]", **there)["value"] == "5"
        assert agent.ask("stack", at=cause["at"])["frames"][0]["frame"] == cause["frame"]
        kind = next(it for it in origin["operands"] if it["name"] == "kind")
        onward = agent.ask("origin", **{key: kind[key] for key in ("expression", "at", "frame")})
        assert onward["steps"][0]["value"] == "'book'"

        first = agent.ask("trace", file="shop.py", line=cause["line"], expressions=["kind"], limit=2)
        rest = agent.ask("trace", file="shop.py", line=cause["line"], expressions=["kind"], start=first["next"])
        assert [it["values"] for it in first["hits"] + rest["hits"]] == [["'food'"], ["'toy'"], ["'book'"]]
        assert [it["result"] for it in agent.ask("calls", procedure="rate")["calls"]] == ["-5", "-5", "0"]
        assert agent.ask("lines", file="shop.py")["lines"][str(cause["line"])] == 3
        said = agent.ask("output")["output"][0]
        assert said["line"] == line_of(file, "say")
        writes = agent.ask("history", expression='order["total"]', at=said["at"])["writes"]
        assert [it["value"] for it in writes[:3]] == ["17", "7", "3"]
        (session,) = agent.ask("sessions")["sessions"]
        assert (session["id"], session["program"], session["state"]) == (run["session"], "shop.py", "crashed")

        assert "not a position" in agent.refusal("stack", at="soon")
        assert "`expresion`" in agent.refusal("get", expression="kind", expresion="kind")
        assert "`sessions` lists them" in agent.refusal("failure", session="other")
        assert "no output" in agent.refusal("record", command=["sh", "-c", "cat; echo no output; exit 3"])


def test_a_failed_test_is_a_session_and_a_stop(program, connect):
    program.write("def test_sum():\n    got = 2 * 2\n    assert got == 5\n", "test_sum.py")
    pytest_command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_sum.py"]
    with connect(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1") as agent:
        run = agent.ask("record", command=pytest_command)
        (test,) = run["other_sessions"]
        assert (run["end"], run["session"], test["name"]) == ("failed", test["id"], "test_sum.py::test_sum")
        assert agent.ask("origin", expression="got")["steps"][-1]["line"] == 2

        agent.ask("debug", command=pytest_command, record=False)
        assert variables(agent.ask("move", how="continue"))["got"] == "4"

        program.write("def test_sum():\n    pass\n", "test_sum.py")
        assert agent.ask("record", command=pytest_command)["end"] == "succeeded"
        assert "left no session" in agent.refusal("failure")


def test_live_control_in_both_directions(program, connect):
    file = program.write(SHOP, "shop.py")
    add, say = line_of(file, "add"), line_of(file, "say")
    with connect(mode="legacy") as agent:
        assert "Call `debug` first" in agent.refusal("move", how="next")
        wanted = [{"location": f"shop.py:{add}", "condition": "price == 4"}]
        stop = agent.ask("debug", command=[sys.executable, "-m", "stillframe", "shop.py"], breakpoints=wanted)
        assert (stop["state"], stop["hit"], stop["output"]) == ("stopped", [1], "added food\n")
        assert variables(stop)["kind"] == "'toy'"
        assert [it for it in stop["source"] if it.startswith(f"-> {add} ")]
        assert agent.ask("origin", expression="price")["steps"][0]["value"] == "4"

        assert agent.ask("evaluate", expression="rate(kind) * 2")["value"] == "-10"
        assert agent.ask("evaluate", expression="order")["parts"] == [{"name": "['total']", "value": "3"}]
        assert "not defined" in agent.refusal("evaluate", expression="order", frame=stop["frames"][1]["frame"])
        assert "line 999" in agent.refusal("breakpoints", add=[{"location": "rate"}, {"location": "shop.py:999"}])
        (watch,) = agent.ask("breakpoints", add=[{"watch": 'order["total"]'}], remove=[1])["breakpoints"]

        assert agent.ask("move", how="continue")["frames"][0]["line"] == say
        back = agent.ask("move", how="continue", backwards=True)
        assert (back["past"], back["hit"], back["frames"][0]["line"]) == (True, [watch["number"]], add)
        assert agent.ask("get", expression='order["total"]')["value"] == "3"
        assert not agent.ask("move", how="present")["past"]
        agent.ask("breakpoints", remove=[watch["number"]])
        assert agent.ask("move", how="continue")["exception"] == "ZeroDivisionError: division by zero"
        end = agent.ask("move", how="continue")
        assert (end["state"], end["exit_code"]) == ("ended", 1)
        assert variables(agent.ask("move", how="goto", at=back["at"]))["kind"] == "'toy'"
        assert agent.ask("quit")["was_debugging"]


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_program_that_never_ends_is_not_left_behind(program, connect, is_killed):
    program.write(SPINNER)
    with connect() as agent:
        stop = agent.ask(
            "debug", command=[sys.executable, "main.py"], record=False, breakpoints=[{"location": "main.py:5"}]
        )
        assert agent.ask("move", how="continue", seconds=1)["state"] == "running"
        assert int(variables(agent.ask("move", how="pause"))["turns"]) > 0
        if is_killed:
            # The program's parent is the adapter, whose parent is the server.
            status = agent.ask("evaluate", expression="open(f'/proc/{os.getppid()}/stat').read().split()[3]")
            os.kill(int(status["value"].strip("'")), signal.SIGKILL)
    await_ends(re.findall(r"\d+", stop["output"]))


def test_recording_starts_a_daemon_and_has_a_time_limit(program, connect):
    program.write(SPINNER.replace("turns += 1", "child.wait()"))
    program.daemon.kill()
    with connect(STILLFRAME_LISTEN="127.0.0.1:0") as agent:
        assert set(agent.tools()) == QUESTIONS | CONTROLS
        try:
            assert agent.ask("sessions")["sessions"] == []
            run = agent.ask("record", command=[sys.executable, "main.py"], seconds=3)
            assert run["end"] == "timed_out"
            await_ends(re.findall(r"\d+", run["output"]))
            assert "child.wait()" in agent.ask("stack")["frames"][-1]["source"]
        finally:
            os.kill(listener_of(program.daemon.home), signal.SIGKILL)


def test_the_read_only_token_offers_only_questions(program, connect, tmp_path):
    program.record("answer = 6 * 7\nprint(answer)")
    token = program.cli("token", "--read-only").stdout
    elsewhere = {"STILLFRAME_HOME": str(tmp_path / "elsewhere"), "STILLFRAME_ADDR": program.daemon.address}
    with connect(STILLFRAME_TOKEN=token, **elsewhere) as agent:
        assert set(agent.tools()) == QUESTIONS
        assert agent.ask("get", expression="answer")["value"] == "42"
        with pytest.raises(MCPError, match="not found"):
            agent.ask("record", command=["touch", "ran"])
    assert not (program.folder / "ran").exists()

    program.daemon.kill()
    for home in program.daemon.home, tmp_path / "elsewhere":
        with connect(STILLFRAME_TOKEN=token, STILLFRAME_HOME=str(home), STILLFRAME_LISTEN="127.0.0.1:0") as agent:
            assert set(agent.tools()) == QUESTIONS
            assert "no daemon answers" in agent.refusal("sessions")


def test_a_command_is_recorded_to_its_own_end_and_a_failed_one_leaves_no_topic(program, connect):
    program.write('print("x" * 20_000)')
    with connect() as agent:
        # The shell outlasts the few seconds in which a debugger waits for last words.
        run = agent.ask("record", command=["sh", "-c", f"{sys.executable} -m stillframe main.py; sleep 4; echo after"])
        assert (run["end"], run["exit_code"], run["output"].split()[-1]) == ("succeeded", 0, "after")
        assert agent.ask("lines", file=f"../{program.folder.name}/main.py")["lines"] == {"1": 1}

        agent.refusal("record", command=["no-such-command"])
        assert "left no session" in agent.refusal("failure")


def test_a_long_write_is_read_in_parts(program, connect):
    text = "".join(f"{it}é " for it in range(4000)) + "\n"
    program.record(f"import sys\nprint('first')\nsys.stdout.write({text!r})\nprint('last')")
    with connect() as agent:
        first, piece, last = agent.ask("output")["output"]
        assert (first["text"], last["text"], "rest" in last) == ("first\n", "last\n", False)
        assert (piece["text"], piece["characters_left_out"]) == (text[:2000], len(text) - 2000)
        read = piece["text"]
        while "rest" in piece:
            [piece] = agent.ask("output", rest=piece["rest"], most_bytes=12_000)["output"]
            read += piece["text"]
        assert read == text
        assert "Nothing was written there" in agent.refusal("output", rest={"at": "1", "offset": 0})


def test_a_run_has_only_its_own_failed_tests_and_its_own_path(program, connect):
    program.write("def test_other():\n    assert False\n", "other.py")
    other = [sys.executable, "-m", "pytest", "-p", "stillframe.pytest_plugin", "--stillframe", "other.py"]
    apart = program.daemon.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    program.write(
        f"import os\ndef test_own():\n    os.spawnve(os.P_WAIT, {other[0]!r}, {other!r}, {apart!r})\n", "own.py"
    )
    with connect(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1") as agent:
        run = agent.ask("record", command=["pytest", "own.py"], env={"PATH": os.path.dirname(sys.executable)})
        assert "other.py::test_other" in [it["name"] for it in agent.ask("sessions")["sessions"]]
        assert (run["end"], run["session"], run["other_sessions"]) == ("succeeded", None, [])
