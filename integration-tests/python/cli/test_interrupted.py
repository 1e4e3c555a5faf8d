"""An export or a rescope of files that is cut short leaves nothing behind, and never passes for whole."""

import base64
import contextlib
import os
import random
import select
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest

from stillframe import Client, Error, Target
from support.daemon import Daemon

MODULES, MODULE_BYTES = 48, 200_000
# Too few for a draft of each module to stay open.
FEW_FILES = ["prlimit", "--nofile=40"]


@pytest.fixture(scope="module")
def daemon(binary, tmp_path_factory):
    """Its session is of many large modules, whose comments are noise so that an export stays large too."""
    daemon, project = Daemon(binary, tmp_path_factory.mktemp("home")), tmp_path_factory.mktemp("project")
    noise = random.Random(0).randbytes
    try:
        for number in range(MODULES):
            comments = (f"'{base64.b64encode(noise(747)).decode()}\n" for _ in range(MODULE_BYTES // 1000))
            (project / f"M{number}.bas").write_text("Private n As Long\n" + "".join(comments))
        subprocess.run([binary, "load", project], env=daemon.env, check=True)
        yield daemon
    finally:
        daemon.kill()


@contextlib.contextmanager
def stalling(daemon):
    """Gives the address of a relay that passes on only half of an export, and a function that hangs up."""

    def relay():
        host, port = daemon.address.split(":")
        with listener.accept()[0] as near, socket.create_connection((host, int(port))) as far:
            room = MODULES * MODULE_BYTES // 2
            with contextlib.suppress(ConnectionError):
                while hung_up not in (ready := select.select([hung_up, near] + [far] * (room > 0), [], [])[0]):
                    if not (data := ready[0].recv(1 << 16)):
                        return
                    (far if ready[0] is near else near).sendall(data)
                    room -= len(data)

    hung_up, hook = socket.socketpair()
    with socket.create_server(("127.0.0.1", 0)) as listener, hung_up, hook:
        thread = threading.Thread(target=relay, daemon=True)
        thread.start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", hook.close
        hook.close()
        thread.join()


def written(process, folder):
    """The sizes of the files in the folder, with those that have no name."""
    sizes = {}
    for path in [*Path(f"/proc/{process.pid}/fd").iterdir(), *folder.rglob("*")]:
        with contextlib.suppress(FileNotFoundError):
            if path.is_file() and Path(os.path.realpath(path)).is_relative_to(folder):
                sizes[path.stat().st_ino] = path.stat().st_size
    return list(sizes.values())


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL, None])
@pytest.mark.parametrize("arguments", [["new.sf"], ["old.sf"], ["--modules", "new"], ["--modules", "."]])
def test_an_export_leaves_nothing(binary, daemon, tmp_path, arguments, ending):
    cut_short([binary, "export", *arguments], daemon, tmp_path, ending)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None])
def test_nor_does_one_of_more_files_than_can_be_open(binary, daemon, tmp_path, ending):
    cut_short([*FEW_FILES, binary, "export", "--modules", "new"], daemon, tmp_path, ending)


def cut_short(command, daemon, folder, ending):
    """With no signal for an `ending`, the daemon is lost."""
    (folder / "old.sf").write_text("old")
    with stalling(daemon) as (address, hang_up):
        variables = daemon.env | {"STILLFRAME_ADDR": address, "STILLFRAME_TOKEN": daemon.token}
        with subprocess.Popen(command, cwd=folder, env=variables) as export:
            while sum(written(export, folder)) < MODULES * MODULE_BYTES // 3:
                assert export.poll() is None
                time.sleep(0.01)
            export.send_signal(ending) if ending else hang_up()
    assert export.returncode in ([-ending, 128 + ending] if ending else [1])
    assert contents(folder) == {"old.sf": b"old"}


def test_the_files_are_whole_however_few_can_be_open_and_an_export_replaces_its_file(binary, daemon, tmp_path):
    (tmp_path / "old.sf").write_text("old")
    for command in ([binary, "export", "--modules", "many"], [*FEW_FILES, binary, "export", "--modules", "few"]):
        subprocess.run(command, cwd=tmp_path, env=daemon.env, check=True)
    for name in ("old.sf", "new.sf"):
        subprocess.run([binary, "export", name], cwd=tmp_path, env=daemon.env, check=True)
    assert sorted(os.listdir(tmp_path)) == ["few", "many", "new.sf", "old.sf"]
    assert (tmp_path / "old.sf").read_bytes() == (tmp_path / "new.sf").read_bytes()
    for name in ("few", "many"):
        subprocess.run([binary, "rescope", "--dry-run", name, "unused"], cwd=tmp_path, env=daemon.env, check=True)
    assert [it.stat().st_mode & 0o777 for it in tmp_path.rglob("*.sf*")] == [0o600] * (2 * (MODULES + 1) + 2)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_rescope_of_files_leaves_all_or_nothing(binary, daemon, tmp_path, ending):
    before, folder = tmp_path / "before", tmp_path / "out"
    folder.mkdir()
    subprocess.run([binary, "export", "--modules", before], env=daemon.env, check=True)
    with subprocess.Popen(
        [binary, "rescope", "--globalize", "M0.n", before, folder / "new"], env=daemon.env
    ) as rescope:
        # It runs a moment at a time, so that it is caught with files half written.
        while not written(rescope, folder):
            rescope.send_signal(signal.SIGCONT)
            time.sleep(0.001)
            rescope.send_signal(signal.SIGSTOP)
            assert rescope.poll() is None
        rescope.send_signal(ending)
        rescope.send_signal(signal.SIGCONT)
    assert set(contents(folder)) in (set(), {"new", *(f"new/{name}" for name in os.listdir(before))})


@pytest.mark.parametrize("is_closed", [False, True])
def test_the_python_clients_export_fails_if_it_is_cut_short(daemon, is_closed):
    with stalling(daemon) as (address, hang_up), Client(Target(address, daemon.token)) as client:
        pieces = client.session(next(client.sessions()).id).export()
        next(pieces)
        client.close() if is_closed else hang_up()
        with pytest.raises(Error):
            list(pieces)
