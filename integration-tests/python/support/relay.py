"""A proxy in front of a daemon, which notes the node that each call asks for."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import grpc

from stillframe import Target
from support.daemon import Daemon


class Relay(grpc.GenericRpcHandler):
    def __init__(self, daemon: Daemon) -> None:
        self.calls: SimpleQueue[tuple[str, str | None]] = SimpleQueue()
        """The method and the `stillframe-node` of each."""
        self._daemon = daemon
        self._server = grpc.server(ThreadPoolExecutor(16), [self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def service(self, details: Any) -> Any:
        headers = dict(details.invocation_metadata)
        self.calls.put((details.method.rpartition("/")[2], headers.get("stillframe-node")))

        def forward(requests: Iterator[bytes], context: Any) -> Iterator[bytes]:
            with Target(self._daemon.address).channel() as channel:
                call: Any = channel.stream_stream(details.method)(requests, metadata=tuple(headers.items()))
                context.add_callback(call.cancel)
                try:
                    yield from call
                except grpc.RpcError:
                    context.set_trailing_metadata(call.trailing_metadata())
                    context.abort(call.code(), call.details())

        return grpc.stream_stream_rpc_method_handler(forward)

    def take(self) -> list[tuple[str, str | None]]:
        """The calls since the last time."""
        return [self.calls.get() for _ in range(self.calls.qsize())]

    def close(self) -> None:
        self._server.stop(0).wait()
