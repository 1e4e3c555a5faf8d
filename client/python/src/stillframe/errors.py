"""What can go wrong, in sentences for people and reasons for programs."""

from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped,unused-ignore]

_DOMAIN = "stillframe"
_DETAILS_KEY = "grpc-status-details-bin"


class Error(Exception):
    """A failure to reach the daemon, or its refusal of a request."""


class NoDaemon(Error):
    """No daemon answers, or the one that did has gone."""


class Refused(Error):
    """The daemon refused a request, which changed nothing."""

    def __init__(
        self, message: str, reason: str, operation: int | None = None, code: grpc.StatusCode | None = None
    ) -> None:
        super().__init__(message)
        self.reason = reason
        """A name from `Reason` without its prefix, such as `SESSION_NOT_FOUND`."""
        self.operation = operation
        """The index of the operation at fault in a batch."""
        self.code = code
        """The gRPC code. A batch on a runtime's stream has none."""


def translate(failure: grpc.RpcError, where: str) -> Error:
    """The error for a failed call to the daemon at `where`."""
    message = failure.details() or ""
    trailers: Any = failure.trailing_metadata() or ()
    for detail in status_pb2.Status.FromString(dict(trailers).get(_DETAILS_KEY, b"")).details:
        info = error_details_pb2.ErrorInfo()
        if detail.Unpack(info) and info.domain == _DOMAIN:
            operation = info.metadata.get("operation")
            return Refused(message, info.reason, int(operation) if operation else None, failure.code())
    if failure.code() == grpc.StatusCode.UNAVAILABLE:
        return NoDaemon(f"no daemon answers at {where}. Start one with `stillframe serve`.")
    return Error(f"the call to the daemon failed ({failure.code().name}): {message}")
