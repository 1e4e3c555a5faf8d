"""Finding the daemon."""

import os
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import grpc
from google.protobuf.message import Message

from stillframe import tls
from stillframe.errors import Error
from stillframe.routing import NODE, node_of

DEFAULT_ADDRESS = "127.0.0.1:7410"
_UNIX_PREFIX = "unix:"
_TLS_PREFIX = "https://"
_KEEPALIVE_MS = 60_000


@dataclass(frozen=True)
class Target:
    """Where a daemon listens, and the token that it wants."""

    address: str
    """`HOST:PORT`, `https://HOST:PORT` or `unix:PATH`."""
    token: str | None = field(default=None, repr=False)
    """A daemon started with `--no-auth` needs none."""
    ca: str | os.PathLike[str] | None = None
    """A PEM file of the only roots to trust over TLS. Without one, the platform's are trusted."""
    node: str | None = None
    """Behind a proxy, the node for a call that names none."""
    origin: str = "as given"
    """Where the address came from, for the person who finds no daemon there."""
    home: Path | None = None
    """The state folder that named the address, and will name the next one."""
    started: int = field(default=0, repr=False)
    """When that folder's daemon wrote its address."""

    @staticmethod
    def from_env() -> "Target":
        """What `STILLFRAME_ADDR`, `_TOKEN`, `_CA` and `_NODE` say, else the state folder's files, else the default."""
        address, token, ca, node = (os.environ.get(f"STILLFRAME_{it}") for it in ("ADDR", "TOKEN", "CA", "NODE"))
        # The program may change its folder before it connects again.
        return replace(_find(default_home(), address, token), ca=os.path.abspath(ca) if ca else None, node=node or None)

    @staticmethod
    def from_home(home: str | os.PathLike[str]) -> "Target":
        """The daemon of this state folder, whatever the environment says."""
        return _find(Path(home), None, None)

    def current(self) -> "Target":
        """Itself, or where its daemon is now if that has restarted."""
        if self.home is None or _started(self.home) in (self.started, 0):
            return self
        token = self.token if self.token == os.environ.get("STILLFRAME_TOKEN") else None
        return replace(_find(self.home, None, token), ca=self.ca, node=self.node)

    def __str__(self) -> str:
        return f"{self.address} ({self.origin})"

    def metadata(self, request: Message | None = None) -> tuple[tuple[str, str], ...]:
        """The headers of a call. Its request, or the first of a stream, says which node a proxy must route it to."""
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise Error(
                "the token holds characters that a header cannot carry. `stillframe token` prints the right one."
            )
        if self.node and not NODE.fullmatch(self.node):
            raise Error(f"""`{self.node}` is not a node's name, which is 1 to 63 letters, digits, ".", "_" or "-".""")
        headers = {
            "authorization": self.token and f"Bearer {self.token}",
            "stillframe-node": (request and node_of(request)) or self.node,
        }
        return tuple((name, value) for name, value in headers.items() if value)

    def channel(self) -> grpc.Channel:
        """A channel for any generated stub. It connects when it is first used."""
        options: list[tuple[str, int | str]] = [
            ("grpc.max_receive_message_length", -1),
            # The token must not travel to whatever `http_proxy` names.
            ("grpc.enable_http_proxy", 0),
            # A shared pool would make a new channel wait out the back-off of one that failed.
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.keepalive_time_ms", _KEEPALIVE_MS),
            ("grpc.keepalive_timeout_ms", _KEEPALIVE_MS),
            # Otherwise a stream that only listens would stop pinging.
            ("grpc.http2.max_pings_without_data", 0),
        ]
        if self.address.startswith(_UNIX_PREFIX):
            # HTTP/2 wants an authority, and a socket's path is not one.
            return grpc.insecure_channel(self.address, [*options, ("grpc.default_authority", "localhost")])
        authority = self.address.removeprefix(_TLS_PREFIX)
        if not re.fullmatch(r"[^/@?#]+:[0-9]+", authority):
            cure = "Write HOST:PORT, https://HOST:PORT or unix:PATH."
            raise Error(f"`{self.address}` ({self.origin}) is not an address. {cure}")
        if authority == self.address:
            return grpc.insecure_channel(authority, options)
        return grpc.secure_channel(authority, tls.credentials(self.ca), options)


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
        return Target(address, token, origin="from STILLFRAME_ADDR")
    file, started = home / "address", _started(home)
    if address := _read_line(file):
        return Target(address, token, origin=f"from {file}", home=home, started=started)
    return Target(DEFAULT_ADDRESS, token, origin=f"the default, as {file} names none", home=home)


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
