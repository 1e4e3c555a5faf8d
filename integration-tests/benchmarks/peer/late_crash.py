"""A program to ask about: a value that is made at its start fails it after a long run, of five lines a turn."""

import sys


class Ledger:
    def __init__(self, parts: int) -> None:
        self.parts = parts
        self.recent = [0] * 8


def count_parts(text: str) -> int:
    return len(text.split()) - 1  # cause


def mix(total: int, turn: int) -> int:
    return (total + turn) % 1009  # often


def work(ledger: Ledger, turns: int) -> int:
    total = 0
    for turn in range(turns):
        total = mix(total, turn)
        slot = turn % 8
        ledger.recent[slot] = total
    return total


def share(total: int, parts: int) -> float:
    return total / parts  # once


def main(turns: int) -> None:
    ledger = Ledger(count_parts("one"))
    for tenth in range(10):
        total = work(ledger, turns // 10)
        print(tenth, total)  # tenth
    share(total, ledger.parts)


main(int(sys.argv[1]))
