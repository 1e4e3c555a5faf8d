"""What the tests of every package do."""

import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

from support.daemon import ROOT, Daemon

JOBS = Path(__file__).with_name("jobs")


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    """The output of a command that must succeed."""
    ended = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert ended.returncode == 0, f"{command} failed:\n{ended.stdout}{ended.stderr}"
    return ended.stdout


def contents(package: Path) -> dict[str, bytes]:
    """The files of a zip or tar archive."""
    if zipfile.is_zipfile(package):
        with zipfile.ZipFile(package) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    with tarfile.open(package) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}


def assert_licensed(files: dict[str, bytes], folder: str) -> None:
    for name in "LICENSE-APACHE", "LICENSE-MIT":
        assert files[f"{folder}/{name}"] == (ROOT / name).read_bytes()


def assert_debugs(interpreter: str | Path, job: str, daemon: Daemon, folder: Path) -> None:
    """Runs a copy of a job, which therefore finds nothing of the checkout's."""
    assert run(interpreter, shutil.copy(JOBS / job, folder), cwd=folder, env=daemon.env) == "stopped with 42\n"


def assert_loads_vba(binary: str | Path, daemon: Daemon, folder: Path) -> None:
    project = shutil.copytree(ROOT / "examples/ledger", folder / "ledger")
    for arguments in ["load", project], ["set", "Ledger.totals(3).count", "42"], ["load", project]:
        run(binary, *arguments, cwd=folder, env=daemon.env)
    assert run(binary, "get", "Ledger.totals(3).count", cwd=folder, env=daemon.env) == "42\n"
