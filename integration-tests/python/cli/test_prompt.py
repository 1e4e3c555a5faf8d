"""`stillframe debug`, in a real terminal and on a pipe."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios

import pytest

from support.patients import SHOP, SPINNER, await_ends
from support.program import line_of

UP, LEFT, TAB, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\t", "\x03", "\x04"
CONTROL = re.compile(r"\x1b\[[?\d;]*[A-Za-z]|[\r\a]")
# The line editor switches bracketed paste on when it has the terminal, and then draws the prompt.
PROMPT = r"\x1b\[\?2004h.*?\((stillframe[^)]*)\)"


class Terminal:
    """A person at a pseudo-terminal."""

    def __init__(self, command, program):
        self._master, self._slave = pty.openpty()
        self._unread, self._modes = b"", termios.tcgetattr(self._slave)
        # Python code between fork and exec would wake gRPC's threads in the child, where they can abort it.
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=program.folder,
            env=program.daemon.env | {"TERM": "xterm"},
            **dict.fromkeys(["stdin", "stdout", "stderr"], self._slave),
        )

    def press(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, pattern):
        """Gives the match, and the text before it."""
        while not (found := re.search(pattern.encode(), self._unread, re.DOTALL)):
            assert select.select([self._master], [], [], 60)[0], f"no {pattern} in {self._unread}"
            self._unread += os.read(self._master, 1 << 16)
        self.raw, self._unread = self._unread[: found.start()].decode(), self._unread[found.end() :]
        return [it.decode() for it in found.groups()], CONTROL.sub("", self.raw)

    def answer(self):
        """What is printed up to the next prompt."""
        (self.prompt,), text = self.expect(PROMPT)
        return text

    def enter(self, keys):
        self.press(keys + "\r")
        self.expect(r"\x1b\[\?2004l.*?\n")
        return self.answer()

    def assert_ends_sanely(self):
        assert self.process.wait() == 0
        assert termios.tcgetattr(self._slave) == self._modes

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)


@pytest.fixture
def debug(binary, program):
    terminals = []

    def start(*arguments):
        terminals.append(Terminal([binary, "debug", *arguments], program))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


@pytest.fixture
def piped(binary, program):
    """Gives each command's answer, by the command."""

    def run(arguments, *commands):
        done = subprocess.run(
            [binary, "debug", *arguments],
            input="\n".join(commands),
            cwd=program.folder,
            env=program.daemon.env | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        first, *rest = re.split(r"^\(stillframe[^)]*\) (.*)\n", done.stdout, flags=re.MULTILINE)
        return {"status": done.returncode, "first": first, **dict(zip(rest[::2], rest[1::2], strict=True))}

    return run


def test_from_a_crash_to_its_cause(program, debug):
    file = program.write(SHOP, "shop.py")
    cause, crash, add = (f"shop.py:{line_of(file, it)}" for it in ("cause", "crash", "add"))
    terminal = debug("--", sys.executable, "-m", "stillframe", "shop.py")
    assert "shop.py:1" in terminal.answer()

    assert add in terminal.enter(f"tbr{TAB} sho{TAB}:{line_of(file, 'add')} if price == 4")
    stop = terminal.enter("c")
    assert "added food" in stop and "added toy" not in stop and add in stop
    assert terminal.enter(f"p pric{TAB}") == "4\n"
    assert terminal.enter(f"{UP}{LEFT * 5}-") == "-4\n"
    assert "print(" in terminal.enter("n") and "share(" in terminal.enter("")

    stop = terminal.enter("c")
    assert "ZeroDivisionError" in stop and crash in stop
    origin = terminal.enter(f"ori{TAB} divi{TAB}")
    assert cause in origin and "RATES.get(kind, 0) - 5" in origin
    assert "\x1b[36m" in terminal.raw

    at = re.findall(r"^(\d+(?:\.\d+)?) .*" + cause, origin, re.MULTILINE)[-1]
    assert "rate at shop.py" in terminal.enter(f"goto {at}")
    assert terminal.prompt.startswith("stillframe past ")
    assert terminal.enter("p kind") == "'book'\n"
    assert "main at" in terminal.enter("up")
    assert re.findall(r"^ +[\d.]+ +(\d+) ", terminal.enter('history order["total"]'), re.MULTILINE)[:3] == [
        "17",
        "7",
        "3",
    ]
    assert "main at" in terminal.enter("reverse-finish")
    assert crash in terminal.enter("present") and terminal.prompt == "stillframe"

    assert "has ended with status 1" in terminal.enter("c") and terminal.prompt == "stillframe ended"
    assert "has ended here" in terminal.enter("c")
    terminal.enter("b rate")
    assert cause in terminal.enter("rc")
    terminal.press(CTRL_D)
    terminal.assert_ends_sanely()

    again = debug()
    again.answer()
    assert again.prompt == "stillframe ended"
    assert "calls of rate" in again.enter(UP * 2)
    again.process.send_signal(signal.SIGTERM)
    again.assert_ends_sanely()


def test_the_program_has_the_keyboard_only_while_it_runs(program, debug):
    program.write(
        """
        import getpass, sys, tty

        name = input("name? ")
        word = getpass.getpass("word? ")
        tty.setraw(0)
        print("got", name, len(word), sys.stdout.isatty(), end="")
        breakpoint()
        """
    )
    terminal = debug(sys.executable, "main.py")
    terminal.answer()
    terminal.press("c\r")
    terminal.expect(r"name\? ")
    terminal.press(CTRL_C)
    assert "main.py:3" in terminal.answer()
    assert terminal.enter("p 6 * 7") == "42\n"

    terminal.press("c\r")
    terminal.expect(r"\x1b\[\?2004l")
    terminal.press("Ada\r")
    terminal.expect(r"word\? ")
    terminal.press("hu" + CTRL_C)
    terminal.answer()
    assert terminal.enter("p 6 * 7") == "42\n"

    terminal.press("c\r")
    terminal.expect(r"\x1b\[\?2004l")
    terminal.press("sh\r")
    stop = terminal.answer()
    assert "got Ada 4 True\n" in stop and "hush" not in stop
    terminal.press("q\r")
    terminal.assert_ends_sanely()


def test_ctrl_c_pauses_and_quitting_ends_all_that_was_launched(program, debug):
    program.write(SPINNER)
    terminal = debug("--no-record", "--", sys.executable, "main.py")
    terminal.answer()
    terminal.press("run\r")
    processes, _ = terminal.expect(r"processes (\d+) (\d+)\r")
    # What is typed ahead, and not read by the program, is for the prompt.
    terminal.press("p 6 *")
    terminal.expect(r"p 6 \*")
    terminal.press(CTRL_C)
    assert "main.py:" in terminal.answer()
    assert terminal.enter(" 7") == "42\n"
    assert "not recorded" in terminal.enter("rn")

    terminal.press("__import__('time').sleep(print('asleep', flush=True) or 5)\r")
    terminal.expect(r"asleep\r")
    terminal.press(CTRL_C)
    assert "Cancelled" in terminal.answer()
    terminal.press("quit\r")
    terminal.assert_ends_sanely()
    await_ends(processes)


@pytest.mark.parametrize("command", ["until 99", "next 1000000000"])
def test_ctrl_c_ends_a_run_of_steps_wherever_it_lands(program, debug, command):
    program.write("turn = 0\nwhile True:\n    turn += 1\n    print('turn', turn, flush=True)")
    terminal = debug(sys.executable, "main.py")
    terminal.answer()
    for _ in range(20):
        terminal.press(command + "\r")
        terminal.expect(r"\x1b\[\?2004l.*?turn \d+\r")
        terminal.press(CTRL_C)
        assert "main.py:" in terminal.answer()
    assert int(terminal.enter("p turn")) >= 20


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_a_debugger_that_is_ended_leaves_no_program(program, debug, ending):
    program.write(SPINNER)
    terminal = debug("--no-record", sys.executable, "main.py")
    terminal.answer()
    terminal.press("c\r")
    processes, _ = terminal.expect(r"processes (\d+) (\d+)\r")
    terminal.process.send_signal(ending)
    await_ends(processes)


def test_piped_commands(program, piped):
    file = program.write(SHOP, "shop.py")
    add, say, crash = (line_of(file, it) for it in ("add", "say", "crash"))
    answers = piped(
        ["shop.py"],
        *[
            "b 999",
            "b shop.py",
            "b nowhere.py:1",
            "frobnicate",
            "goto soon",
            f"b {add}",
            "restart",
            "run",
            f"clear shop.py:{add}",
        ],
        *['watch order["total"] if kind == "toy"', "continue", "info breakpoints", "delete", "pp order", "list"],
        *["until 18", "step", "bt", "finish", "rs", "locals", "present", "cont", "failure", "output", "lines"],
        *[f"trace {say} kind, price * 2 if price > 3", "calls rate --limit 2", "origin nothing", "up", "origin kind"],
        *(options := [f"trace {say} kind --if {it}" for it in ("'price > 3'", '"price > 3"')]),
        f"trace {say} kind --if=price > 3",
    )
    assert answers["status"] == 0
    assert "no statement is on line 999" in answers["b 999"]
    assert "Add a line" in answers["b shop.py"]
    assert "whole path" in answers["b nowhere.py:1"]
    assert "`help` lists them" in answers["frobnicate"]
    assert "not a position" in answers["goto soon"]
    assert f"main at shop.py:{add}" in answers["run"]
    assert f"main at shop.py:{say}" in answers["continue"]
    assert 'changes of order["total"] if kind == "toy"' in answers["info breakpoints"]
    assert "['total'] = 7" in answers["pp order"]
    assert re.search(rf"{say} +-> +print", answers["list"])
    assert "added toy" in answers["until 18"]
    assert re.findall(r"#\d (\w+)", answers["bt"]) == ["rate", "main", "shop"]
    assert "(return) rate = -5" in answers["finish"] and "rate at" in answers["rs"]
    assert "found = -5" in answers["locals"]
    assert f"shop.py:{crash}" in answers["failure"] and "ZeroDivisionError" in answers["failure"]
    assert "added book" in answers["output"]
    assert re.search(r"3 .*return found", answers["lines"])
    trace = answers[f"trace {say} kind, price * 2 if price > 3"]
    assert "'toy'" in trace and "20" in trace and "'food'" not in trace
    for command in [*options, f"trace {say} kind --if=price > 3"]:
        assert re.findall(r"kind = '(\w+)'", answers[command]) == ["toy", "book"]
    assert "'toy'" in answers["calls rate --limit 2"] and "'book'" not in answers["calls rate --limit 2"]
    assert "`nothing` is not defined" in answers["origin nothing"]
    assert "'book'" in answers["origin kind"]


def test_args_leaves_out_the_other_variables(program, piped):
    file = program.write(SHOP, "shop.py")
    commands = [f"b {line_of(file, 'cause') + 1}", "c", "args", "rn", "a", "up", "info args"]
    answers = piped(["shop.py"], *commands)
    assert (answers["args"], answers["a"]) == ("kind = 'food'\n",) * 2
    assert answers["info args"] == "There are none.\n"
    assert "`locals` includes them" in piped(["--no-record", "shop.py"], *commands)["args"]


def test_a_call_has_its_many_arguments_or_says_how_many_are_left_out(program, piped):
    def parameters(count):
        return ", ".join(f"a{it}={it}" for it in range(count))

    program.write(f"def some({parameters(60)}):\n    pass\ndef many({parameters(300)}):\n    pass\nsome()\nmany()")
    answers = piped(["main.py"], "b 2", "b 4", "c", "args", "continue", "a", "calls many")
    assert answers["args"].splitlines() == [f"a{it} = {it}" for it in range(60)]
    assert "too many arguments" in answers["a"]
    assert "a254=254, and 45 more)" in answers["calls many"]


def test_a_breakpoint_says_while_no_function_has_its_name(program, piped):
    program.write("def later():\n    pass", "other.py")
    program.write("def rate():\n    pass\nimport other\nother.later()")
    answers = piped(["main.py"], "b rate", "b rat", "b later", "c", "b")
    doubt = "has a function of that name"
    assert [doubt in answers[it] for it in ("b rate", "b rat", "b later")] == [False, True, True]
    assert [doubt in line for line in answers["b"].splitlines()] == [False, True, False]


def test_a_file_opens_and_an_attached_program_runs_on(program, piped):
    program.spawn("-m", "stillframe", "--out", "run.stillframe", program.write(SHOP))
    program.finish()
    assert piped(["run.stillframe"], "p total")["p total"] == "17\n"

    waiter = program.write('text = "\\x1b[2J"\nprint(input())  # last')
    program.spawn("-m", "stillframe", "--session", "waiter", "--wait", waiter)
    program.client.attach("waiter", wait=True).detach(suspend=True)
    answers = piped(["--session", "waiter"], "n", "p type('T', (), {'__repr__': lambda _: text})()", "restart")
    assert "not launched here" in answers["restart"]
    assert "\x1b" not in "".join(map(str, answers.values()))
    assert program.finish("free\n").stdout == "free\n"


def test_a_command_that_makes_no_session_is_told_the_cure(piped):
    answers = piped(["--", "sh", "-c", "echo plain"])
    assert answers["status"] == 1
    assert "plain\n" in answers["first"] and "python -m stillframe" in answers["first"]
    assert piped(["--session", "one", "true"])["status"] == 2
