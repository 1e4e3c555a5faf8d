"""One test, for pytest."""

import textwrap


def test_wrapping() -> None:
    assert textwrap.wrap("one two three", 8) == ["one two", "three"]
