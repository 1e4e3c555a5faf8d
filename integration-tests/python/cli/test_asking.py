"""The commands that ask about a recording. One daemon holds the recordings that they all read."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
import textwrap

import pytest

from support.daemon import Daemon
from support.shop import SHOP

RUNAWAY = f"""
    def dive(depth):
        return dive(depth + 1)

    {"; ".join(f"name{number} = 0" for number in range(40))}

    def start(first):
        step = 1
        return dive((lambda: first + step)())

    start(0)
"""

ODD = r"""
    import sys

    sizes = {"it's": 2}
    total = sizes["it's"] + 1  # CONTROL
    print("\x1b[2Jone\ttwo", end="")
    print(" three\nfour")
    print("oops", file=sys.stderr)
    raise ValueError("\x1b[2Jbad")
""".replace("CONTROL", "\x1b[2J")

SCRIPTS = {"shop": SHOP, "runaway": RUNAWAY, "odd": ODD, "fine": "count = 1"}


class Terminal:
    """A person in the folder of the scripts."""

    def __init__(self, binary, daemon, folder):
        self.binary, self.env, self.folder = binary, daemon.env, folder

    def run(self, command, session="shop", status=0, env=None, **options):
        words = [self.binary, *shlex.split(command), *(["--session", session] if session else [])]
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        done = subprocess.run(words, env=self.env | (env or {}), check=False, **options)
        assert done.returncode == status, done.stdout
        return done.stdout

    def json(self, command, **options):
        return json.loads(self.run(f"{command} --json", **options))

    def read(self, command, **options):
        """The lines that are printed, with `@` for each position and one space for several."""
        text = re.sub(r"(?m)(^|(?<=raised at ))\d+(\.\d+)?", "@", self.run(command, **options))
        return [" ".join(line.split()) for line in text.splitlines()]


@pytest.fixture(scope="module")
def terminal(binary, tmp_path_factory):
    daemon, folder = Daemon(binary, tmp_path_factory.mktemp("home")), tmp_path_factory.mktemp("scripts").resolve()
    try:
        for name, text in SCRIPTS.items():
            (folder / f"{name}.py").write_text(textwrap.dedent(text).lstrip("\n"))
        for arguments in [*(["--record", f"{name}.py"] for name in SCRIPTS), ["--session", "unrecorded", "fine.py"]]:
            command = [sys.executable, "-m", "stillframe", *arguments]
            subprocess.run(command, env=daemon.env, cwd=folder, capture_output=True, check=False)
        yield Terminal(binary, daemon, folder)
    finally:
        daemon.kill()


def test_an_export_keeps_the_name_of_its_program(terminal, tmp_path):
    terminal.run(f"export {tmp_path}/shop.stillframe")
    copy = terminal.json(f"import {tmp_path}/shop.stillframe", session="copy")
    assert (copy["name"], copy["program"]) == ("copy", "shop.py")


def variables(frame):
    return {it["name"]: it["value"] for it in frame["variables"]}


def test_failure_shows_the_exception_and_each_frame_with_its_line_and_variables(terminal):
    failure = terminal.json("failure")
    top, *_, bottom = failure["frames"]

    assert (failure["cause"], failure["end"], failure["exit_code"]) == ("KeyError: 'bo165'", "failed", 1)
    assert failure["exception"] == {"type": "KeyError", "message": "'bo165'"}
    assert (top["file"], top["line"], variables(top)) == (str(terminal.folder / "shop.py"), 4, {"kind": "'bo165'"})
    assert variables(bottom)["RATES"] == "{'book': 5, 'toy': 20}"
    assert terminal.run(f"get kind --from {top['procedure']} --at {failure['at']}") == "'bo165'\n"
    assert terminal.read("failure")[:6] == [
        "KeyError: 'bo165'",
        "It was raised at @.",
        "",
        "#4 shop.rate shop.py:4",
        "> return RATES[kind]",
        "kind = 'bo165'",
    ]
    assert terminal.json("failure", session="fine")["end"] == "succeeded"


def test_failure_keeps_both_ends_of_a_runaway_recursion_and_says_what_it_left_out(terminal):
    failure, text = terminal.json("failure", session="runaway"), terminal.run("failure", session="runaway")
    top, *_, start, bottom = failure["frames"]

    assert (len(failure["frames"]), failure["frames_left_out"]) == (20, top["depth"] - 20)
    assert variables(start) == {"first": "0", "step": "1"}
    assert (len(bottom["variables"]), bottom["variables_left_out"]) == (30, 14)
    assert "dive" not in variables(bottom)
    assert f"… {failure['frames_left_out']} more frames\n" in text
    assert "… 14 more variables\n" in text
    command = re.search("`stillframe (.*)` lists every frame", text)[1]
    assert terminal.run(command, session=None).count("runaway.dive") == top["depth"] - 2


def test_trace_prints_the_values_before_each_run(terminal):
    assert terminal.read("trace shop.py:16 kind 'total + gross'") == [
        "shop.py:16 total += gross",
        "@ kind = 'book', total + gross = 105",
        "@ kind = 'toy', total + gross = 165",
    ]
    (hit,) = terminal.json("trace shop.py:16 gross missing --if 'net < 100'")["hits"]
    assert (hit["names"], hit["values"][0], hit["values"][1][0]) == (["gross", "missing"], "60", "<")
    assert terminal.json("trace shop.py:7 --backwards --limit 1")["hits"][0]["values"] == ["'bo165'", "165"]


def test_a_file_is_named_by_a_relative_path_an_absolute_one_or_its_name(terminal):
    file = terminal.folder / "shop.py"
    for spelling, folder in [("./shop.py", file.parent), (f"../{file.parent.name}/shop.py", file.parent), (file, "/")]:
        assert terminal.json(f"trace {spelling}:16", cwd=folder)["file"] == str(file)
    assert terminal.json("lines shop.py", cwd="/")["file"] == str(file)


@pytest.mark.parametrize(
    "command", ["trace shop.py:7 net", "calls", "calls price", "output", "history total --from shop.main"]
)
def test_the_last_line_of_a_part_leads_to_the_next(terminal, command):
    whole, parts, start = terminal.json(command), [], ""
    (key,) = (key for key, value in whole.items() if isinstance(value, list))
    while start is not None:
        parts += terminal.json(f"{command} --limit 2 {start}")[key]
        hint = re.search("Add `(--start .*)`", terminal.run(f"{command} --limit 2 {start}"))
        start = hint and hint[1]

    assert len(parts) > 2
    assert parts == whole[key]


def test_calls_prints_a_tree_or_the_calls_of_one_procedure(terminal):
    assert terminal.read("calls price") == [
        "@ shop.price(kind='book', net=100) -> 105 shop.py:7",
        "@ shop.price(kind='toy', net=50) -> 60 shop.py:7",
        "@ shop.price(kind='bo165', net=165) raised KeyError: 'bo165' shop.py:7",
    ]
    tree = terminal.json("calls --depth 2")["calls"]
    assert [(it["level"], it["procedure"]) for it in tree] == [(0, "shop"), (1, "shop.main"), *[(2, "shop.price")] * 3]
    for option in (f"--at {tree[2]['at']}", f"--frame {tree[2]['frame']}"):
        outer, inner = terminal.run(f"calls {option}").splitlines()
        assert inner.index("shop.rate(kind='book') -> 5") == outer.index("shop.price") + 2


def test_origin_ends_with_a_command_that_goes_on_from_each_operand(terminal):
    steps = terminal.json("origin kind")["steps"]
    assert [(it["name"], it["line"], it["passage"]) for it in steps] == [
        ("kind", 7, "passed"),
        ("kind", 20, "passed"),
        ("copy", 19, "stored"),
        ("wanted", 18, "stored"),
    ]
    assert terminal.read("origin copy --from shop.main")[:2] == [
        "@ copy = 'bo165' stored in shop.main shop.py:19",
        "> copy = wanted",
    ]
    for session, name, operand in [("shop", "kind", "total = 165"), ("odd", "total", 'sizes["it\'s"] = 2')]:
        text = terminal.run(f"origin {name}", session=session)
        command = re.search(f"\n  {re.escape(operand)}\n +stillframe (.*)", text)[1]
        assert terminal.json(command, session=None)["steps"][0]["value"] == operand.split()[-1]


def test_lines_prints_the_source_with_counts_in_the_margin(terminal):
    counts = terminal.json("lines shop.py")

    assert (counts["lines"]["7"], counts["never_ran"], counts["notice"]) == (3, [9], None)
    assert terminal.run("lines shop.py").splitlines()[5:10] == [
        "    5 |",
        "1   6 | def price(kind, net):",
        "3   7 |     tax = net * rate(kind) // 100",
        "2   8 |     if net > 1000:",
        "0   9 |         tax = 0",
    ]


def test_output_prints_each_line_with_the_statement_that_began_it(terminal):
    assert terminal.read("output", session="odd")[:3] == [
        r"@ odd.py:5 \u001b[2Jone two three",
        "@ odd.py:6 four",
        "@ odd.py:7 oops",
    ]
    pieces = terminal.json("output", session="odd")["output"]
    assert "".join(it["text"] for it in pieces if it["channel"] == "stdout") == "\x1b[2Jone\ttwo three\nfour\n"


@pytest.mark.parametrize("command", ["failure", "trace odd.py:4", "calls", "origin total", "lines odd.py", "output"])
def test_only_a_terminal_gets_colour_and_none_gets_the_programs_control_characters(terminal, command):
    def on_terminal(no_color):
        screen, tty = pty.openpty()
        with open(screen, "rb", buffering=0) as screen, open(tty, "wb", buffering=0) as tty:
            terminal.run(command, session="odd", env={"TERM": "xterm", "NO_COLOR": no_color}, stdout=tty)
            tty.write(b"\0")
            shown = b""
            while not shown.endswith(b"\0"):
                shown += os.read(screen.fileno(), 1 << 16)
        return shown[:-1].decode().replace("\r\n", "\n")

    piped, coloured = terminal.run(command, session="odd"), on_terminal("")
    assert "\x1b" not in piped
    assert "\x1b" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == on_terminal("1") == piped


@pytest.mark.parametrize(
    ("command", "session", "status", "sentence"),
    [
        ("trace shop.py:9", "shop", 1, "never ran"),
        ("calls nothing", "shop", 1, "nothing"),
        ("lines other.py", "shop", 1, "other.py"),
        ("origin kind --at 99999", "shop", 1, "revision"),
        ("failure", "unrecorded", 1, "--record"),
        ("output", "unrecorded", 1, "--record"),
        ("trace shop.py", "shop", 2, "as in shop.py:12"),
        ("calls --at soon", "shop", 2, "REVISION.STEP"),
    ],
)
def test_bad_input_gets_a_sentence_that_says_what_to_do(terminal, command, session, status, sentence):
    assert sentence in terminal.run(command, session=session, status=status)
