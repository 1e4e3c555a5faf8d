"""Finding the daemon."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from stillframe.errors import Error

DEFAULT_ADDRESS = "127.0.0.1:7410"
_UNIX_PREFIX = "unix:"


@dataclass(frozen=True)
class Target:
    """Where a daemon listens, and the token that it wants."""

    address: str
    """`HOST:PORT` or `unix:PATH`."""
    token: str | None = field(default=None, repr=False)
    """A daemon started with `--no-auth` needs none."""
    origin: str = "as given"
    """Where the address came from, for the person who finds no daemon there."""
    home: Path | None = None
    """The state folder that named the address, and will name the next one."""
    started: int = field(default=0, repr=False)
    """When that folder's daemon wrote its address."""

    @staticmethod
    def from_env() -> "Target":
        """What `STILLFRAME_ADDR` and `STILLFRAME_TOKEN` say, else the files in the state folder, else the default."""
        return _find(default_home(), os.environ.get("STILLFRAME_ADDR"), os.environ.get("STILLFRAME_TOKEN"))

    @staticmethod
    def from_home(home: str | os.PathLike[str]) -> "Target":
        """The daemon of this state folder, whatever the environment says."""
        return _find(Path(home), None, None)

    def current(self) -> "Target":
        """Itself, or where its daemon is now if that has restarted."""
        if self.home is None or _started(self.home) in (self.started, 0):
            return self
        return _find(self.home, None, self.token if self.token == os.environ.get("STILLFRAME_TOKEN") else None)

    def __str__(self) -> str:
        return f"{self.address} ({self.origin})"

    def metadata(self) -> tuple[tuple[str, str], ...]:
        """The headers that every call must carry."""
        if not self.token:
            return ()
        if not (self.token.isascii() and self.token.isprintable()):
            raise Error(
                "the token holds characters that a header cannot carry. `stillframe token` prints the right one."
            )
        return (("authorization", f"Bearer {self.token}"),)

    def channel(self) -> grpc.Channel:
        """A channel for any generated stub. It connects when it is first used."""
        options: list[tuple[str, int | str]] = [
            ("grpc.max_receive_message_length", -1),
            # The token must not travel to whatever `http_proxy` names.
            ("grpc.enable_http_proxy", 0),
            # A shared pool would make a new channel wait out the back-off of one that failed.
            ("grpc.use_local_subchannel_pool", 1),
        ]
        if self.address.startswith(_UNIX_PREFIX):
            # HTTP/2 wants an authority, and a socket's path is not one.
            options.append(("grpc.default_authority", "localhost"))
        elif not self.address.rpartition(":")[2].isdecimal() or ":" not in self.address or "/" in self.address:
            raise Error(f"`{self.address}` ({self.origin}) is not an address. Write HOST:PORT or unix:PATH.")
        return grpc.insecure_channel(self.address, options)


def default_home() -> Path:
    """`STILLFRAME_HOME`, or else `stillframe` in the platform's state folder."""
    if chosen := os.environ.get("STILLFRAME_HOME"):
        return Path(chosen)
    if sys.platform == "win32":
        state = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        state = "~/Library/Application Support"
    else:
        state = os.environ.get("XDG_STATE_HOME", "")
        state = state if os.path.isabs(state) else "~/.local/state"
    return Path(os.path.expanduser(state), "stillframe")


def _find(home: Path, address: str | None, token: str | None) -> Target:
    token = token or _read_line(home / "token")
    if address:
        return Target(address, token, "from STILLFRAME_ADDR")
    file, started = home / "address", _started(home)
    if address := _read_line(file):
        return Target(address, token, f"from {file}", home, started)
    return Target(DEFAULT_ADDRESS, token, f"the default, as {file} names none", home)


def _started(home: Path) -> int:
    try:
        return os.stat(f"{home}/address").st_mtime_ns
    except OSError:
        return 0


def _read_line(file: Path) -> str | None:
    try:
        return file.read_text().strip() or None
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError) as cause:
        raise Error(f"cannot read {file}: {cause}") from cause
