"""A Python program and its debugger outlast a restart of the daemon."""

import pytest

from stillframe.v1.debugger_pb2 import PHASE_STOPPED
from support.past import timeline

pytestmark = pytest.mark.usefixtures("patient_daemon")

LOOP = """
    items = []
    for n in range(3):  # for
        items.append(n)  # append
    print(items)  # end
"""


@pytest.mark.parametrize(("record", "gently"), [(False, False), (True, False), (True, True)])
def test_the_next_step_works_and_the_breakpoints_stay(program, record, gently):
    program.run_to(LOOP, "append", record=record)
    program.restart_daemon(gently=gently)
    assert (program.wait(), program.next(), program.show("items")) == ("append", "for", "[0]")
    assert (program.resume(), program.show("n")) == ("append", "1")
    assert program.run_on() == "[0, 1, 2]\n"


def test_what_is_recorded_while_the_daemon_is_away_is_sent_when_it_returns(program):
    program.launch("print('ready', flush=True); input()\n" + LOOP.replace("\n    ", "\n"), "--record", wait=False)
    assert program.read_line() == "ready"
    program.debugger.detach()
    program.daemon.kill()
    program.type_line()
    program.daemon.restart()
    ending = program.finish()
    assert (ending.code, ending.stdout, ending.stderr) == (0, "[0, 1, 2]\n", "")
    assert not program.session.describe().gaps
    assert [it.variables()["items"] for it in timeline(program.session) if it.marker == "append"] == [[], [0], [0, 1]]


def test_an_ephemeral_session_is_made_again_with_the_programs_present_state(program):
    program.launch(LOOP, "--record", "--ephemeral")
    program.break_at("end")
    program.start()
    first = program.session.key
    program.daemon.restart()
    program.attach()
    assert (program.debugger.wait().phase, program.session.key != first) == (PHASE_STOPPED, True)
    assert (program.session.get("main.items == [0, 1, 2]"), program.session.describe().ephemeral) == (True, True)
    assert program.run_on() == "[0, 1, 2]\n"
