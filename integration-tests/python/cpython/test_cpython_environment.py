"""What CPython does so that a recording holds no secrets. The rules themselves are the daemon's."""

import pytest

from support.daemon import readable
from support.past import WITHHELD, Moment

BYSTANDER = "a-value-that-the-program-never-asks-for"


def is_kept(program, text):
    """Whether it is in an export, or in any file of the daemon's."""
    export = b"".join(program.client.session("program").export())
    program.daemon.restart(gently=True)
    return text.encode() in readable(export) + program.daemon.stored()


def test_the_environment_and_its_copies_are_withheld_whole(program):
    source = """
        import argparse, os, pathlib
        argparse.ArgumentParser().format_help(), pathlib.Path.home(), os.getenv("HOME")
        text, raw, copy, more = os.environ, os.environb, os.environ.copy(), {**os.environ, "A": "b"}
        filled = {}
        filled.update(os.environ)
        count = len(list(os.environ.items()))
        pass
    """
    session = program.record(source, BYSTANDER=BYSTANDER)
    variables = Moment(session).variables(depth=0)
    assert [variables[name] for name in ("text", "raw", "copy", "more", "filled")] == [WITHHELD] * 5
    assert not is_kept(program, BYSTANDER)


def test_a_stop_shows_it_and_steps_into_it_and_keeps_neither(program):
    program.write("import os\nenv = os.environ\nlen(env['BYSTANDER'])  # stop\npass  # end")
    program.spawn("-m", "stillframe", "--session=program", "--record", "--wait", program.file, BYSTANDER=BYSTANDER)
    program.attach()
    program.break_at("stop")
    program.start()
    assert program.variables()["env"].startswith("environ({")
    assert program.show("env['BYSTANDER']") == repr(BYSTANDER)
    while program.variables().get("value") != repr(BYSTANDER.encode()):
        program.step_in()
    assert [frame.path.rpartition(".")[2] for frame in program.frames] == ["__getitem__", "main"]
    program.run_on()
    assert Moment(program.session).variables()["env"] == WITHHELD
    assert not is_kept(program, BYSTANDER)


@pytest.mark.parametrize("then", ["pass", "del os.environ['APP_SECRET']", "os.environ['APP_SECRET'] = 'another one'"])
def test_a_variable_that_the_program_sets_is_known_to_be_secret(program, then):
    source = f"""
        import os
        os.environ["APP_SECRET"] = "open" + "sesame".upper()
        {then}
        copy = "open" + "sesame".upper()
        pass
    """
    assert Moment(program.record(source)).variables()["copy"] == WITHHELD
    assert not is_kept(program, "openSESAME")


def test_a_daemon_that_returns_learns_the_environment_again(patient_daemon, program):
    source = """
        import os
        os.environ["APP_SECRET"] = "open" + "sesame".upper()
        print("ready", flush=True)
        input()
        copy = os.environ["APP_SECRET"], os.environ["OLD_SECRET"]
        pass
    """
    script = program.write(source)
    program.spawn("-m", "stillframe", "--session=program", "--record", script, OLD_SECRET="from-the-start")
    assert program.read_line() == "ready"
    program.daemon.restart()
    assert program.finish("\n").stderr == ""
    assert Moment(program.client.session("program")).variables()["copy"] == [WITHHELD] * 2


@pytest.mark.parametrize(("flags", "setting"), [(["--record-secrets"], {}), ([], {"STILLFRAME_RECORD_SECRETS": "1"})])
def test_secrets_are_recorded_on_request(program, flags, setting):
    source = "import os\npassword = os.environ['APP_SECRET']\nassert 'STILLFRAME_RECORD_SECRETS' not in os.environ"
    assert program.record(source, *flags, APP_SECRET="openSESAME", **setting).get("main.password") == "openSESAME"


def test_a_frame_that_is_not_recorded_shows_at_a_stop_and_is_not_kept(program):
    source = """
        import colorsys
        colorsys.rgb_to_yiq(*[type("N", (int,), {"__repr__": lambda _: "only" + "shown".upper()})()] * 3)  # stop
    """
    program.launch(source, "--record-libraries=none")
    program.debugger.set_function_breakpoints("rgb_to_yiq")
    program.start()
    assert program.variables() == dict.fromkeys("rgb", "onlySHOWN")
    program.run_on()
    assert not is_kept(program, "onlySHOWN")
