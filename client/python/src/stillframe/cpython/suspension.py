"""Telling a generator that yields from one that ends. A tracer hears `return` for both."""

from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_ITERABLE_COROUTINE
from opcode import opname
from types import FrameType

_AWAITS = CO_COROUTINE | CO_ASYNC_GENERATOR | CO_ITERABLE_COROUTINE


def is_at_yield(frame: FrameType) -> bool:
    """Whether its last instruction yields or awaits. An exception that is thrown into it leaves from there too."""
    if not frame.f_code.co_flags & (CO_GENERATOR | _AWAITS):
        return False
    last, *following = (opname[code] for code in frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 4 : 2])
    # 3.10 steps back to repeat YIELD_FROM, and 3.13 has moved on to the RESUME that follows a yield.
    return last in ("YIELD_VALUE", "RESUME") or following == ["YIELD_FROM"]


def awaits(frame: FrameType) -> bool:
    """Whether it yields to an event loop rather than to the code that a person would call its caller."""
    return bool(frame.f_code.co_flags & _AWAITS)


def has_returned(frame: FrameType) -> bool:
    """Whether it leaves with a value, not an exception."""
    return opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN_")
