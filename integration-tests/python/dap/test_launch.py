"""Running the program from the editor."""

import os
import re
import signal
import socket
import sys

import pytest

from dap.workbench import TRACED, tell
from support.daemon import environment
from support.dap import Refused

GREETING = """
    import os, sys
    name = os.environ["WHO"]
    print("hello", name, sys.argv[1:], os.path.basename(os.getcwd()), "GONE" in os.environ)  # here
    print("bye", file=sys.stderr)
    sys.exit(4)
"""

# The socket closes when the process ends, however it does.
ENDLESS = """
    import socket, sys, threading
    line = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    threading.Event().wait()
"""


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield listener


@pytest.fixture
def closed_address():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def no_daemon(bench, closed_address):
    """An environment that leads to no daemon, and lets one start on any port."""
    home = bench.folder / "home"
    home.mkdir(mode=0o700)
    (home / "address").write_text(closed_address)
    return environment(home) | {"STILLFRAME_LISTEN": "127.0.0.1:0"}


def test_a_launched_program_stops_and_its_output_shows_once(bench):
    script = bench.write(GREETING)
    (bench.folder / "inner").mkdir()
    editor = bench.editor(bench.daemon.env | {"GONE": "1"})
    launch = editor.send(
        "launch", command=[*TRACED, str(script), "a b"], cwd="inner", env={"WHO": "世界", "GONE": None}
    )
    (breakpoint,) = editor.set_breakpoints(script, script.line("# here"))
    editor.request("configurationDone")
    assert editor.request("threads")["threads"]
    editor.wait_response(launch)

    assert editor.wait_stop()["hitBreakpointIds"] == [breakpoint["id"]]
    assert editor.finish() == 4
    assert editor.output("stdout") == "hello 世界 ['a b'] inner False\n"
    assert editor.output("stderr") == "bye\n"


def test_a_launched_programs_output_shows_as_it_is_stepped_over(bench):
    script = bench.write("print('first')\nprint('second')")
    editor = bench.editor()
    editor.request("launch", command=[*TRACED, str(script)], env={"PYTHONUNBUFFERED": None})
    editor.set_breakpoints(script, 2)
    editor.start()

    assert editor.wait_output("first\n") == "first\n"


def test_a_second_launch_does_not_find_the_first_ones_session(bench):
    script = bench.write("import sys\npass")
    for argument in ("first", "second"):
        editor = bench.editor()
        editor.request("launch", command=[*TRACED, str(script), argument])
        editor.set_breakpoints(script, 2)
        editor.start()
        assert editor.value("sys.argv[1]") == repr(argument)


def test_a_command_that_exits_without_a_session_fails_the_launch(bench):
    editor = bench.editor()
    with pytest.raises(Refused, match="exited with status 1 before it made a session"):
        editor.request("launch", command=[sys.executable, "-c", "exit('no luck')"])

    assert editor.output("stderr") == "no luck\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "missing field `command`"),
        ({"command": []}, "`command` is empty"),
        ({"command": ["./absent"]}, "cannot run `./absent`"),
        ({"command": [sys.executable], "cwd": "absent"}, "not a folder"),
        ({"command": [sys.executable], "console": "tty"}, "integratedTerminal"),
        ({"command": [sys.executable], "console": "integratedTerminal"}, "cannot run a command in a terminal"),
    ],
)
def test_a_launch_that_cannot_work_says_why(bench, arguments, complaint):
    with pytest.raises(Refused, match=complaint):
        bench.editor().request("launch", **arguments)


@pytest.mark.parametrize(("console", "kind"), [("integratedTerminal", "integrated"), ("externalTerminal", "external")])
def test_a_program_that_needs_input_runs_in_the_editors_terminal(bench, console, kind):
    script = bench.write("answer = input()\nprint(answer)")
    editor = bench.editor(supportsRunInTerminalRequest=True)
    launch = editor.send("launch", command=[*TRACED, str(script)], console=console)
    request = editor.wait_request("runInTerminal")
    asked = request["arguments"]
    assert (asked["kind"], asked["cwd"]) == (kind, str(bench.folder))
    assert asked["env"]["STILLFRAME_HOME"] == str(bench.daemon.home)
    # Some editors see to the terminal only after their breakpoints.
    editor.set_breakpoints(script, 2)
    editor.request("configurationDone")
    terminal = bench.spawn(*asked["args"], env=asked["env"])
    editor.respond(request, processId=terminal.pid)
    editor.wait_response(launch)

    tell(terminal, "typed")
    editor.wait_stop()
    assert editor.value("answer") == "'typed'"
    assert editor.finish() == 0
    assert (terminal.stdout.read(), editor.output("stdout")) == ("typed\n", "")


def test_a_terminal_that_refuses_fails_the_launch(bench):
    editor = bench.editor(supportsRunInTerminalRequest=True)
    launch = editor.send("launch", command=["anything"], console="integratedTerminal")
    editor.refuse(editor.wait_request("runInTerminal"), "no shell")

    with pytest.raises(Refused, match="no shell"):
        editor.wait_response(launch)


def test_without_debugging_a_command_just_runs(bench, no_daemon):
    pieces = "import os, sys\nfor byte in '💥'.encode() + b'\\xff':\n    os.write(1, bytes([byte]))\n"
    editor = bench.editor(no_daemon)
    editor.request(
        "launch", command=[sys.executable, "-c", pieces + "exit('STILLFRAME_WAIT' in os.environ)"], noDebug=True
    )

    assert editor.wait_exit() == 0
    assert (editor.output("stdout"), editor.output("console")) == ("💥\ufffd", "")


def test_without_debugging_a_terminal_is_left_to_itself(bench):
    editor = bench.editor(supportsRunInTerminalRequest=True)
    launch = editor.send("launch", command=["anything"], console="integratedTerminal", noDebug=True)
    editor.respond(editor.wait_request("runInTerminal"))
    editor.wait_response(launch)

    assert editor.wait_event("terminated") == {}


@pytest.mark.parametrize(
    "runner",
    [TRACED, [sys.executable], ["sh", "-c", '"$@"; true', "sh", sys.executable]],
    ids=["debugged", "never connected", "under a shell"],
)
@pytest.mark.parametrize("ending", ["terminate", "disconnect", "hang up"])
def test_a_launched_program_does_not_outlive_its_debugging(bench, listener, runner, ending):
    editor = bench.editor()
    editor.send("launch", command=[*runner, str(bench.write(ENDLESS)), str(listener.getsockname()[1])])
    editor.request("configurationDone")
    with listener.accept()[0] as line:
        line.settimeout(60)
        if ending == "hang up":
            editor.close()
        else:
            editor.request(ending)
        assert line.recv(1) == b""


def test_a_launch_can_be_cancelled(bench, listener):
    editor = bench.editor()
    launch = editor.send("launch", command=[sys.executable, str(bench.write(ENDLESS)), str(listener.getsockname()[1])])
    with listener.accept()[0] as line:
        editor.request("cancel", requestId=launch)
        with pytest.raises(Refused, match=r"^cancelled$"):
            editor.wait_response(launch)
        assert line.recv(1) == b""


def test_a_launched_program_that_is_let_go_can_still_print(bench):
    script = bench.write("print('x' * 200_000, flush=True)\nopen('finished', 'w').close()")
    editor = bench.editor()
    editor.request("launch", command=[*TRACED, str(script)])
    editor.set_breakpoints(script, 1)
    editor.start()
    editor.request("disconnect", terminateDebuggee=False)

    assert editor.process.wait(60) == 0
    assert (bench.folder / "finished").exists()


def test_launch_starts_a_daemon_if_none_runs_and_it_outlives_the_adapter(bench, no_daemon):
    script = bench.write("pass")
    editor = bench.editor(no_daemon)
    launch = editor.send("launch", command=[*TRACED, str(script)])
    started = re.search(r"Started a Stillframe daemon.* process (\d+)", editor.wait_event("output")["output"])
    bench.callback(os.kill, int(started[1]), signal.SIGTERM)
    editor.wait_response(launch)
    editor.set_breakpoints(script, 1)
    editor.start()
    assert editor.finish() == 0
    editor.close()

    again = bench.editor(no_daemon)
    again.request("launch", command=[*TRACED, str(script)])
    assert again.output("console") == ""


def test_launch_says_why_a_daemon_would_not_start(bench, no_daemon):
    editor = bench.editor(no_daemon | {"STILLFRAME_MAX_STACK_DEPTH": "deep"})
    with pytest.raises(Refused, match=r"would not start.*deep"):
        editor.request("launch", command=[sys.executable])


def test_launch_starts_no_daemon_in_place_of_one_that_was_named(bench, no_daemon, closed_address):
    editor = bench.editor(no_daemon | {"STILLFRAME_ADDR": closed_address})
    with pytest.raises(Refused, match=f"no daemon answers at {closed_address}"):
        editor.request("launch", command=[sys.executable])
