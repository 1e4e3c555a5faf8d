"""A daemon that is frozen, slow or long away. Sleeping here is the outage itself."""

import signal
import time
from contextlib import suppress

import pytest

from stillframe import Client, NoDaemon, Refused, Target
from stillframe.v1.debugger_pb2 import BREAKPOINT_STATE_VERIFIED, PHASE_RUNNING
from stillframe.v1.value_pb2 import MARKER_WITHHELD

pytestmark = pytest.mark.once

# Far less than the two minutes after which a connection or a daemon is given up.
SOON = 45
BUSY = """
    print("began", flush=True)
    input()
    for count in range(30_000):
        text = str(count) * 40
    print("done", flush=True)
    input()
    last = 7
    print(last)  # last
"""


def begin(program, text=BUSY, *options):
    program.launch(text, *options, wait=False)
    assert program.read_line() == "began"


def finish(program, typed=""):
    stdout, stderr = program.process.communicate(typed, SOON)
    return program.process.returncode, stdout, stderr.splitlines()


def test_calls_fail_while_it_is_frozen_and_work_when_it_thaws(daemon):
    with Client(Target.from_home(daemon.home)) as client:
        session = client.create_session("kept")
        daemon.freeze()
        for call in session.describe, lambda: client.attach("kept"), lambda: session.set("x", "x" * 3_000_000):
            with pytest.raises(NoDaemon, match="frozen"):
                call()
        daemon.process.send_signal(signal.SIGCONT)
        assert session.describe().name == "kept"


def test_a_call_may_take_longer_than_a_frozen_daemon_is_given(program):
    program.spawn("-c", "import time, stillframe; time.sleep(6); stillframe.Client().create_session('late')")
    program.client.attach("late", wait=True).detach()


@pytest.mark.parametrize("options", [(), ("--record",)])
def test_a_program_runs_to_its_end_and_is_told_once(program, options):
    begin(program, BUSY, *options)
    program.daemon.freeze()
    code, stdout, (warning,) = finish(program, "\n\n")
    assert (code, stdout, "frozen" in warning) == (0, "done\n7\n", True)


def test_a_program_that_starts_meanwhile_runs(program):
    program.daemon.freeze()
    program.spawn("-m", "stillframe", "--wait", "--record", program.write("print('ran')"))
    code, stdout, (warning,) = finish(program)
    assert (code, stdout, "does not answer" in warning) == (0, "ran\n", True)


def test_ctrl_c_ends_a_recording(program):
    text = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it as ignored.
        print("began", flush=True)
        count = 0
        while True:
            count += 1
    """
    begin(program, text, "--record")
    program.daemon.freeze()
    time.sleep(2)
    program.process.send_signal(signal.SIGINT)
    code, _, lines = finish(program)
    assert (code, "KeyboardInterrupt" in lines) == (-signal.SIGINT, True)


def test_debugging_goes_on_after_a_thaw(program):
    begin(program, BUSY, "--record")
    program.break_at("last")
    program.daemon.freeze()
    program.type_line()
    assert program.read_line() == "done"
    program.daemon.process.send_signal(signal.SIGCONT)
    count = None
    while count != 29_999:
        with suppress(Refused):
            count = program.session.get("main.count")
    program.type_line()
    assert (program.wait(), program.show("last")) == ("last", "7")


@pytest.mark.parametrize("options", [(), ("--record",)])
@pytest.mark.parametrize("is_stopped", [True, False])
def test_a_program_that_is_held_runs_on_and_stops_again_after_a_thaw(program, options, is_stopped):
    program.launch('x = 5  # first\nprint("ran", flush=True)\ninput()\nprint(x)  # last', *options)
    while any(it.state != BREAKPOINT_STATE_VERIFIED for it in program.break_at("first", "last")):
        next(program.debugger.events())
    if is_stopped:
        assert program.start() == "first"
    program.daemon.freeze()
    began = time.monotonic()
    assert (program.read_line(), time.monotonic() - began < SOON) == ("ran", True)

    program.daemon.process.send_signal(signal.SIGCONT)
    if is_stopped:
        next(it for it in program.debugger.events() if it.status.phase == PHASE_RUNNING)
    # The runtime has heard from the daemon again once it has acknowledged a breakpoint.
    program.break_at()
    while program.break_at("last")[0].state != BREAKPOINT_STATE_VERIFIED:
        next(program.debugger.events())
    program.type_line()
    assert (program.wait(), program.show("x")) == ("last", "5")
    program.debugger.detach()
    code, stdout, (warning,) = finish(program)
    assert (code, stdout, "frozen" in warning) == (0, "5\n", True)


def test_a_daemon_that_is_only_slow_loses_nothing(program):
    begin(program, BUSY, "--record")
    program.type_line()
    program.type_line()
    for _ in range(4):
        program.daemon.freeze()
        time.sleep(1.5)
        program.daemon.process.send_signal(signal.SIGCONT)
        time.sleep(0.5)
    assert finish(program) == (0, "done\n7\n", [])
    assert program.debugger.wait().exit_code == 0
    assert (program.session.get("main.count"), program.session.get("main.last")) == (29_999, 7)


def test_a_stop_outlasts_six_seconds_without_a_daemon(program):
    program.run_to("x = 5\nprint(x)  # stop", "stop")
    program.daemon.kill()
    time.sleep(6)
    program.restart_daemon()
    assert (program.wait(), program.show("x"), program.run_on()) == ("stop", "5", "5\n")


def test_a_stop_runs_on_in_a_long_outage_and_the_recording_and_breakpoints_return(program):
    program.daemon.restart("--grace-ms", "200")
    program.launch(BUSY.replace("input()", "input()  # first", 1), "--record")
    program.break_at("first", "last")
    assert program.start() == "first"
    program.daemon.kill()
    program.type_line()
    assert (program.read_line(), program.read_line()) == ("began", "done")

    program.daemon.restart()
    events = program.debugger.events()
    next(it for it in events if it.HasField("attached"))
    while not program.debugger.status.HasField("runtime"):
        next(events)
    while any(it.state != BREAKPOINT_STATE_VERIFIED for it in program.break_at("last")):
        next(events)
    program.type_line()
    assert (program.wait(), program.session.get("main.count")) == ("last", 29_999)
    program.debugger.detach()
    code, stdout, (warning,) = finish(program)
    assert (code, stdout, "lost the daemon" in warning) == (0, "7\n", True)


def test_a_program_that_ends_as_a_long_outage_does_keeps_its_recording(program):
    program.run_to("x = 5  # stop\nprint(x, flush=True)", "stop", record=True)
    program.daemon.kill()
    assert program.read_line() == "5"
    program.daemon.restart()
    assert (finish(program)[0], program.session.get("main.x")) == (0, 5)


def test_a_watcher_waits_for_as_long_as_the_daemon_says(daemon):
    daemon.restart("--grace-ms", "100", "--rejoin-ms", "100")
    with Client(Target.from_home(daemon.home)) as client, client.create_session().watch() as watcher:
        daemon.kill()
        began = time.monotonic()
        with pytest.raises(NoDaemon):
            next(watcher)
        assert time.monotonic() - began < SOON


def test_a_new_daemon_withholds_a_secret_that_was_set_after_the_start(program):
    text = """
        import os
        os.environ["SHOP_PASSWORD"] = "correct " + "horse"
        print("began", flush=True)
        pass  # stop
        plain, hidden = "staple", "correct " + "horse"
    """
    program.daemon.restart("--grace-ms", "50000")
    program.run_to(text, "stop", record=True)
    program.restart_daemon()
    assert (program.wait(), program.run_on()) == ("stop", "began\n")
    values = {it.name: it.value for it in program.session.variables("main")}
    assert (values["plain"].text, values["hidden"].marker) == ("staple", MARKER_WITHHELD)


def test_looking_for_the_daemon_shows_the_program_no_threads(program):
    program.run_to("import threading\nprint(threading.active_count())  # stop", "stop")
    program.daemon.kill()
    time.sleep(2)
    program.restart_daemon()
    assert (program.wait(), program.show("threading.active_count()")) == ("stop", "1")
    assert program.run_on() == "1\n"
