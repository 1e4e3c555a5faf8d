"""The program that both debuggers run. The benchmark finds its lines by their comments."""

import sys
import time


def hot_loop(turns: int) -> tuple[float, int]:
    start, total = time.thread_time(), 0
    for turn in range(turns):
        square = turn * turn
        total += square & 7
        if total < 0:
            total = 0  # unhit
    return time.thread_time() - start, total


def condition(turns: int) -> int:
    total = 0  # before
    for turn in range(turns + 1):
        total += turn  # conditional
    return total


def stepping(turns: int) -> object:
    name, ratio, flag, pair, table, items = "ledger", 0.5, True, (1, 2), {"a": 1}, [1, 2, 3]
    count = 0
    for turn in range(turns):  # stepping
        count += turn
    return name, ratio, flag, pair, table, items, count


def long_list(length: int) -> int:
    items = list(range(length))
    return len(items)  # list


def main(steps: int, length: int, conditions: int, turns: int) -> None:
    hot = hot_loop(turns)
    condition(conditions)  # hot
    stepping(steps)
    long_list(length)
    print(hot)


main(*map(int, sys.argv[1:]))
