"""A handle on one session."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from google.protobuf.message import Message

from stillframe.connection import Connection
from stillframe.v1 import batch_pb2, frame_pb2, object_pb2, session_pb2, stack_pb2, symbol_pb2, value_pb2, variable_pb2
from stillframe.v1.common_pb2 import Range, SymbolRef
from stillframe.v1.definition_pb2 import Definition
from stillframe.v1.place_pb2 import Operand, Place, Variable
from stillframe.v1.receipt_pb2 import Receipt
from stillframe.v1.resolution_pb2 import Resolution, ResolveRequest
from stillframe.values import Ref, from_value, to_value

Symbol = str | int
"""A path such as `Ledger.Post`, or an id."""

Where = str | Ref | frame_pb2.Frame | Place
"""An expression, an object, a frame, or any place."""

_OPERATIONS = {
    field.message_type.name: field.name for field in batch_pb2.Operation.DESCRIPTOR.fields if field.message_type
}


def operation(request: Message) -> batch_pb2.Operation:
    """The operation of a batch that does what this request does."""
    name = request.DESCRIPTOR.name
    if name not in _OPERATIONS:
        raise TypeError(f"a {name} cannot be part of a batch")
    wrapped = batch_pb2.Operation()
    getattr(wrapped, _OPERATIONS[name]).CopyFrom(request)
    return wrapped


def to_place(where: Where) -> Place:
    match where:
        case str():
            return Place(expression=where)
        case Ref():
            return Place(object=where.id)
        case frame_pb2.Frame():
            return Place(frame=where.id)
    return where


def _to_symbol(symbol: Symbol | None) -> SymbolRef | None:
    return None if symbol is None else SymbolRef(path=symbol) if isinstance(symbol, str) else SymbolRef(id=symbol)


class Session:
    """`call` and `pages` reach every RPC. The rest shorten the common ones."""

    def __init__(self, connection: Connection, key: str) -> None:
        self.key = key
        """The name or id that its requests carry."""
        self._connection = connection

    def call(self, request: Message) -> Any:
        """Sends the request of any unary RPC about this session, and returns its response."""
        return self._connection.call(self._bind(request))

    def pages(self, request: Message) -> Iterator[Any]:
        """Every item of one of its lists. Unless the request names a position, each page reads the present anew."""
        return self._connection.pages(self._bind(request))

    def apply(self, *requests: Message, expected_revision: int | None = None) -> batch_pb2.ApplyResponse:
        """Runs requests in order, all or none."""
        batch = batch_pb2.ApplyRequest(operations=map(operation, requests), expected_revision=expected_revision)
        response: batch_pb2.ApplyResponse = self.call(batch)
        return response

    def describe(self) -> session_pb2.Session:
        """Its name, rules, revision and size."""
        session: session_pb2.Session = self.call(session_pb2.GetSessionRequest()).session
        return session

    def reset(self) -> None:
        """Drops its frames, objects and values."""
        self.call(session_pb2.ResetSessionRequest())

    def delete(self) -> None:
        self.call(session_pb2.CloseSessionRequest())

    def define(self, definition: Definition, parent: Symbol | None = None) -> int:
        """Defines a symbol with all that it contains, and returns its id."""
        return int(self.call(symbol_pb2.DefineRequest(parent=_to_symbol(parent), definition=definition)).symbol)

    def symbol(self, symbol: Symbol) -> symbol_pb2.Symbol:
        found: symbol_pb2.Symbol = self.call(symbol_pb2.GetSymbolRequest(symbol=_to_symbol(symbol))).symbol
        return found

    def members(self, parent: Symbol | None = None) -> Iterator[symbol_pb2.Symbol]:
        return self.pages(symbol_pb2.ListMembersRequest(parent=_to_symbol(parent)))

    def resolve(self, name: str, scope: Symbol | None = None) -> Resolution:
        """What a name means where it is written."""
        resolution: Resolution = self.call(ResolveRequest(name=name, scope=_to_symbol(scope))).resolution
        return resolution

    def get(self, where: Where) -> Any:
        """Reads a place, or evaluates an expression. See `from_value`."""
        return from_value(self.call(variable_pb2.GetValueRequest(place=to_place(where))).value)

    def set(self, where: Where, value: object) -> Receipt:
        """Stores a value. See `to_value`."""
        request = variable_pb2.SetValueRequest(place=to_place(where), to=Operand(value=to_value(value)))
        receipt: Receipt = self.call(request).receipt
        return receipt

    def variables(self, where: Where) -> Iterator[Variable]:
        """The parts of a frame, module, object or value."""
        return self.pages(variable_pb2.ListVariablesRequest(place=to_place(where)))

    def push(self, procedure: Symbol, /, *arguments: object, **named: object) -> int:
        """Pushes a frame on the main stack, and returns its id."""
        call = frame_pb2.Call(procedure=_to_symbol(procedure))
        for name, value in (*(("", value) for value in arguments), *named.items()):
            call.arguments.add(name=name, value=to_value(value))
        return int(self.call(frame_pb2.PushFrameRequest(call=call)).frame)

    def advance(self, line: int, frame: int = 0) -> None:
        """Moves a frame, or else the top one, to a line."""
        self.call(frame_pb2.AdvanceFrameRequest(frame=frame, location=Range(line=line)))

    def pop(self, frame: int = 0) -> Any:
        """Pops a frame, or else the top one, and returns its result."""
        return from_value(self.call(frame_pb2.PopFrameRequest(frame=frame)).result)

    def stacks(self) -> Iterator[stack_pb2.Stack]:
        return self.pages(stack_pb2.ListStacksRequest())

    def frames(self, stack: int = 0) -> Iterator[frame_pb2.Frame]:
        """Top first."""
        return self.pages(frame_pb2.ListFramesRequest(stack=stack))

    def create(
        self, symbol: Symbol | None = None, kind: value_pb2.ObjectKind.ValueType = value_pb2.OBJECT_KIND_INSTANCE
    ) -> Ref:
        """Creates an instance of a class, or a list or a map. Nothing holds it yet."""
        return Ref(self.call(object_pb2.CreateObjectRequest(symbol=_to_symbol(symbol), kind=kind)).object)

    def objects(self, symbol: Symbol | None = None) -> Iterator[object_pb2.Object]:
        """All of them, or those of one class."""
        return self.pages(object_pb2.ListObjectsRequest(symbol=_to_symbol(symbol)))

    def _bind(self, request: Any) -> Any:
        bound = copy(request)
        bound.session = self.key
        return bound
