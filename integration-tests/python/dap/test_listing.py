"""What a list of sessions says of each program, for a person who picks one to debug."""

import json

from dap.workbench import TRACED, tell


def listed(bench):
    keys = ("program", "language", "recorded", "state", "exit_code", "cause")
    return {it["name"]: tuple(it[key] for key in keys) for it in json.loads(bench.cli("sessions", "--json"))}


def test_a_launch_is_known_by_its_script_and_shows_what_it_is_doing(bench):
    script = bench.write("first = 1\ninput()\n", "shop.py")
    editor, _ = bench.launch("integratedTerminal", [*TRACED, script])
    editor.set_breakpoints(script, 2)
    editor.start()
    assert list(listed(bench).values()) == [("shop.py", "python", False, "stopped", None, None)]

    editor.request("continue", threadId=editor.thread)
    assert list(listed(bench).values()) == [("shop.py", "python", False, "running", None, None)]
    tell(bench.terminal)
    editor.wait_exit()
    assert list(listed(bench).values()) == [("shop.py", "python", False, "ended", 0, None)]


def test_how_each_program_ended_is_listed_after_a_restart_with_none_woken(bench, ledger):
    scripts = {"raises": "{}['tax']", "exits": "exit(3)", "rambles": "raise ValueError('é' * 500)"}
    for name, text in scripts.items():
        bench.spawn(*TRACED, "--record", bench.write(text, f"{name}.py").path).wait()
    waiting = bench.spawn(*TRACED, "--session", "waits", bench.write("print(flush=True)\ninput()", "idle.py").path)
    waiting.stdout.readline()
    bench.cli("fork", "copy", "--session", "raises")
    bench.daemon.kill()
    waiting.kill()
    bench.start_daemon_again()

    assert listed(bench) == {
        "app": (None, None, False, "idle", None, None),
        "raises": ("raises.py", "python", True, "crashed", 1, "KeyError: 'tax'"),
        "copy": ("raises.py", "python", True, "crashed", 1, "KeyError: 'tax'"),
        "exits": ("exits.py", "python", True, "crashed", 3, None),
        "rambles": ("rambles.py", "python", True, "crashed", 1, f"ValueError: {'é' * 54}…"),
        "waits": ("idle.py", "python", False, "lost", None, None),
    }
    rows = {row.split()[0]: row for row in bench.cli("sessions").splitlines()}
    assert rows["raises"].endswith("raises.py   mirrored, crashed (KeyError: 'tax'), recorded, asleep")
    assert "crashed (status 3)" in rows["exits"]
