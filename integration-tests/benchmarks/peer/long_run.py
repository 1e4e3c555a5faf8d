"""A program to record: five lines a turn, with a call, a local and a list's item changing in each."""

import sys


def mix(total: int, turn: int) -> int:
    return (total + turn) % 1009


def main(turns: int) -> None:
    total, recent = 0, [0] * 8  # start
    for turn in range(turns):
        total = mix(total, turn)
        slot = turn % 8
        recent[slot] = total
    later = 0  # end
    while later < 1_000_000:
        later += 1
        total += later


main(int(sys.argv[1]))
