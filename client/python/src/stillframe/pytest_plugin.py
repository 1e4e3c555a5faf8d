"""`pytest --stillframe`: records each test, and keeps those that fail."""

import contextlib
import json
import os
import re
import shlex
import sys
import tempfile
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

    from stillframe._native import Tests

# A session's name has at most 256 bytes, and a file's 255.
LONGEST_NAME = 200


def pytest_addoption(parser: "pytest.Parser") -> None:
    add = parser.getgroup("stillframe").addoption
    add("--stillframe", action="store_true", help="record each test, and keep those that fail")
    add("--stillframe-out", metavar="DIR", help="the same, and write each that fails to a file in DIR")
    add("--stillframe-libraries", metavar="NAMES", help="record only these libraries, such as json,email, or none")


def pytest_configure(config: "pytest.Config") -> None:
    if config.getoption("stillframe") or config.getoption("stillframe_out"):
        config.pluginmanager.register(Recorder(config), "stillframe-recorder")


class Recorder:
    """With xdist, the workers record, and their reports tell the process that prints."""

    def __init__(self, config: "pytest.Config") -> None:
        self.config = config
        out = config.getoption("stillframe_out")
        self.folder = Path(config.invocation_params.dir, out) if out else None
        self.is_folder_temporary = False
        self.tests: Tests | None = None
        self.failures = 0
        self.kept: list[dict[str, str]] = []
        self.notes: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        # An editor that has launched xdist needs a session to find the workers through.
        if self.config.pluginmanager.hasplugin("dsession") and "STILLFRAME_SESSION" not in os.environ:
            return
        libraries = self.config.getoption("stillframe_libraries")
        try:
            from stillframe._native import Tests

            if self.folder:
                self.folder.mkdir(parents=True, exist_ok=True)
            self.tests = Tests([f"--record-libraries={libraries}"] if libraries else [], self.folder is not None)
            if self.tests.has_own_daemon and not self.folder:
                self.choose_folder()
        except (ImportError, OSError) as error:
            pytest.exit(f"--stillframe cannot record: {error}", pytest.ExitCode.USAGE_ERROR)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self.tests and not self.config.pluginmanager.hasplugin("dsession"):
            self.failures = 0
            name = session_name(nodeid)
            self.tests.begin(name, self.file_for(name))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        # Only now has pytest put its own files in place of the standard ones.
        if self.tests:
            self.tests.hear_output()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: "pytest.CallInfo[None]") -> Generator[None, Any, None]:
        report = (yield).get_result()
        if not (self.tests and report.failed):
            return
        error = call.excinfo.value if call.excinfo else None
        self.failures += 1
        # The test's name stays with its first failure.
        name = session_name(report.nodeid if self.failures == 1 else f"{report.nodeid} ({self.failures})")
        cause = (call.excinfo.exconly() if call.excinfo else str(report.longrepr)).partition("\n")[0]
        file = self.file_for(name)
        try:
            self.tests.fail(name, error, printable(cause), file)
            report.stillframe = {"name": name, "file": str(file or "")}
        except OSError as loss:
            report.stillframe = {"name": name, "loss": str(loss)}

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        if hasattr(report, "stillframe"):
            self.kept.append(report.stillframe)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if self.tests:
            self.notes = self.tests.close(int(exitstatus))
        if self.folder and self.is_folder_temporary:
            # It stays if it has files.
            with contextlib.suppress(OSError):
                self.folder.rmdir()
        if hasattr(self.config, "workerinput"):
            sys.stderr.writelines(f"stillframe: {note}\n" for note in self.notes)

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        if not self.kept and not self.notes:
            return
        terminalreporter.section("stillframe")
        for line in [*map(describe, self.kept), *self.notes, *how_to_open(self.kept)]:
            terminalreporter.line(line)

    def choose_folder(self) -> None:
        """With no daemon to keep the recordings, they go to files unasked."""
        cache = getattr(self.config, "cache", None)
        self.is_folder_temporary = not cache
        self.folder = Path(cache.mkdir("stillframe") if cache else tempfile.mkdtemp(prefix="stillframe-"))

    def file_for(self, name: str) -> Path | None:
        return self.folder and self.folder / file_name(name)


def describe(kept: dict[str, str]) -> str:
    if "loss" in kept:
        return f"{kept['name']} was not kept: {kept['loss']}"
    return f"{kept['name']} is recorded" + (f" in {kept['file']}" if kept["file"] else "")


def how_to_open(kept: list[dict[str, str]]) -> list[str]:
    first = next((it for it in kept if "loss" not in it), None)
    if not first:
        return []
    target = {"file": first["file"]} if first["file"] else {"session": first["name"]}
    configuration = json.dumps({"type": "stillframe", "request": "attach", **target}, ensure_ascii=False)
    commands = [["import", first["file"]], ["stack"]] if first["file"] else [["stack", "--session", first["name"]]]
    return [
        "",
        f"To open one in an editor:  {configuration}",
        "To see it in a terminal:   " + " && ".join(shlex.join(["stillframe", *it]) for it in commands),
    ]


def session_name(test: str) -> str:
    """A name may have a `/` only beside `::`."""
    name = printable(test if "::" in test else f"{test}::")
    return name if len(name.encode()) <= LONGEST_NAME else with_checksum(name, test)


def file_name(name: str) -> str:
    return with_checksum(re.sub(r"[^\w.]+", "-", name).strip("-."), name) + ".stillframe"


def with_checksum(start: str, whole: str) -> str:
    """It tells apart the tests whose names differ only in what was left out."""
    return f"{start.encode()[:LONGEST_NAME].decode(errors='ignore')}-{zlib.crc32(ascii(whole).encode()):08x}"


def printable(text: str) -> str:
    return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)
