"""A connection to a daemon."""

from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import Message

from stillframe.connection import Connection
from stillframe.debugger import Attachment
from stillframe.session import Session
from stillframe.target import Target
from stillframe.v1 import session_pb2 as pb
from stillframe.v1.archive_pb2 import ImportSessionRequest
from stillframe.v1.debugger_pb2 import AttachRequest

_PIECE = 1 << 20


class Client:
    """Connects, when it is first used, to this daemon or else to the one that `Target.from_env` finds."""

    def __init__(self, target: Target | None = None) -> None:
        self._connection = Connection(target or Target.from_env())

    def call(self, request: Message) -> Any:
        """Sends the request of any unary RPC, and returns its response."""
        return self._connection.call(request)

    def sessions(self) -> Iterator[pb.Session]:
        """Newest first."""
        return self._connection.items(pb.ListSessionsRequest())

    def session(self, key: str) -> Session:
        """A handle on the session with this name or id. Nothing is sent until it is used."""
        return Session(self._connection, key)

    def create_session(
        self, name: str = "", preset: pb.Preset.ValueType = pb.PRESET_DYNAMIC, *, ephemeral: bool = False
    ) -> Session:
        created = self.call(pb.CreateSessionRequest(name=name, profile=pb.Profile(preset=preset), ephemeral=ephemeral))
        return self.session(created.session.id)

    def close_session(self, key: str) -> None:
        """Deletes the session with this name or id."""
        self.call(pb.CloseSessionRequest(session=key))

    def import_session(self, file: bytes | Iterable[bytes], name: str = "", *, ephemeral: bool = False) -> Session:
        """Makes a session of what `Session.export` gave, whole or in pieces."""
        # It is read first, as gRPC would log an exception in what it iterates, and not raise it.
        data = file if isinstance(file, bytes) else b"".join(file)
        pieces = (ImportSessionRequest(data=data[at : at + _PIECE]) for at in range(0, len(data), _PIECE))
        return self.session(
            self._connection.call(ImportSessionRequest(name=name, ephemeral=ephemeral), pieces).session.id
        )

    def attach(self, session: str, *, wait: bool = False) -> Attachment:
        """Attaches as a debugger. With `wait`, the session need not exist yet."""
        return Attachment(self._connection, AttachRequest(session=session, wait=wait))

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
