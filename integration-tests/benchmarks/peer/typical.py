"""Typical Python code. `typical.py WORKLOAD ROUNDS [count]` prints when it began, or how many lines it ran."""

import difflib
import sys
import textwrap
import time
from fractions import Fraction
from typing import Any

WORDS = "the quick brown fox jumps over a lazy dog while seven wizards quietly box with well-known jackdaws"


def run_difflib() -> int:
    before = [f"line {number * 7 % 31}" for number in range(40)]
    after = [line if number % 9 else line.upper() for number, line in enumerate(before)]
    return len(list(difflib.unified_diff(before, after)))


def run_fractions() -> int:
    total = Fraction(0)
    for number in range(1, 40):
        total += Fraction(1, number) * Fraction(number + 1, 3)
    return total.denominator


def run_textwrap() -> int:
    return len(textwrap.fill(" ".join([WORDS] * 6), 32))


def main(workload: str, rounds: str, count: str = "") -> None:
    work, lines = globals()[f"run_{workload}"], 0

    def count_line(frame: Any, event: str, argument: Any) -> Any:
        nonlocal lines
        lines += event == "line"
        return count_line

    # The first round reads the sources and fills the caches.
    expected, began = work(), time.time()
    if count:
        sys.settrace(count_line)
    for _ in range(int(rounds)):
        assert work() == expected
    print(lines if count else began, time.time())


main(*sys.argv[1:])
