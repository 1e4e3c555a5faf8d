"""When a breakpoint that is reached stops the program."""

import operator
import re
from collections.abc import Callable, Iterator

from stillframe.runtime.host import Unable

_HIT_CONDITION = re.compile(r"\s*(==|>=|<=|>|<|%)?\s*([0-9]{1,20})\s*")
_TESTS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "%": lambda hits, every: hits % every == 0,
}


def hit_test(text: str) -> Callable[[int], bool]:
    """Reads a test of the number of hits, such as `3`, `>= 3` or `% 3`. An empty one always passes."""
    if not text.strip():
        return lambda hits: True
    match = _HIT_CONDITION.fullmatch(text)
    if not match or (match[1] == "%" and int(match[2]) == 0):
        raise Unable(f"`{text}` is not a hit count. Write one like `3`, `>= 3` or `% 3`.")
    test, number = _TESTS[match[1] or "=="], int(match[2])
    return lambda hits: test(hits, number)


def interpolate(message: str, show: Callable[[str], str]) -> str:
    """Replaces each `{expression}`, which may hold braces of its own. A brace that is never closed is text."""
    return "".join(show(piece) if is_expression else piece for piece, is_expression in _pieces(message))


def _pieces(message: str) -> Iterator[tuple[str, bool]]:
    start = depth = 0
    for index, character in enumerate(message):
        if character == "{":
            if depth == 0:
                yield message[start:index], False
                start = index
            depth += 1
        elif character == "}" and depth > 0:
            depth -= 1
            if depth == 0:
                yield message[start + 1 : index], True
                start = index + 1
    yield message[start:], False
