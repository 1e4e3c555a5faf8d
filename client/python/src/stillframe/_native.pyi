import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from types import TracebackType
from typing import Any, TypeVar, final

from stillframe.runtime.interpreter import Procedure
from stillframe.target import Target

_T = TypeVar("_T")

def main() -> None:
    """`python -m stillframe`."""

@final
class Stretch:
    """What `debug` and `record` return. It lasts until `stop`, the end of its `with` block, or that of the program."""

    def __new__(cls, arguments: Sequence[str]) -> Stretch: ...
    @property
    def is_connected(self) -> bool:
        """Whether the program has a session now."""

    def stop(self) -> None: ...
    def __enter__(self) -> Stretch: ...
    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None, /) -> None: ...

@final
class Tests:
    """The native half of the plugin for pytest."""

    def __new__(cls, arguments: Sequence[str], wants_files: bool) -> Tests: ...
    @property
    def has_own_daemon(self) -> bool: ...
    def begin(self, name: str, file: os.PathLike[str] | None) -> None: ...
    def hear_output(self) -> None: ...
    def fail(self, name: str, error: BaseException | None, cause: str, file: os.PathLike[str] | None) -> str: ...
    def close(self, status: int) -> list[str]: ...

@final
class Site:
    """A statement: somewhere that the program can stop."""

    @property
    def line(self) -> int: ...
    @property
    def column(self) -> int: ...

@final
class Source:
    """A file, which the session holds as a module."""

    @property
    def path(self) -> str: ...
    @property
    def sites(self) -> Sequence[Site]:
        """One for each statement, in the order given."""

@final
class Debugger:
    """What `connect` returns. As a context manager it closes itself, with the exit code that the block ends in."""

    def __new__(cls, options: Mapping[str, Any]) -> Debugger: ...
    def source(
        self,
        path: str | os.PathLike[str],
        text: str,
        statements: Iterable[int | tuple[int, int]],
        procedures: Iterable[Procedure] | None = None,
        *,
        is_library: bool = False,
    ) -> Source:
        """Declares a file before it runs. A statement is a line, or a line and a column, counted from 1."""

    def at(self, site: Site) -> None:
        """Says that a statement is about to run. It returns at once, unless the program stops here."""

    def frame(
        self, source: Source, name: str | None, variables: Mapping[str, Any], *, line: int | None = None
    ) -> AbstractContextManager[None, None]:
        """Surrounds a call, or with no name a module's top level. `line` tells procedures of one name apart."""

    def task(self, key: Hashable, name: str) -> AbstractContextManager[None, None]:
        """Surrounds a stretch of a coroutine's running. Its frames stay visible between stretches."""

    def raised(self, error: BaseException, caught: bool = True) -> None:
        """Says that the program has thrown, while its frames are still there."""

    def returned(self, result: _T, /) -> _T:
        """Has a recording keep the result of the function that is about to end, and gives it back."""

    def output(self, text: str, *, stderr: bool = False) -> None:
        """Shows what the program wrote in the IDE too, and has a recording keep it. It prints nothing."""

    def close(self, exit_code: int = 0) -> None:
        """Says that the program has ended."""

    def __enter__(self) -> Debugger: ...
    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None, /) -> None: ...

@final
class Stream:
    """The native half of `stillframe.runtime.Stream`. Messages cross as bytes."""

    def __new__(cls, hello: bytes, target: Target | None, refusal: str | None) -> Stream: ...
    @property
    def session(self) -> str: ...
    @property
    def is_open(self) -> bool: ...
    def new_id(self) -> int: ...
    def apply(self, operation: bytes) -> None: ...
    def push(self, procedure: int, stack: int) -> int: ...
    def advance(self, frame: int, line: int, column: int) -> None: ...
    def store(self, owner: int, name: str, value: object) -> None: ...
    def pop(self, frame: int) -> None: ...
    def create(self, kind: int, of_class: int) -> int: ...
    def set_fleeting(self, is_fleeting: bool) -> bool: ...
    def afresh(self) -> None: ...
    def flush(self) -> None: ...
    def send(self, request: bytes) -> None: ...
    def receive(self, timeout: float | None) -> bytes | None: ...
    def sync(self) -> None: ...
    def close(self, exit_code: int) -> None: ...
