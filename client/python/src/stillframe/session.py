"""A handle on one session."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from typing import Any

from google.protobuf.message import Message

from stillframe.compiler import Compile, Compiler
from stillframe.connection import Connection
from stillframe.errors import Error
from stillframe.names import Code, Symbol, Where, to_content, to_place, to_scope, to_symbol
from stillframe.v1 import (
    access_pb2,
    archive_pb2,
    batch_pb2,
    content_pb2,
    frame_pb2,
    history_pb2,
    object_pb2,
    rescope_pb2,
    session_pb2,
    stack_pb2,
    symbol_pb2,
    value_pb2,
    variable_pb2,
)
from stillframe.v1.common_pb2 import Position, Range
from stillframe.v1.compiler_pb2 import Verdict
from stillframe.v1.control_pb2 import Motion
from stillframe.v1.definition_pb2 import Definition
from stillframe.v1.place_pb2 import Operand, Variable
from stillframe.v1.receipt_pb2 import Receipt
from stillframe.v1.resolution_pb2 import CONTEXT_VALUE, Context, Resolution, ResolveRequest
from stillframe.values import Ref, from_value, to_value
from stillframe.watcher import Watcher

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


class Session:
    """`call` and `items` reach every RPC. The rest shorten the common ones."""

    def __init__(self, connection: Connection, key: str, position: Position | None = None) -> None:
        self.key = key
        """The name or id that its requests carry."""
        self.position = position
        """What it reads. `None` is the present."""
        self._connection = connection

    def call(self, request: Message) -> Any:
        """Sends the request of any unary RPC about this session, and returns its response."""
        return self._connection.call(self._bind(request))

    def items(self, request: Message) -> Iterator[Any]:
        """Every item of one of its lists. Unless the request names a position, each page reads the present anew."""
        return self._connection.items(self._bind(request))

    def apply(
        self, *requests: Message, expected_revision: int | None = None, dry_run: bool = False
    ) -> batch_pb2.ApplyResponse:
        """Runs requests in order, all or none."""
        operations = map(operation, requests)
        batch = batch_pb2.ApplyRequest(operations=operations, expected_revision=expected_revision, dry_run=dry_run)
        response: batch_pb2.ApplyResponse = self.call(batch)
        return response

    def describe(self) -> session_pb2.Session:
        """Its name, rules, revision and size."""
        session: session_pb2.Session = self.call(session_pb2.GetSessionRequest()).session
        return session

    def reset(self) -> None:
        """Drops its frames, objects and values."""
        self.call(session_pb2.ResetSessionRequest())

    def fork(self, name: str = "", revision: int | None = None) -> "Session":
        """Copies it, with its history, as it stands or as it stood."""
        return Session(
            self._connection, self.call(archive_pb2.ForkSessionRequest(name=name, revision=revision)).session.id
        )

    def export(self, revision: int | None = None) -> Iterator[bytes]:
        """The pieces of a file for `Client.import_session`. It holds the values that are not withheld."""
        return self._whole(self.call(archive_pb2.ExportSessionRequest(revision=revision)))

    def define(self, definition: Definition, parent: Symbol | None = None) -> int:
        """Defines a symbol with all that it contains, and returns its id."""
        return int(self.call(symbol_pb2.DefineRequest(parent=to_scope(parent), definition=definition)).symbol)

    def replace_module(self, definition: Definition, parent: Symbol | None = None) -> Receipt:
        """Makes a module match a definition, keeping what values it can."""
        receipt: Receipt = self.call(
            symbol_pb2.ReplaceModuleRequest(parent=to_scope(parent), definition=definition)
        ).receipt
        return receipt

    def symbol(self, symbol: Symbol) -> symbol_pb2.Symbol:
        found: symbol_pb2.Symbol = self.call(symbol_pb2.GetSymbolRequest(symbol=to_scope(symbol))).symbol
        return found

    def members(self, parent: Symbol | None = None) -> Iterator[symbol_pb2.Symbol]:
        return self.items(symbol_pb2.ListMembersRequest(parent=to_scope(parent)))

    def resolve(self, name: str, scope: Symbol | None = None, context: Context.ValueType = CONTEXT_VALUE) -> Resolution:
        """What a name means where it is written."""
        resolution: Resolution = self.call(ResolveRequest(name=name, scope=to_scope(scope), context=context)).resolution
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
        return self.items(variable_pb2.ListVariablesRequest(place=to_place(where)))

    def push(self, procedure: Symbol, /, *arguments: object, **named: object) -> int:
        """Pushes a frame on the main stack, and returns its id."""
        call = frame_pb2.Call(procedure=to_scope(procedure))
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
        return self.items(stack_pb2.ListStacksRequest())

    def frames(self, stack: int = 0) -> Iterator[frame_pb2.Frame]:
        """Top first."""
        return self.items(frame_pb2.ListFramesRequest(stack=stack))

    def create(
        self, symbol: Symbol | None = None, kind: value_pb2.ObjectKind.ValueType = value_pb2.OBJECT_KIND_INSTANCE
    ) -> Ref:
        """Creates an instance of a class, or a list or a map. Nothing holds it yet."""
        return Ref(self.call(object_pb2.CreateObjectRequest(symbol=to_scope(symbol), kind=kind)).object)

    def objects(self, symbol: Symbol | None = None) -> Iterator[object_pb2.Object]:
        """All of them, or those of one class."""
        return self.items(object_pb2.ListObjectsRequest(symbol=to_scope(symbol)))

    def at(self, when: int | Position | None) -> "Session":
        """A handle that reads it as it was at a revision or a position. `None` is the present."""
        return Session(self._connection, self.key, Position(revision=when) if isinstance(when, int) else when)

    def seek(
        self,
        motion: Motion.ValueType,
        *,
        backwards: bool = False,
        stack: int = 0,
        debugger: int = 0,
        just_my_code: bool = False,
    ) -> history_pb2.SeekResponse:
        """Where a step through history would stop, from this handle's position, with that debugger's breakpoints."""
        request = history_pb2.SeekRequest(
            motion=motion, backwards=backwards, stack=stack, debugger=debugger, just_my_code=just_my_code
        )
        response: history_pb2.SeekResponse = self.call(request)
        return response

    def writes(self, where: Where) -> Iterator[history_pb2.Write]:
        """The kept writes to a variable, field or element, newest first."""
        return self.items(history_pb2.ListWritesRequest(place=to_place(where)))

    def content(self, symbol: Symbol) -> content_pb2.GetContentResponse:
        """A symbol's content as it is. It compiles nothing."""
        response: content_pb2.GetContentResponse = self.call(content_pb2.GetContentRequest(symbol=to_symbol(symbol)))
        return response

    def set_content(self, symbol: Symbol, code: Code) -> Receipt:
        request = content_pb2.SetContentRequest(symbol=to_symbol(symbol), content=to_content(code))
        receipt: Receipt = self.call(request).receipt
        return receipt

    def force(self, symbol: Symbol, ticket: int = 0) -> content_pb2.ForceResponse:
        """A symbol's content, compiled first if it is a stub. A compiler gives the ticket that it is working on."""
        response: content_pb2.ForceResponse = self.call(
            content_pb2.ForceRequest(symbol=to_symbol(symbol), ticket=ticket)
        )
        return response

    def restart_frame(self, frame: int = 0) -> None:
        """Starts a frame, or else the top one, again under the newest version of its procedure."""
        self.call(frame_pb2.RestartFrameRequest(frame=frame))

    def watch(self, symbols: Iterable[Symbol] | None = None, after: int | None = None) -> Watcher:
        """Hears what becomes of these symbols, or else of all, from now or after a revision."""
        return Watcher(self._connection, self.describe().id, None if symbols is None else map(self._id, symbols), after)

    def compiler(self, compile: Compile, on_verdict: Callable[[Verdict], object] | None = None) -> Compiler:
        """Connects as its compiler. Stubs go to `compile` until that is closed."""
        return Compiler(self._connection, self.key, compile, on_verdict)

    def plan_access(
        self, through: access_pb2.Through.ValueType, name: str, scope: Symbol | None = None, *, store: bool = False
    ) -> access_pb2.Plan:
        """The instruction that loads a name, or with `store` stores it."""
        request = access_pb2.PlanAccessRequest(through=through, name=name, scope=to_scope(scope), store=store)
        plan: access_pb2.Plan = self.call(request).plan
        return plan

    def rescope(
        self, globalize: Iterable[Symbol] = (), filize: Mapping[Symbol, Symbol] | None = None, *, dry_run: bool = False
    ) -> rescope_pb2.RescopeResponse:
        """Moves some symbols to the global table, and others each to a module's, all or none."""
        marks = [_mark(symbol, rescope_pb2.ANNOTATION_KIND_GLOBALIZE) for symbol in globalize]
        marks += (_mark(it, rescope_pb2.ANNOTATION_KIND_FILIZE, self._id(to)) for it, to in (filize or {}).items())
        return self.apply(*marks, rescope_pb2.RescopeRequest(), dry_run=dry_run).results[-1].rescope

    def users(self, symbol: Symbol) -> Iterator[rescope_pb2.User]:
        """The bodies and declarations that name a symbol."""
        return self.items(rescope_pb2.ListUsersRequest(symbol=to_symbol(symbol)))

    def suggest_moves(self) -> Iterator[rescope_pb2.Suggestion]:
        """The shared symbols that could be private."""
        return self.items(rescope_pb2.SuggestMovesRequest())

    def _whole(self, pieces: Iterator[archive_pb2.ExportSessionResponse]) -> Iterator[bytes]:
        """Closing the client ends its streams quietly, which must not pass for the end of a file."""
        yield from (piece.data for piece in pieces)
        if self._connection.is_closed:
            raise Error("this client was closed before the export ended.")

    def _id(self, symbol: Symbol) -> int:
        return symbol if isinstance(symbol, int) else self.symbol(symbol).id

    def _bind(self, request: Any) -> Any:
        bound = copy(request)
        bound.session = self.key
        if self.position:
            if "at" not in request.DESCRIPTOR.fields_by_name:
                raise TypeError(f"a {request.DESCRIPTOR.name} is no read, and the past can only be read")
            bound.at.CopyFrom(self.position)
        return bound


def _mark(symbol: Symbol, kind: rescope_pb2.AnnotationKind.ValueType, *data: int) -> rescope_pb2.AnnotateRequest:
    annotation = rescope_pb2.Annotation(kind=kind, data=map(to_value, data))
    return rescope_pb2.AnnotateRequest(symbol=to_symbol(symbol), annotation=annotation)
