"""Stop ends all that a launch started, and Disconnect can leave it running."""

import signal
import sys

import pytest

from dap.workbench import CONSOLES, TRACED, tell
from support.dap import Refused

# Each of five processes connects, and so does the program last.
FAMILY = """
    import multiprocessing, os, re, signal, socket, subprocess, sys, threading

    def connect():
        return socket.create_connection(("127.0.0.1", int(sys.argv[1])))

    def work():
        line = connect()
        threading.Event().wait()

    def work_stubbornly():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        work()

    if __name__ == "__main__":
        if sys.argv[2] == "child":
            work()
        child = [sys.executable, __file__, sys.argv[1], "child"]
        multiprocessing.get_context("spawn").Process(target=work).start()
        multiprocessing.get_context("spawn").Process(target=work_stubbornly).start()
        subprocess.Popen(child, start_new_session=True)
        subprocess.run(["sh", "-c", '"$@" &', "sh", *child])
        line = connect()
        if sys.argv[2] == "stuck":
            signal.signal(signal.SIGTERM, lambda *_: None)
            re.match("(a+)+$", "a" * 99 + "b")
        threading.Event().wait()
"""

TALKER = """
    import socket, sys
    line = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    line.recv(1)
    for stream in (sys.stdout, sys.stderr):
        print("x" * 200_000, file=stream, flush=True)
    line.send(b"!")
"""


def accept(bench, listener, count):
    lines = [bench.enter_context(listener.accept()[0]) for _ in range(count)]
    for line in lines:
        line.settimeout(60)
    return lines


def launch_family(bench, listener, console, manner, runner=TRACED, **arguments):
    command = [*runner, bench.write(FAMILY), listener.getsockname()[1], manner]
    editor, launch = bench.launch(console, command, **arguments)
    editor.request("configurationDone")
    editor.wait_response(launch)
    return editor, accept(bench, listener, 5)


def assert_closed_already(lines):
    for line in lines:
        line.setblocking(False)
        assert line.recv(1) == b""


@pytest.mark.parametrize("console", CONSOLES)
@pytest.mark.parametrize("manner", ["waiting", "stuck"])
@pytest.mark.parametrize("request_", ["terminate", "disconnect"])
def test_the_whole_tree_has_ended_when_stop_is_answered(bench, listener, console, manner, request_):
    editor, lines = launch_family(bench, listener, console, manner)
    editor.request(request_, restart=True)

    assert_closed_already(lines)
    if request_ == "terminate":
        editor.wait_event("terminated")


@pytest.mark.parametrize("console", CONSOLES)
def test_a_run_without_debugging_can_be_stopped(bench, listener, console):
    editor, lines = launch_family(bench, listener, console, "waiting", [sys.executable], noDebug=True)
    editor.request("terminate")

    assert_closed_already(lines)
    assert editor.wait_exit() == 128 + signal.SIGTERM


def test_an_adapter_that_is_told_to_exit_takes_its_program_along(bench, listener):
    editor, lines = launch_family(bench, listener, "internalConsole", "stuck")
    editor.process.terminate()

    assert editor.process.wait(60) == 0
    assert_closed_already(lines)


@pytest.mark.parametrize("loss", [signal.SIGSTOP, signal.SIGKILL])
def test_stop_needs_no_daemon(patient, listener, loss):
    editor, lines = launch_family(patient, listener, "internalConsole", "waiting")
    patient.daemon.process.send_signal(loss)
    editor.request("terminate")

    assert_closed_already(lines)
    editor.wait_event("terminated")


def test_stop_ends_a_program_whose_main_thread_has_gone(bench, listener):
    source = """
        import ctypes, os, socket, sys, threading
        def outlive():
            while open("/proc/self/stat").read().split()[2] != "Z":
                os.sched_yield()
            socket.create_connection(("127.0.0.1", int(sys.argv[1]))).recv(1)
        threading.Thread(target=outlive).start()
        ctypes.CDLL(None).pthread_exit(None)
    """
    command = [sys.executable, bench.write(source), listener.getsockname()[1]]
    editor, launch = bench.launch("internalConsole", command, noDebug=True)
    editor.request("configurationDone")
    editor.wait_response(launch)
    lines = accept(bench, listener, 1)
    editor.request("terminate")

    assert_closed_already(lines)


def test_stop_ends_what_a_failed_program_left_behind(bench, listener):
    child = [sys.executable, str(bench.write(TALKER, "child.py")), str(listener.getsockname()[1])]
    script = bench.write(f"import os\nos.spawnv(os.P_NOWAIT, {child[0]!r}, {child!r})\nexit(1)")
    editor, _ = bench.launch("internalConsole", [*TRACED, script], record=True)
    assert "last known state" in editor.start()["description"]
    lines = accept(bench, listener, 1)
    editor.request("terminate")

    assert_closed_already(lines)


def test_stop_spares_what_the_launch_did_not_start(bench, listener):
    """The terminal here puts the command in the process group of its neighbour."""
    neighbour = bench.spawn("cat")
    editor = bench.editor(supportsRunInTerminalRequest=True)
    command = [sys.executable, str(bench.write(TALKER)), str(listener.getsockname()[1])]
    editor.send("launch", command=command, console="integratedTerminal", noDebug=True)
    request = editor.wait_request("runInTerminal")
    bench.spawn(*request["arguments"]["args"])
    editor.respond(request)
    lines = accept(bench, listener, 1)
    editor.request("terminate")

    assert_closed_already(lines)
    tell(neighbour, "alive")
    assert neighbour.stdout.readline() == "alive\n"


def test_stop_ends_a_launch_that_the_terminal_has_not_come_to(bench):
    editor = bench.editor(supportsRunInTerminalRequest=True)
    launch = editor.send("launch", command=["echo", "ran"], console="integratedTerminal")
    request = editor.wait_request("runInTerminal")
    editor.respond(request)
    editor.request("terminate")

    assert editor.wait_error(launch) == {"id": 0, "format": "cancelled", "showUser": False}
    editor.wait_event("terminated")
    assert bench.spawn(*request["arguments"]["args"]).stdout.read() == ""


@pytest.mark.parametrize("console", CONSOLES)
def test_stop_ends_a_launch_that_has_made_no_session(bench, listener, console):
    editor, launch = bench.launch(console, [sys.executable, bench.write(TALKER), listener.getsockname()[1]])
    lines = accept(bench, listener, 1)
    editor.request("terminate")

    assert_closed_already(lines)
    with pytest.raises(Refused, match=r"^cancelled$"):
        editor.wait_response(launch)


@pytest.mark.parametrize("dismissal", [signal.SIGTERM, signal.SIGKILL])
def test_a_program_that_is_let_go_outlives_its_adapter(bench, listener, dismissal):
    script = bench.write(TALKER)
    editor, _ = bench.launch("internalConsole", [*TRACED, script, listener.getsockname()[1]])
    editor.set_breakpoints(script, script.line("recv"))
    editor.start()
    (line,) = accept(bench, listener, 1)
    editor.request("disconnect", terminateDebuggee=False)
    editor.process.send_signal(dismissal)
    editor.process.wait(60)
    line.send(b"?")

    assert line.recv(1) == b"!"


def test_what_a_program_leaves_running_when_it_ends_by_itself_runs_on(bench, listener):
    command = ["sh", "-c", '"$@" &', "sh", sys.executable, bench.write(TALKER), listener.getsockname()[1]]
    editor, _ = bench.launch("internalConsole", command, noDebug=True)
    (line,) = accept(bench, listener, 1)
    assert editor.wait_exit() == 0
    editor.request("disconnect")
    editor.process.wait(60)
    line.send(b"?")

    assert line.recv(1) == b"!"
