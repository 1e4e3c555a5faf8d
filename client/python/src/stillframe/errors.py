"""What can go wrong, in sentences for people and reasons for programs."""

# A debugged program may need these classes, so nothing is imported until a call has failed.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    import grpc

_DOMAIN = "stillframe"
_DETAILS_KEY = "grpc-status-details-bin"


class Error(Exception):
    """A failure to reach the daemon, or its refusal of a request."""


class NoDaemon(Error):
    """No daemon answers, or the one that did has gone."""


class Refused(Error):
    """The daemon refused a request, which changed nothing."""

    def __init__(
        self, message: str, reason: str, operation: int | None = None, code: "grpc.StatusCode | None" = None
    ) -> None:
        super().__init__(message)
        self.reason = reason
        """A name from `Reason` without its prefix, such as `SESSION_NOT_FOUND`."""
        self.operation = operation
        """The index of the operation at fault in a batch."""
        self.code = code
        """The gRPC code. A batch on a runtime's stream has none."""


def translate(failure: "grpc.RpcError", where: str) -> Error:
    """The error for a failed call to the daemon at `where`."""
    import grpc
    from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped,unused-ignore]

    message = failure.details() or ""
    trailers: Any = failure.trailing_metadata() or ()
    for detail in status_pb2.Status.FromString(dict(trailers).get(_DETAILS_KEY, b"")).details:
        info = error_details_pb2.ErrorInfo()
        if detail.Unpack(info) and info.domain == _DOMAIN:
            operation = info.metadata.get("operation")
            return Refused(message, info.reason, int(operation) if operation else None, failure.code())
    # A proxy whose daemon has died can only reset the stream.
    if failure.code() == grpc.StatusCode.UNAVAILABLE or "RST_STREAM" in message:
        return unreachable(message, where)
    return Error(f"the call to the daemon failed ({failure.code().name}): {message}")


def unreachable(message: str, where: str) -> Error:
    """gRPC tells these causes apart only in words. Waiting cures none of TLS's, so they are not `NoDaemon`."""
    import re

    if distrust := re.search(r"CERTIFICATE_VERIFY_FAILED(: [^:]+)?", message):
        cure = "STILLFRAME_CA names the roots to trust."
        return Error(f"the certificate of {where} is not trusted{distrust[1] or ''}. {cure}")
    if "Hostname Verification" in message or "is not in peer certificate" in message:
        return Error(f"the certificate of {where} names another host.")
    if "WRONG_VERSION_NUMBER" in message:
        return Error(f"{where} does not speak TLS. Leave out https://.")
    hung_up = re.search(r"failed to connect.*(Socket closed|SETTINGS|reset by peer|Broken pipe)", message)
    if hung_up and not where.startswith(("https://", "unix:")):
        return NoDaemon(f"{where} hung up. Either the daemon has gone, or it speaks TLS and needs https://.")
    return NoDaemon(f"no daemon answers at {where}. Start one with `stillframe serve`.")
