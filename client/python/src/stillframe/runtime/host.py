"""What the helper needs from the runtime that uses it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

from stillframe.runtime.description import Description, describe
from stillframe.runtime.source import Routine
from stillframe.v1.control_pb2 import Runtime
from stillframe.v1.runtime_pb2 import Purpose

NO_VALUE: Final = object()
"""What a statement evaluates to, and the receiver of a plain function."""


class Unable(Exception):
    """A request that cannot be met. A person is shown its message alone."""


@dataclass(slots=True)
class Frame:
    """One call, as it stands at a stop."""

    activation: Any
    """The runtime's own object for the call. Steps follow it by identity."""
    routine: Routine
    line: int
    column: int
    variables: Mapping[str, Any]
    closure: Mapping[str, Any] | None = None
    receiver: Any = NO_VALUE


@dataclass(slots=True)
class Stack:
    """A thread or a coroutine, as it stands at a stop."""

    key: Hashable
    """Stays the same from stop to stop."""
    name: str
    frames: Sequence[Frame]
    """Outermost first."""
    is_main: bool = False


class Host(ABC):
    """A runtime. Where a method takes an activation, `None` means that no frame was chosen."""

    runtime: Runtime
    """What it can do. The methods for the rest are never called."""
    globals: Mapping[str, Any] = {}
    """The variables that every module sees."""

    @abstractmethod
    def stacks(self) -> Sequence[Stack]:
        """The stacks of the stopped program. A pause that finds it blocked is reported on the first."""

    @abstractmethod
    def evaluate(self, activation: Any, expression: str, purpose: Purpose.ValueType) -> Any:
        """The value of an expression."""

    @abstractmethod
    def assign(self, activation: Any, target: str, value: Any) -> Any:
        """Assigns to what an expression names, and returns what that now holds."""

    @abstractmethod
    def complete(self, activation: Any, text: str) -> Iterable[str]:
        """The names that can replace the part of one that the text ends in."""

    def store(self, variables: Any, name: str, value: Any) -> None:
        """Changes a variable of a frame, closure or module, given the mapping that shows it."""
        variables[name] = value

    def holds(self, activation: Any, condition: str) -> bool:
        """Whether a breakpoint's condition is true."""
        return bool(self.evaluate(activation, condition, Purpose.PURPOSE_WATCH))

    def describe(self, value: Any, width: int) -> Description:
        """How a value shows, in about this many characters, and how it expands."""
        return describe(value, width)

    def is_plain(self, values: Sequence[Any]) -> bool:
        """Whether `describe` would give each of these its `repr` and no parts, so that it need not be asked."""
        return {int, float, bool, type(None)}.issuperset(map(type, values))

    def load(self, path: str) -> None:  # noqa: B027
        """Defines the source that a breakpoint waits for, if it can be had."""

    def resuming(self) -> None:  # noqa: B027
        """Hears that a stop is over, while every thread is still held."""

    def rearm(self) -> None:  # noqa: B027
        """Hears that the places to stop have changed. Any thread may call it."""
