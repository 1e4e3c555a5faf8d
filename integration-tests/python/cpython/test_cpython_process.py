"""A program's input, output, arguments and exit status stay its own, with or without a daemon."""

import signal
import socket

import pytest

from stillframe import Client, Target
from stillframe.v1.control_pb2 import CHANNEL_STDERR, CHANNEL_STDOUT
from stillframe.v1.debugger_pb2 import PHASE_ENDED
from support.daemon import Daemon
from support.program import SESSION

INTROSPECTION = """
    import sys
    print(sys.argv, sys.path[0], __name__, __file__, __package__, __spec__ and __spec__.name)
    print(sys.modules["__main__"].__dict__ is globals(), sys.stdout is sys.__stdout__, input())
"""

PROGRAMS = {
    "introspection": INTROSPECTION,
    "status": "import sys; sys.exit(3)",
    "message": "import sys; sys.exit('it went wrong')",
    "traceback": "def f(): 1 / 0\ntry: f()\nexcept Exception as error: raise KeyError(1) from error",
    "syntax": "def (",
    "hook": "import sys, traceback\nsys.excepthook = lambda *e: print(traceback.format_tb(e[2]))\n1 / 0",
    "interrupt": "raise KeyboardInterrupt",
    "late work": """
        import atexit, threading
        atexit.register(print, "at exit")
        threading.Thread(target=lambda: (threading.main_thread().join(), print("thread"))).start()
    """,
    "bad write": "import sys; sys.stdout.write(5)",
    "threads": "import threading; print(threading.enumerate() == [threading.main_thread()])",
}


def both_ways(program, *arguments):
    program.spawn(*arguments)
    plain = program.finish("typed\n")
    program.spawn("-m", "stillframe", *arguments)
    return plain, program.finish("typed\n")


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_script_behaves_as_it_does_without_the_debugger(program, name):
    program.write(PROGRAMS[name], "tools/script.py")
    plain, debugged = both_ways(program, "tools/script.py", "--wait", "--", "-m", "two words")
    assert debugged == plain


@pytest.mark.parametrize("command", [("-m", "tools"), ("-m", "tools.failing"), ("tools",)])
def test_a_module_or_folder_behaves_as_it_does_without_the_debugger(program, command):
    program.write(INTROSPECTION, "tools/__main__.py")
    program.write(PROGRAMS["traceback"], "tools/failing.py")
    plain, debugged = both_ways(program, *command, "--session", "x")
    assert debugged == plain


@pytest.mark.parametrize(("arguments", "message"), [((), "name a script"), (("absent.py",), "can't open file")])
def test_usage_errors(program, arguments, message):
    program.spawn("-m", "stillframe", *arguments)
    ending = program.finish()
    assert (ending.code, message in ending.stderr, list(program.client.sessions())) == (2, True, [])


def test_the_session_is_named_after_the_script_and_running_again_reuses_the_name(program):
    for _ in range(2):
        program.spawn("-m", "stillframe", program.write("pass", "report.py"))
        program.finish()
    assert [session.name for session in program.client.sessions()] == ["report", "report"]


def test_the_environment_names_the_session_and_is_not_inherited(program):
    script = program.write("import os; print([name for name in os.environ if name.startswith('STILLFRAME')])  # x")
    program.spawn("-m", "stillframe", "--session", "other", script, STILLFRAME_SESSION=SESSION, STILLFRAME_WAIT="1")
    program.attach()
    program.break_at("x")
    assert program.start() == "x"
    assert program.run_on() == "['STILLFRAME_HOME', 'STILLFRAME_BIN']\n"


def test_debuggers_hear_the_output_and_the_exit_status(program):
    program.launch("import sys\nprint('a', 1)\nprint('b', file=sys.stderr)\nprint('c' * 200_000)\nsys.exit(4)")
    program.debugger.configure()
    ending = program.finish()
    assert program.debugger.wait().exit_code == ending.code == 4
    for channel, text in (CHANNEL_STDOUT, ending.stdout), (CHANNEL_STDERR, ending.stderr):
        assert "".join(output.text for output in program.debugger.output if output.channel == channel) == text


def test_a_forked_child_that_no_debugger_follows_runs_on(program):
    source = """
        import os, sys
        def work():
            return os.getpid()  # work
        child = os.fork()
        if child == 0:
            work()
            print("child", sys.gettrace())
            sys.exit(7)
        print("status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        work()
    """
    program.run_to(source, "work")
    assert program.show("os.getpid()") == str(program.process.pid)
    assert program.run_on() == "child None\nstatus 7\n"


def test_child_processes_and_pools_work(program):
    source = """
        import multiprocessing, subprocess
        def square(n):
            return n * n
        if __name__ == "__main__":
            for method in "fork", "spawn":
                with multiprocessing.get_context(method).Pool(2) as pool:
                    print(pool.map(square, [1, 2, 3]))
            subprocess.run(["true"], preexec_fn=lambda: None, check=True)
            pass  # stop
    """
    assert program.run_to(source, "stop") == "stop"
    assert program.run_on() == "[1, 4, 9]\n" * 2


def test_terminate_ends_a_stopped_program(program):
    program.run_to("print('before')\nprint('after')  # stop", "stop")
    program.debugger.terminate()
    ending = program.finish()
    assert (ending.code, ending.stdout, ending.stderr) == (128 + signal.SIGTERM, "before\n", "")
    statuses = (event.status for event in program.debugger.events())
    assert next(status for status in statuses if status.phase == PHASE_ENDED).exit_code == ending.code


@pytest.mark.parametrize("is_stopped", [True, False])
@pytest.mark.parametrize("turn", range(3))
def test_terminate_lets_a_program_handle_sigterm(program, is_stopped, turn):
    source = """
        import signal, sys, threading, time
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("tidied")))
        for _ in range(4):
            threading.Thread(target=time.sleep, args=[600], daemon=True).start()
        time.sleep(600)  # stop
    """
    program.run_to(source, "stop")
    if not is_stopped:
        program.debugger.resume()
        program.debugger.pause()
        program.wait()
        program.debugger.resume()
    program.debugger.terminate()
    ending = program.finish()
    assert (ending.code, ending.stdout, ending.stderr) == (0, "tidied\n", "")


def assert_warned_once(ending, stdout):
    assert (ending.code, ending.stdout) == (0, stdout)
    (warning,) = ending.stderr.splitlines()
    assert warning.startswith("stillframe: ")
    assert warning.endswith("The program runs on without a debugger.")


def test_with_no_daemon_the_program_runs_untraced_and_warns_once(program):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"127.0.0.1:{closed.getsockname()[1]}"
    program.spawn(
        "-m", "stillframe", "--wait", program.write("import sys; print(sys.gettrace())"), STILLFRAME_ADDR=address
    )
    assert_warned_once(program.finish(), "None\n")


@pytest.mark.parametrize("setting", [{"STILLFRAME_TOKEN": "wrong"}, {"STILLFRAME_ADDR": "nonsense"}])
def test_bad_settings_only_warn(program, setting):
    program.spawn("-m", "stillframe", program.write("print('ran')"), **setting)
    assert_warned_once(program.finish(), "ran\n")


@pytest.mark.once
def test_a_waiting_program_runs_when_the_daemon_dies(program):
    program.launch("print('ran')")
    program.daemon.kill()
    assert_warned_once(program.finish(), "ran\n")


@pytest.mark.once
def test_a_stopped_program_runs_on_when_the_daemon_dies(program):
    program.run_to("for i in range(3):\n    print(i)  # stop", "stop")
    program.daemon.kill()
    assert_warned_once(program.finish(), "0\n1\n2\n")


def test_a_stop_outlasts_a_daemon_that_returns_within_the_grace_period(program, binary, tmp_path_factory):
    # Starting the second daemon first keeps its start-up out of the grace period.
    second = Daemon(binary, tmp_path_factory.mktemp("second"))
    try:
        program.run_to("x = 5\nprint(x)  # stop", "stop")
        (program.daemon.home / "daemon.sock").unlink()
        (program.daemon.home / "daemon.sock").symlink_to(second.home / "daemon.sock")
        for name in "token", "address":
            (program.daemon.home / name).write_text((second.home / name).read_text())
        program.client.close()
        program.client = Client(Target.from_home(second.home))
        program.daemon.kill()
        program.attach()
        assert (program.wait(), program.variables()["x"]) == ("stop", "5")
        assert program.run_on() == "5\n"
    finally:
        second.kill()
