"""An editor's side of the Debug Adapter Protocol, which checks every message against the official schema."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import select
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jsonschema import Draft4Validator
from msgspec import json

Message = dict[str, Any]

DEADLINE_SECONDS = 60
SCHEMA_IN_DEBUGPY = "_vendored/pydevd/_pydevd_bundle/_debug_adapter/debugProtocol.json"
# The protocol leaves these to each adapter.
OPEN_DEFINITIONS = {"LaunchRequestArguments", "AttachRequestArguments"}
# Of the adapter's own requests and events, the schema knows only the envelope.
OWN_PREFIX = "stillframe/"


class Refused(Exception):
    """The adapter answered a request with a failure, whose message this holds."""


class Dap:
    """A conversation with a debug adapter that runs as a child process.

    Nothing is read until it is waited for. What arrives meanwhile stays in `inbox`, in order, until it is taken.
    """

    def __init__(
        self,
        command: Sequence[str | os.PathLike[str]],
        env: Mapping[str, str] | None = None,
        validate: bool = True,
        **popen: Any,
    ) -> None:
        self.process: subprocess.Popen[bytes] | None = subprocess.Popen(
            command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **popen
        )
        self._begin(self.process.stdout, self.process.stdin, validate)

    @classmethod
    def over(cls, connection: socket.socket, validate: bool = True) -> Dap:
        """A conversation over a connected TCP socket, which it takes over."""
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        dap = cls.__new__(cls)
        dap.process = None
        with connection:
            dap._begin(connection.makefile("rb"), connection.makefile("wb"), validate)
        return dap

    def _begin(self, reader: Any, writer: Any, validate: bool) -> None:
        self.inbox: list[Message] = []
        self._reader, self._writer, self._validate = reader, writer, validate
        self._buffer = bytearray()
        self._seq = 0

    def __enter__(self) -> Dap:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Hangs up, and waits for the adapter to end."""
        with contextlib.suppress(BrokenPipeError):
            self._writer.close()
        self._reader.close()
        if self.process:
            try:
                self.process.wait(DEADLINE_SECONDS)
            finally:
                self.process.kill()

    def request(self, command: str, /, **arguments: Any) -> Any:
        """Sends a request, and returns the body of its response."""
        return self.wait_response(self.send(command, **arguments))

    def send(self, command: str, /, **arguments: Any) -> int:
        """Sends a request without waiting, and returns its number."""
        self.write(self.encode(command, **arguments))
        return self._seq

    def encode(self, command: str, /, **arguments: Any) -> bytes:
        """The bytes of the next request."""
        return self._frame({"type": "request", "command": command, "arguments": arguments})

    def respond(self, request: Message, /, **body: Any) -> None:
        """Answers a request of the adapter's."""
        self._answer(request, success=True, body=body)

    def refuse(self, request: Message, message: str) -> None:
        """Fails a request of the adapter's."""
        self._answer(request, success=False, message=message, body={})

    def write(self, data: bytes) -> None:
        """Writes bytes as they are."""
        self._writer.write(data)
        self._writer.flush()

    def wait_response(self, seq: int) -> Any:
        """The body of the response to a request that was sent."""
        response = self._take(f"the response to request {seq}", lambda it: it.get("request_seq") == seq)
        if not response["success"]:
            raise Refused(response.get("message", ""))
        return response.get("body")

    def wait_event(self, event: str, where: Callable[[Any], object] = lambda _: True) -> Any:
        """The body of the oldest such event that has not been taken."""
        return self._take(f"`{event}`", lambda it: it.get("event") == event and where(it.get("body"))).get("body")

    def wait_request(self, command: str) -> Message:
        """The oldest such request of the adapter's that has not been taken."""
        return self._take(f"`{command}`", lambda it: it["type"] == "request" and it["command"] == command)

    def events(self, event: str) -> list[Any]:
        """The bodies of such events that have arrived and not been taken."""
        return [message.get("body") for message in self.inbox if message.get("event") == event]

    def _answer(self, request: Message, **outcome: Any) -> None:
        reply = {"type": "response", "request_seq": request["seq"], "command": request["command"]}
        self.write(self._frame(reply | outcome))

    def _frame(self, message: Message) -> bytes:
        self._seq += 1
        message = {"seq": self._seq} | message
        if self._validate:
            check(message)
        body = json.encode(message)
        return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)

    def _take(self, wanted: str, matches: Callable[[Message], object]) -> Message:
        for index, message in enumerate(self.inbox):
            if matches(message):
                return self.inbox.pop(index)
        deadline = time.monotonic() + DEADLINE_SECONDS
        try:
            while not matches(message := self._receive(deadline)):
                self.inbox.append(message)
        except (TimeoutError, EOFError) as error:
            error.args = (f"{error} while waiting for {wanted}; last seen: {str(self.inbox[-8:])[-3000:]}",)
            raise
        return message

    def _receive(self, deadline: float) -> Message:
        while (header_end := self._buffer.find(b"\r\n\r\n")) < 0:
            self._fill(deadline)
        name, _, length = self._buffer[:header_end].partition(b": ")
        assert name == b"Content-Length", f"not a header: {self._buffer[:200]!r}"
        start = header_end + 4
        end = start + int(length)
        while len(self._buffer) < end:
            self._fill(deadline)
        message: Message = json.decode(self._buffer[start:end])
        del self._buffer[:end]
        if self._validate:
            check(message)
        return message

    def _fill(self, deadline: float) -> None:
        if not select.select([self._reader], [], [], max(0, deadline - time.monotonic()))[0]:
            raise TimeoutError("the adapter fell silent")
        data = os.read(self._reader.fileno(), 1 << 17)
        if not data:
            raise EOFError("the adapter hung up")
        self._buffer += data


def check(message: Message) -> None:
    """Fails unless a message fits the schema, with no key that the schema lacks."""
    if message["type"] == "response" and not message["success"]:
        name = "ErrorResponse"
    else:
        subject = message["event" if message["type"] == "event" else "command"]
        kind = "" if subject.startswith(OWN_PREFIX) else subject[0].upper() + subject[1:]
        name = kind + message["type"].title()
    _validator(name).validate(message)


@functools.cache
def _validator(name: str) -> Draft4Validator:
    return Draft4Validator({"$ref": f"#/definitions/{name}", "definitions": _definitions()})


@functools.cache
def _definitions() -> Message:
    debugpy = importlib.util.find_spec("debugpy")
    assert debugpy and debugpy.origin, "debugpy, which ships the schema, is not installed"
    official = json.decode((Path(debugpy.origin).parent / SCHEMA_IN_DEBUGPY).read_bytes())["definitions"]

    def flat(schema: Message) -> Message:
        """`additionalProperties` does not see through `allOf`."""
        if "allOf" not in schema:
            return schema
        parts = [flat(official[it["$ref"].split("/")[-1]] if "$ref" in it else it) for it in schema["allOf"]]
        return {
            "type": "object",
            "properties": {name: field for part in parts for name, field in part.get("properties", {}).items()},
            "required": sorted({name for part in parts for name in part.get("required", [])}),
        }

    def closed(schema: Message) -> Message:
        schema = flat(schema)
        if "items" in schema:
            return schema | {"items": closed(schema["items"])}
        if "properties" in schema:
            fields = {name: closed(field) for name, field in schema["properties"].items()}
            return {"additionalProperties": False} | schema | {"properties": fields}
        return schema

    return {name: schema if name in OPEN_DEFINITIONS else closed(schema) for name, schema in official.items()}
