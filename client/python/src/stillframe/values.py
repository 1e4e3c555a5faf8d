"""Values, to and from Python's own."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from stillframe.v1 import value_pb2
from stillframe.v1.value_pb2 import Value

_EPOCH = datetime(1899, 12, 30)
_DAY = timedelta(days=1)
_CURRENCY_PLACES = 4
INT64 = range(-(2**63), 2**63)


@dataclass(frozen=True)
class Ref:
    """A reference to an object on a session's heap. Two are equal when their ids are."""

    id: int


def to_value(value: object) -> Value:
    """`None` is Empty, a list or tuple is an array from 0, and a dict is a record. A `Value` passes as it is."""
    match value:
        case Value():
            return value
        case None:
            return Value(marker=value_pb2.MARKER_EMPTY)
        case bool():
            return Value(boolean=value)
        case int():
            # `Decimal` spells out an integer of any length, which `str` refuses to.
            return Value(int64=value) if int(value) in INT64 else Value(big_integer=str(Decimal(value)))
        case float():
            return Value(float64=value)
        case str():
            return Value(text=value)
        case bytes():
            return Value(binary=value)
        case Decimal():
            return Value(decimal=f"{value:f}")
        case datetime():
            days, time = divmod(value - _EPOCH, _DAY)
            # Before the epoch the days count back, and the time of day still counts forward.
            return Value(date=days + time / _DAY if days >= 0 else days - time / _DAY)
        case Ref():
            return Value(object=value_pb2.ObjectRef(id=value.id))
        case list() | tuple():
            bounds = value_pb2.Bounds(lower=0, upper=len(value) - 1)
            return Value(array=value_pb2.Array(bounds=[bounds], elements=map(to_value, value)))
        case dict():
            fields = (value_pb2.Field(name=name, value=to_value(part)) for name, part in value.items())
            return Value(record=value_pb2.Record(fields=fields))
    raise TypeError(f"a session has no value for a {type(value).__name__}. Build a `Value` instead.")


def from_value(value: Value) -> Any:
    """The reverse of `to_value`, with nested lists for the dimensions of an array, whose lower bounds are dropped.

    What Python has no word for stays a `Value`: Null, Nothing, a callable, an opaque value, or a partial one.
    """
    if value.partial:
        return value
    match value.WhichOneof("kind"):
        case None:
            return None
        case "marker" if value.marker == value_pb2.MARKER_EMPTY:
            return None
        case "boolean" | "uint8" | "int16" | "int32" | "int64" | "float32" | "float64" | "text" | "binary" as kind:
            return getattr(value, kind)
        case "big_integer":
            return int(Decimal(value.big_integer))
        case "decimal":
            return Decimal(value.decimal)
        case "currency":
            return Decimal(value.currency).scaleb(-_CURRENCY_PLACES)
        case "date":
            days = int(value.date)
            return _EPOCH + timedelta(days, milliseconds=round(abs(value.date - days) * 86_400_000))
        case "object":
            return Ref(value.object.id)
        case "array":
            return _nest(value.array)
        case "record":
            return {field.name: from_value(field.value) for field in value.record.fields}
    return value


def _nest(array: value_pb2.Array) -> list[Any]:
    rows = [from_value(element) for element in array.elements]
    for bounds in reversed(array.bounds[1:]):
        width = max(1, bounds.upper - bounds.lower + 1)
        rows = [rows[start : start + width] for start in range(0, len(rows), width)]
    return rows
