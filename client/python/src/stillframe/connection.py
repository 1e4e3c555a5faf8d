"""Calling any RPC, given its request."""

import threading
from collections.abc import Iterator, MutableSequence
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import chain
from typing import Any

import grpc
from google.protobuf.message import Message

from stillframe.errors import Error, NoDaemon, translate
from stillframe.patience import is_recovering, persist
from stillframe.pulse import Watchdog, silent
from stillframe.target import Target
from stillframe.v1 import services_pb2, services_pb2_grpc
from stillframe.v1.archive_pb2 import ExportSessionRequest

_SMALL_BYTES = 8192
# For a proxy that drops the header.
_USUAL_REJOIN_MS = 120_000
# What gRPC says of a call that the watchdog has cut short.
_CUT = "Channel closed!", "Locally cancelled by application!"


class Replies(Iterator[Any]):
    """The replies of a streaming RPC, with failures translated. After `cancel` there are no more."""

    def __init__(self, call: Any, connection: "Connection", request: Message) -> None:
        self._call, self._connection, self._request = call, connection, request
        self._is_cancelled = False

    def __next__(self) -> Any:
        # Any other stream may rightly say nothing for days.
        return self._read_watched() if isinstance(self._request, ExportSessionRequest) else self._read()

    def greeting(self) -> Any:
        """The first reply."""
        try:
            return self._read_watched()
        except StopIteration:
            raise NoDaemon("the daemon closed the stream.") from None

    @property
    def rejoin(self) -> float:
        """How many seconds to wait for its daemon, if that is lost."""
        return int(dict(self._call.initial_metadata() or ()).get("stillframe-rejoin-ms", _USUAL_REJOIN_MS)) / 1000

    def _read_watched(self) -> Any:
        watch = self._connection.watchdog.begin(self._connection.target, self._request, self._call.cancel)
        try:
            return self._read()
        finally:
            self._connection.watchdog.end(watch)

    def _read(self) -> Any:
        try:
            return next(self._call)
        except grpc.RpcError as failure:
            if self._is_cancelled or self._connection.is_closed:
                raise StopIteration from None
            raise self._connection.explain(failure) from None

    def cancel(self) -> None:
        self._is_cancelled = True
        self._call.cancel()


class Connection:
    """The generated stubs of every service on one channel, with the headers added and failures translated.

    It follows a daemon that restarts. A call that the restart cuts off fails, since it may have been applied.
    A call may take as long as it needs, but fails within a few seconds if the daemon ceases to answer at all.
    """

    def __init__(self, target: Target) -> None:
        self.is_closed = False
        self.target, self.watchdog = target, Watchdog()
        self._lock = threading.Lock()
        self._channel: grpc.Channel | None = None
        self._has_failed = True
        # Bad settings fail at once, but the daemon may yet start.
        with suppress(NoDaemon):
            self._open(target)

    def call(self, request: Message, more: Iterator[Any] | None = None) -> Any:
        """The response of the RPC that takes this request, or its `Replies`. `more` follows, if it takes a stream."""
        if more is not None:
            return self._call(request, more)
        return persist(lambda: self._call(request, None), passes=is_recovering)

    def items(self, request: Any) -> Iterator[Any]:
        """Every item of a list, from the request's page on. Each page is fetched when the one before runs out."""
        request = copy(request)
        while True:
            response = self.call(request)
            # A field's descriptor says that it repeats in one way in protobuf 5, and in another in 7.
            fields = (getattr(response, field.name) for field in response.DESCRIPTOR.fields)
            (items,) = (it for it in fields if isinstance(it, MutableSequence))
            yield from items
            if not response.next:
                return
            request.page.start = response.next

    def explain(self, failure: grpc.RpcError) -> Error:
        is_cut = failure.code() == grpc.StatusCode.CANCELLED and failure.details() in _CUT and not self.is_closed
        error = silent(self.target) if is_cut else translate(failure, str(self.target))
        # A channel that has failed would wait ever longer before it tried again.
        self._has_failed |= isinstance(error, NoDaemon)
        return error

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            if self._channel:
                self._channel.close()

    def _cut(self, channel: Any, call: Any) -> None:
        """A blocking call can be ended only by closing its channel, which waits for any write that is stuck."""
        with self._lock:
            if channel is self._channel:
                self._channel, self._has_failed = None, True
        if call:
            call.cancel()
        threading.Thread(target=channel.close, name="stillframe closer", daemon=True).start()

    def _call(self, request: Message, more: Iterator[Message] | None) -> Any:
        with self._lock:
            if self.is_closed:
                raise Error("this client is closed.")
            if (target := self.target.current()) is not self.target or self._has_failed:
                self._open(target)
            method, metadata = self._methods[request.DESCRIPTOR.name], self.target.metadata(request)
            channel, argument = self._channel, request if more is None else chain([request], more)
        if not hasattr(method, "future"):
            return Replies(method(argument, metadata=metadata), self, request)
        # A future costs a thread, but unlike a blocking call it can be left in the middle of a write.
        may_stick = more is not None or request.ByteSize() > _SMALL_BYTES
        future = method.future(argument, metadata=metadata) if may_stick else None
        watch = self.watchdog.begin(target, request, partial(self._cut, channel, future))
        try:
            return future.result() if future else method(argument, metadata=metadata)
        except grpc.RpcError as failure:
            raise self.explain(failure) from None
        except grpc.FutureCancelledError:
            raise silent(target) from None
        finally:
            self.watchdog.end(watch)

    def _open(self, target: Target) -> None:
        """The old channel goes once its calls have ended."""
        # A token or a node that no header can carry fails here, before any call.
        target.metadata()
        self._channel = target.channel()
        self.target, self._has_failed = target, False
        self._methods: dict[str, Any] = {}
        for name, service in services_pb2.DESCRIPTOR.services_by_name.items():
            stub = getattr(services_pb2_grpc, f"{name}Stub")(self._channel)
            self._methods |= {method.input_type.name: getattr(stub, method.name) for method in service.methods}
