"""Edits examples/ledger on disk while examples/basic runs it under a debug adapter."""

import json
import shutil

import pytest

from dap.editor import values
from dap.workbench import SESSION, Workbench
from support.daemon import ROOT, Daemon, find_binary
from support.dap import Refused

POSTING = "Post savings, period, MONTHLY_SAVING"
DEPOSITING = "funds = funds + amount"


class Ledger:
    """A copy of the example that `load --watch` follows, the interpreter, and an editor that is attached to it."""

    def __init__(self, bench):
        self.folder = shutil.copytree(ROOT / "examples/ledger", bench.folder / "ledger")
        self.watch = bench.spawn(bench.binary, "load", self.folder, "--session", SESSION, "--watch", "--json")
        self.wait_load()
        self.program = bench.spawn("sh", "-c", 'exec node "$0" --wait "$1" 2>&1', ROOT / "examples/basic", SESSION)
        assert self.program.stdout.readline().startswith("Waiting for a debugger")
        self.editor = bench.attach(supportsInvalidatedEvent=True)

    def wait_load(self):
        return json.loads(self.watch.stdout.readline())

    def line(self, file, text):
        lines = (self.folder / file).read_text().splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if text in line)
        return number

    def run_to(self, file, text, condition=None):
        """Starts the program, and leaves it stopped with no breakpoint."""
        wanted = {"line": self.line(file, text)} | ({"condition": condition} if condition else {})
        self.editor.set_breakpoints(self.folder / file, wanted)
        assert self.editor.start()["reason"] == "breakpoint"
        self.editor.set_breakpoints(self.folder / file)

    def save(self, file, changes):
        """Saves by rename, as many editors do, and waits for the watcher's report."""
        text = (self.folder / file).read_text()
        for old, new in changes.items():
            assert text.count(old) == 1
            text = text.replace(old, new)
        draft = self.folder / "draft.tmp"
        draft.write_text(text)
        draft.replace(self.folder / file)
        return self.wait_load()

    def edit(self, file, changes):
        """Saves, and waits until the editor is told that its view is out of date."""
        self.editor.inbox.clear()
        report = self.save(file, changes)
        self.editor.wait_event("invalidated")
        self.editor.frame = self.editor.frames()[0]
        return report

    def names(self):
        return [frame["name"] for frame in self.editor.frames()]

    def go_to(self, file, text):
        source = {"path": str(self.folder / file)}
        (target,) = self.editor.request("gotoTargets", source=source, line=self.line(file, text))["targets"]
        self.editor.request("goto", threadId=self.editor.thread, targetId=target["id"])
        return self.editor.wait_stop()

    def restart(self, frame):
        self.editor.request("restartFrame", frameId=frame["id"])
        assert self.editor.wait_stop()["reason"] == "restart"

    def finish(self):
        assert self.editor.finish() == 0
        return self.program.stdout.read().splitlines()


@pytest.fixture
def ledger(tmp_path_factory):
    daemon = Daemon(find_binary(), tmp_path_factory.mktemp("home"))
    try:
        with Workbench(find_binary(), daemon, tmp_path_factory.mktemp("work").resolve()) as bench:
            yield Ledger(bench)
    finally:
        daemon.kill()


def test_new_code_runs_the_total_is_kept_and_an_old_instance_has_the_new_field(ledger):
    editor = ledger.editor
    ledger.run_to("Program.bas", POSTING, "period = 4")
    assert editor.value("running") == "372.5"
    before = editor.locals()["savings"]
    assert list(editor.expand(before)) == ["Owner", "funds"]

    ledger.edit(
        "Account.cls",
        {
            "Private funds As Currency": "Private funds As Currency\nPublic Deposits As Long",
            DEPOSITING: f"{DEPOSITING}\n    Deposits = Deposits + 1",
            "& funds": '& funds & " after " & Deposits',
        },
    )
    ledger.edit("Ledger.bas", {"bucket.amount + amount": "bucket.amount + amount * 2"})
    after = editor.locals()["savings"]
    assert after["value"] == before["value"]
    assert values(editor.expand(after)) == {"Owner": '"Ada"', "funds": "372.5", "Deposits": "0"}
    assert (editor.value("running"), editor.value("entries"), ledger.names()) == ("372.5", "4", ["Main"])

    output = ledger.finish()
    assert output[2:4] == ["Month 3: 372.5", "Month 4: 623.5"]
    assert output[-3:] == ["Month 12: 2607.5", "16 entries leave 1490", "Ada closes with 1490 after 12"]


def test_a_live_frame_is_stale_and_finishes_its_own_text(ledger):
    editor = ledger.editor
    ledger.run_to("Ledger.bas", "Tally totals", "period = 2")
    old_text, old_line = (ledger.folder / "Ledger.bas").read_text(), editor.line
    ledger.edit("Ledger.bas", {"entries = entries + 1": "' Counts double.\n    entries = entries + 100"})
    assert (ledger.names(), editor.line) == (["Post (stale)", "Main"], old_line)
    source = editor.frame["source"]
    assert editor.request("source", sourceReference=source["sourceReference"])["content"] == old_text

    editor.step("stepOut")
    assert (ledger.names(), editor.value("entries")) == (["Main"], "2")
    assert ledger.finish()[-2] == "1402 entries leave 1490"


def test_a_restarted_frame_runs_the_new_text(ledger):
    editor = ledger.editor
    ledger.run_to("Account.cls", DEPOSITING, "funds > 0")
    ledger.edit("Ledger.bas", {"    target.Deposit": "    Dim bonus\n    bonus = 1000\n    target.Deposit bonus +"})
    assert ledger.names() == ["Deposit", "Post (stale)", "Main"]

    ledger.restart(editor.frames()[1])
    assert (ledger.names(), editor.line) == (["Post", "Main"], ledger.line("Ledger.bas", "bonus = 1000"))
    assert editor.frame["source"]["path"] == str(ledger.folder / "Ledger.bas")
    assert (editor.value("period"), editor.value("bonus")) == ("2", "Empty")
    assert ledger.finish()[-1] == "Ada closes with 16490"


def test_goto_skips_and_repeats_statements(ledger):
    editor = ledger.editor
    ledger.run_to("Program.bas", POSTING, "period = 2")
    assert ledger.go_to("Program.bas", "Next period")["reason"] == "goto"
    assert (editor.line, editor.value("entries")) == (ledger.line("Program.bas", "Next period"), "1")
    ledger.go_to("Program.bas", 'Debug.Print "Month')
    assert ledger.finish()[:3] == ["Month 1: 125.5", "Month 2: 125.5", "Month 3: 247"]


def test_goto_into_another_procedure_stays_put_and_says_why(ledger):
    ledger.run_to("Ledger.bas", "Tally totals")
    line = ledger.editor.line
    try:
        why = str(ledger.go_to("Ledger.bas", "Set opened = New"))
    except Refused as refusal:
        why = str(refusal)
    assert "cannot go to line" in why
    assert ledger.editor.frames()[0]["line"] == line


def test_procedures_that_an_edit_only_moves_stop_at_their_new_lines(ledger):
    editor = ledger.editor
    ledger.run_to("Ledger.bas", "Tally totals", "period = 2")
    ledger.edit("Ledger.bas", {"Public title": "' One.\n' Two.\nPublic title"})
    editor.set_breakpoints(ledger.folder / "Ledger.bas", ledger.line("Ledger.bas", "entries + 1"))
    for period in ("2", "3"):
        assert editor.step("continue")["reason"] == "breakpoint"
        assert editor.value("period") == period
        source = editor.frame["source"]
        if reference := source.get("sourceReference"):
            text = editor.request("source", sourceReference=reference)["content"]
        else:
            text = (ledger.folder / "Ledger.bas").read_text()
        assert "entries + 1" in text.splitlines()[editor.line - 1]
    assert ledger.names() == ["Post", "Main"]


def test_a_save_that_does_not_parse_changes_nothing(ledger):
    ledger.run_to("Program.bas", POSTING)
    report = ledger.save("Calendar.bas", {"Mod 3": "Mod 2", "End Function": ""})
    assert "Calendar.bas" in json.dumps(report)
    assert ledger.finish()[-2] == "16 entries leave 1490"


def test_a_fault_is_mended_on_disk_and_its_frame_restarted(ledger):
    editor = ledger.editor
    ledger.save("Calendar.bas", {"Mod 3": "Mod 0"})
    editor.request("setExceptionBreakpoints", filters=["uncaught"])
    assert editor.start()["reason"] == "exception"
    assert ledger.names() == ["IsQuarterEnd", "Main"]
    ledger.edit("Calendar.bas", {"Mod 0": "Mod 6"})
    ledger.restart(editor.frame)
    assert ledger.finish()[-2] == "14 entries leave 1498"


def test_history_shows_the_text_and_the_fields_of_its_time(ledger):
    editor = ledger.editor
    ledger.run_to("Program.bas", POSTING, "period = 2")
    old_text, old_line = (ledger.folder / "Account.cls").read_text(), ledger.line("Account.cls", DEPOSITING)
    ledger.edit("Account.cls", {DEPOSITING: "funds = amount", "Private funds": "Public Extra: Private funds"})
    editor.request("setFunctionBreakpoints", breakpoints=[{"name": "Deposit"}])
    editor.step("reverseContinue")
    assert (ledger.names()[0], editor.line) == ("Deposit", old_line)
    reference = editor.frame["source"]["sourceReference"]
    assert editor.request("source", sourceReference=reference)["content"] == old_text
    assert list(editor.expand(editor.evaluate("Me"))) == ["Owner", "funds"]
