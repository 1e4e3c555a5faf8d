"""A debugger for an interpreter that says which statement and which call it is in."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from stillframe._native import Debugger


@dataclass(frozen=True)
class Procedure:
    """A function, method or other body of code that has frames. One whose lines lie in another's is nested in it."""

    name: str
    first_line: int
    last_line: int


@dataclass(slots=True)
class Description:
    """A value, as a person sees it. Its parts are read when it is expanded, and edited by assigning to their items."""

    text: str
    type_name: str = ""
    fields: Mapping[str, Any] | None = None
    """Its named parts."""
    items: Collection[Any] | None = None
    """Its elements or entries: a sequence, a mapping with any keys, or a set."""


def connect(
    name: str,
    *,
    language: str = "",
    dialect: int = 0,
    words: tuple[str, str, str] | None = None,
    wait: bool = False,
    record: bool = False,
    record_limit: int | None = None,
    record_secrets: bool = False,
    ephemeral: bool = False,
    evaluate: Callable[[str, Any], Any] | None = None,
    assign: Callable[[Any, str, Any], object] | None = None,
    describe: Callable[[Any], Description | str | None] | None = None,
) -> Debugger:
    """Creates a session for a program. With no daemon it warns once, and the debugger's calls do nothing.

    `dialect` is how the daemon reads a watch in the past, and `words` are the language's for null, true and false.
    With `wait`, it returns once an IDE has attached and set its breakpoints.
    `record` gives stepping back, data breakpoints and a post-mortem. `record_limit` bounds the parts that it follows.
    It withholds what looks secret, unless `record_secrets` is set.
    An `ephemeral` session is never written to disk.
    `evaluate(expression, variables)` gives watches, conditions and log messages.
    `assign(variables, name, value)` lets a person change a variable. It needs `evaluate`.
    `describe(value)` says how a value shows and expands. `None` leaves that one as Python shows it.
    """
    return Debugger(locals())
