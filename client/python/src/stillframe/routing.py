"""Which node a call is for, so that a proxy can route it."""

import re

from google.protobuf.message import Message

from stillframe.v1.archive_pb2 import ForkSessionRequest, ImportSessionRequest
from stillframe.v1.compiler_pb2 import CompileRequest
from stillframe.v1.runtime_pb2 import RunRequest
from stillframe.v1.session_pb2 import CreateSessionRequest

NODE = re.compile(r"[A-Za-z0-9._-]{1,63}")
# The `name` of any other request is a symbol's.
_NAMING_A_SESSION = (CreateSessionRequest, ImportSessionRequest, ForkSessionRequest)


def node_of(request: Message) -> str | None:
    """The `NODE/` before the session that a call's first message names."""
    if isinstance(request, RunRequest):
        keys = request.hello.session, request.hello.create.name
    elif isinstance(request, CompileRequest):
        keys = request.hello.session, ""
    else:
        keys = getattr(request, "session", ""), request.name if isinstance(request, _NAMING_A_SESSION) else ""
    for key in keys:
        node, slash, _ = key.partition("/")
        if slash and NODE.fullmatch(node):
            return node
    return None
