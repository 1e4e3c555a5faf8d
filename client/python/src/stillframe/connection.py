"""Calling any RPC, given its request."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import grpc
from google.protobuf.message import Message

from stillframe.errors import translate
from stillframe.target import Target
from stillframe.v1 import services_pb2, services_pb2_grpc


class Connection:
    """The generated stubs of every service on one channel, with the token added and failures translated."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._metadata = target.metadata()
        self._channel = target.channel()
        self._methods: dict[str, Any] = {}
        for name, service in services_pb2.DESCRIPTOR.services_by_name.items():
            stub = getattr(services_pb2_grpc, f"{name}Stub")(self._channel)
            self._methods |= {method.input_type.name: getattr(stub, method.name) for method in service.methods}

    def call(self, request: Message) -> Any:
        """The response of the RPC that takes this request. For a streaming one, it is the call."""
        try:
            return self._methods[request.DESCRIPTOR.name](request, metadata=self._metadata)
        except grpc.RpcError as failure:
            raise translate(failure, str(self.target)) from None

    def pages(self, request: Any) -> Iterator[Any]:
        """Every item of a list, from the request's page on. Each page is fetched when the one before runs out."""
        request = copy(request)
        while True:
            response = self.call(request)
            (items,) = (field.name for field in response.DESCRIPTOR.fields if field.is_repeated)
            yield from getattr(response, items)
            if not response.next:
                return
            request.page.start = response.next

    def close(self) -> None:
        self._channel.close()
