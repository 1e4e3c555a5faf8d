"""A program's Python children are sessions too."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stillframe import _native
from stillframe.v1.debugger_pb2 import PHASE_ENDED
from support.past import moments
from support.program import SESSION

WORK = """
    import os, sys
    def work(n):
        doubled = n * 2  # work
        return doubled  # done
    if __name__ == "__main__":
        print(work(21), sys.argv[1:])
"""
POOL = """
    import concurrent.futures, multiprocessing, work
    if __name__ == "__main__":
        with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context({!r})) as pool:
            print(pool.submit(work.work, 21).result(), ["x"])
"""
COMMANDS = {
    "a script": "subprocess.run([python, 'work.py', 'x'])",
    "a module": "subprocess.run([python, '-u', '-m', 'work', 'x'], close_fds=False)",
    "an empty environment": "subprocess.run([python, 'work.py', 'x'], env={})",
    "an isolated Python": "subprocess.run([python, '-I', 'work.py', 'x'])",
    "no site": "subprocess.run([python, '-Smwork', 'x'])",
    "code": """subprocess.run([python, '-Ec', 'import sys, work; print(work.work(21), sys.argv[1:])', 'x'])""",
    "a shell": "subprocess.run(f'cd . && {python} work.py x', shell=True)",
    "a shell that sets the path": "subprocess.run(f'PYTHONPATH=src {python} work.py x', shell=True)",
    "a script that sets the path": "subprocess.run(['./wrapper', 'x'], env={'FIRST': 'export PYTHONPATH=src'})",
    "env, which unsets the path": "subprocess.run(['env', '-u', 'PYTHONPATH', python, 'work.py', 'x'])",
    "a script that names Python": "subprocess.run(['./tool', 'x'])",
    "a script that runs Python": "subprocess.run(['./wrapper', 'x'])",
    "system": "os.system(f'{python} work.py x')",
    "posix_spawn": "os.waitpid(os.posix_spawn(python, [python, 'work.py', 'x'], os.environ), 0)",
    "exec": "os.execv(python, [python, 'work.py', 'x'])",
}


def follow(program, text, *options):
    program.file = program.write(WORK, "work.py")
    program.write(f"#!{sys.executable}\nimport runpy; runpy.run_module('work', run_name='__main__')", "tool").chmod(
        0o700
    )
    program.write(f'#!/bin/sh\nset -e\n$FIRST\n{sys.executable} work.py "$@"', "wrapper").chmod(0o700)
    program.launch(text, *options)
    program.debugger.configure(follows_children=True)
    return program.child()


def stop_and_finish(program, child):
    child.break_at("work")
    assert (child.start(), child.show("n")) == ("work", "21")
    assert child.session.describe().name == f"{SESSION}-{child.show('os.getpid()')}"
    child.debugger.resume()
    assert (child.debugger.wait().phase, child.debugger.status.exit_code) == (PHASE_ENDED, 0)
    ending = program.finish()
    assert (ending.code, ending.stdout, ending.stderr) == (0, "42 ['x']\n", "")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_worker_of_a_pool_stops_and_is_recorded(program, method):
    parent, child = program, follow(program, POOL.format(method), "--record")
    if method == "forkserver":
        child.debugger.configure(follows_children=True)
        parent, child = child, child.child()
    assert child.session.describe().parent == parent.session.describe().id
    stop_and_finish(program, child)
    assert moments(child.session)["done"].variables() == {"n": 21, "doubled": 42}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_that_runs_python_stops(program, command):
    stop_and_finish(
        program, follow(program, f"import os, subprocess, sys; python = sys.executable\n{COMMANDS[command]}")
    )


PROBE = """
    import os, sys
    print(sorted(it for it in os.environ.items() if it[0] != "_"), sys.path, sys.argv, sys.orig_argv, sys.flags)
    print(sorted(sys.modules), getattr(sys.modules.get("sitecustomize"), "MINE", None))
    raise SystemExit(3)
"""


@pytest.mark.parametrize(("before", "flags"), [([], []), ([], ["-I"]), (["env", "PYTHONPATH=custom:src"], [])])
@pytest.mark.parametrize("path", [{}, {"PYTHONPATH": "custom"}])
def test_a_child_is_as_it_would_be_alone(program, before, flags, path):
    program.write(PROBE, "probe.py")
    program.write("MINE = 'mine'", "custom/sitecustomize.py")
    script = program.write(f"""
        import subprocess, sys
        print(subprocess.run([*{before}, sys.executable, *{flags}, "probe.py", "x"]).returncode, flush=True)
        subprocess.run(["env"], env={{"ONLY": "this"}})
    """)
    program.spawn(script, **path)
    alone = program.finish()
    program.spawn("-m", "stillframe", "--session", SESSION, script, **path)
    assert program.finish() == alone
    child, parent = program.client.sessions()
    assert (child.parent, parent.name) == (parent.id, SESSION)
    assert program.client.attach(child.id).status.exit_code == 3
    assert f"child of {SESSION}" in program.cli("sessions").stdout
    assert program.cli("stack").stderr == f"Using session {SESSION}."


@pytest.mark.parametrize(
    "start", ["subprocess.run([sys.executable, 'work.py'])", "os.fork() or os._exit(0); os.wait()"]
)
def test_a_flag_turns_following_off(program, start):
    program.write(WORK, "work.py")
    program.record(f"import os, subprocess, sys\n{start}", "--no-children")
    assert [it.name for it in program.client.sessions()] == [SESSION]


@pytest.mark.parametrize(
    "start",
    [
        "subprocess.run([sys.executable, '-c', 'import work; work.work(None)'])",
        "import work; multiprocessing.get_context('fork').Process(target=work.work, args=[None]).start()",
    ],
)
def test_an_exception_that_ends_a_child_stops_it(program, start):
    child = follow(program, f"import multiprocessing, subprocess, sys\n{start}", "--record")
    assert (child.start(uncaught=True), child.stop.exception.type_name) == ("work", "TypeError")
    child.debugger.resume()
    status = child.debugger.wait()
    assert (status.exit_code, status.exit_cause.partition(":")[0]) == (1, "TypeError")
    assert next(child.session.frames()).path == "work.work"


def test_a_child_stops_waiting_when_its_parents_debugger_leaves(program):
    program.launch("import subprocess, sys; subprocess.run([sys.executable, '-c', 'print(1)'])")
    program.debugger.configure(follows_children=True)
    program.debugger.child()
    assert program.run_on() == "1\n"


def test_a_debugger_that_comes_later_hears_of_the_children_that_run(program):
    source = """
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "pass"])
        subprocess.run([sys.executable, "-c", "import os; print(os.getpid(), flush=True); input()"])
    """
    program.spawn("-m", "stillframe", "--session", SESSION, program.write(source))
    pid = program.read_line()
    program.attach()
    program.debugger.configure()
    assert program.debugger.child().name == f"{SESSION}-{pid}"
    assert program.finish("\n").code == 0


def test_many_forks_beside_a_busy_thread_all_end(program):
    source = """
        import os, threading, warnings
        warnings.simplefilter("ignore")
        is_done = False
        def spin():
            while not is_done:
                done.wait(0.001)
        done = threading.Event()
        threading.Thread(target=spin).start()
        for n in range(20):
            if (child := os.fork()) == 0:
                os._exit(n)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == n
        is_done = True
    """
    program.record(source, "--record-libraries", "none")
    children = [it for it in program.client.sessions() if it.parent]
    assert [program.client.attach(it.id).status.exit_code for it in children] == [*reversed(range(20))]


def test_the_functions_that_start_programs_stay_what_they_were(program):
    source = """
        import os, pickle, subprocess
        print([pickle.loads(pickle.dumps(it)) is it for it in (os._exit, os.execv)])
        print(os.system, os.system(command="true"))
        for wrong in (lambda: os.execv("no", ["no"]), lambda: os.execv(1, 2), lambda: subprocess.run(["no"])):
            try:
                wrong()
            except (OSError, TypeError) as error:
                print(repr(error))
    """
    alone = subprocess.check_output([sys.executable, program.write(source)], text=True, env=os.environ)
    program.spawn("-m", "stillframe", program.file)
    assert program.finish().stdout == alone


@pytest.mark.parametrize(
    ("close", "options"),
    [
        ("os.closerange(3, 4096)", ["--record"]),
        ("import ctypes; [*map(ctypes.CDLL(None).close, range(3, 256))]", ["--record"]),
        ("for it in range(3, 256): os.dup2(1, it)", []),
    ],
)
def test_a_child_that_takes_over_descriptors_keeps_its_files_and_its_session(program, close, options):
    source = f"""
        import os, work
        if os.fork():
            raise SystemExit(os.wait()[1])
        {close}
        files = [open(f"file{{it}}", "w+") for it in range(20)]
        print(work.work(21), ["x"] + [text for it in files if (text := open(it.name).read() + it.read())])
    """
    stop_and_finish(program, follow(program, source, *options))


def test_the_debugger_has_no_descriptor_among_the_programs(program, tmp_path):
    source = """
        import os
        print(sorted(os.listdir("/proc/self/fd")), flush=True)
        os.closerange(3, 4096)
        total = 42  # counts
    """
    alone = subprocess.check_output([sys.executable, program.write(source)], text=True)
    options = "--record", "--out", "run.stillframe", "--session", SESSION
    program.spawn("-m", "stillframe", *options, program.file, STILLFRAME_HOME=str(tmp_path / "none"))
    ending = program.finish()
    assert (ending.code, ending.stdout, ending.stderr) == (0, alone, "")
    assert program.cli("import", str(tmp_path / "run.stillframe")).code == 0
    assert program.cli("get", "main.total").stdout == "42"


def test_a_program_that_is_killed_is_known_to_have_ended_though_its_child_lives(program):
    program.launch("import os, signal\nos.kill(os.getpid(), signal.SIGKILL) if os.fork() else input()", "--no-children")
    program.debugger.configure()
    assert program.debugger.wait().phase == PHASE_ENDED
    program.finish("\n")


def test_a_child_that_has_another_copy_of_the_package_is_debugged_by_that_one(program, tmp_path):
    native = Path(_native.__file__)
    others = shutil.ignore_patterns("v1", "*.so*")
    shutil.copy(native, shutil.copytree(native.parent, tmp_path / "copy/stillframe", ignore=others))
    program.write('import stillframe\nwith stillframe.record():\n    print("recorded")', "child.py")
    parent = program.write("import os, sys\ndel os.environ['PYTHONPATH']\nos.system(sys.executable + ' child.py')")
    program.spawn("-m", "stillframe", "--record", parent, PYTHONPATH=str(tmp_path / "copy"))
    assert program.finish().stdout == "recorded\n"


def test_the_console_says_once_why_a_child_may_not_be_followed(program, tmp_path):
    other = program.write("#!/bin/sh", "python3.8")
    other.chmod(0o700)
    program.write(f"#!{sys.executable}", "plain").chmod(0o700)
    program.write(f"#!{sys.executable} -I", "isolated").chmod(0o700)
    source = """
        import subprocess, sys
        pythons = [["./python3.8"], [sys.executable, "-I"], [sys.executable, "-c", ""], ["./plain"]]
        for command in [["true"], *pythons, ["./isolated"], ["sh", "-c", f"env -i {sys.executable}"]] * 2:
            subprocess.run(command, input=b"")
        print()  # ends
    """
    program.run_to(source, "ends")
    assert program.console.splitlines() == [
        "The child `true` is not Python. Any Python that it starts is not followed.",
        "./python3.8 is another Python. "
        "It is followed only if it is of the same version, or has the package stillframe.",
        "A child Python that has -E, -I or -S and reads its standard input is not followed.",
        *(
            f"The child `{name}` is not Python. A Python that it starts is not followed if that gets -E, -I, -S or "
            "a new environment, or gets a new PYTHONPATH and does not have the package stillframe installed."
            for name in ("isolated", "sh")
        ),
    ]


@pytest.mark.parametrize("flag", ["-E", "-I"])
def test_a_python_that_ignores_its_environment_takes_no_code_from_it(program, flag):
    folder = program.write("print('taken')", "planted/sitecustomize.py").parent
    outputs = [
        subprocess.check_output([sys.executable, *flags, "-c", ""], env={"STILLFRAME_CHILD": folder}, text=True)
        for flags in ([], [flag])
    ]
    assert outputs == ["taken\n", ""]
