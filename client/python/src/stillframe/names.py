"""The short ways to name a symbol, a place or a content."""

from stillframe.v1.common_pb2 import SymbolRef
from stillframe.v1.definition_pb2 import Content
from stillframe.v1.frame_pb2 import Frame
from stillframe.v1.place_pb2 import Place
from stillframe.values import Ref

Symbol = str | int
"""A path such as `Ledger.Post`, or an id."""

Where = str | Ref | Frame | Place
"""An expression, an object, a frame, or any place."""

Code = bytes | Content
"""Any bytes, alone or with the names that they use."""


def to_symbol(symbol: Symbol) -> SymbolRef:
    return SymbolRef(path=symbol) if isinstance(symbol, str) else SymbolRef(id=symbol)


def to_scope(symbol: Symbol | None) -> SymbolRef | None:
    return None if symbol is None else to_symbol(symbol)


def to_place(where: Where) -> Place:
    match where:
        case str():
            return Place(expression=where)
        case Ref():
            return Place(object=where.id)
        case Frame():
            return Place(frame=where.id)
    return where


def to_content(code: Code) -> Content:
    return code if isinstance(code, Content) else Content(data=code)
