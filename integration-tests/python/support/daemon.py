"""A daemon of the test's own."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import zstandard

ROOT = Path(__file__).resolve().parents[3]


def find_binary() -> Path:
    """`STILLFRAME_BIN`, else the debug build."""
    binary = Path(os.environ.get("STILLFRAME_BIN") or ROOT / "target/debug/stillframe").resolve()
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} is missing. Run `cargo build`, or set STILLFRAME_BIN.")
    return binary


def environment(home: Path) -> dict[str, str]:
    """This process's environment, with nothing that leads to any daemon but the one of `home`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("STILLFRAME_")}
    return inherited | {"STILLFRAME_HOME": str(home)}


def readable(stored: bytes) -> bytes:
    """The bytes of a stored file, and what each of its compressed blocks holds."""
    starts = (found.start() for found in re.finditer(re.escape(zstandard.FRAME_HEADER), stored))
    return stored + b"".join(zstandard.ZstdDecompressor().decompressobj().decompress(stored[it:]) for it in starts)


class Daemon:
    """A running `stillframe serve`. A process started with `env` finds it."""

    def __init__(self, binary: Path, home: Path, listen: str = "127.0.0.1:0", log: str = "info") -> None:
        self.home = home
        self.env = environment(home)
        self._log = log
        self._command = [str(binary), "serve", "--listen", listen]
        self._start()

    def restart(self, *flags: str, gently: bool = False) -> None:
        """Kills it, or sends SIGTERM, and starts another on the same folder, with these flags from now on."""
        if gently:
            self.process.terminate()
            assert self.process.wait() == 0
        self.kill()
        self._command += flags
        self._start()

    def _start(self) -> None:
        env = self.env | {"STILLFRAME_LOG": self._log}
        self.process = subprocess.Popen(self._command, env=env, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line.startswith("Listening on "):
            self.kill()
            raise RuntimeError(f"the daemon did not say where it listens, but {line!r}")
        self.address = line.removeprefix("Listening on ").strip()

    @property
    def token(self) -> str:
        return (self.home / "token").read_text().strip()

    def stored(self) -> bytes:
        """All that can be read in its home, but for its tokens."""
        files = (it for it in self.home.rglob("*") if it.is_file() and "token" not in it.name)
        return b"".join(readable(it.read_bytes()) for it in files)

    def freeze(self) -> None:
        """Stops it with SIGSTOP, and waits until all its threads have."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def kill(self) -> None:
        """Ends it with no warning, and waits until it is gone."""
        with self.process:
            self.process.kill()


@contextmanager
def scratch_daemon() -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as home:
        daemon = Daemon(find_binary(), Path(home), log="warn")
        try:
            yield daemon
        finally:
            daemon.kill()
