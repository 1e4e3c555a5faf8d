"""Typical Python code. `typical.py WORKLOAD ROUNDS OBJECTS [count]` prints when it began, or how many lines it ran.

That many objects are alive while it works.
"""

import argparse
import ast
import asyncio
import configparser
import difflib
import email
import heapq
import html.parser
import io
import json
import logging
import pprint
import re
import sys
import textwrap
import time
from collections import Counter, OrderedDict, defaultdict, deque
from fractions import Fraction
from typing import Any

WORDS = "the quick brown fox jumps over a lazy dog while seven wizards quietly box with well-known jackdaws"
ROWS = [{"id": number, "name": word, "tags": [word[:2], number / 4]} for number, word in enumerate(WORDS.split())]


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


def run_argparse() -> int:
    parser = argparse.ArgumentParser(prog="tool")
    for word in WORDS.split()[:6]:
        parser.add_argument(f"--{word}", help=WORDS)
    return len(vars(parser.parse_args(["--fox", "1", "--quick=2"]))) + len(parser.format_help())


def run_re() -> int:
    re.purge()
    return re.compile(r"(?P<word>[a-z]+)(?:-(\w+))?\s+(\d{1,3}|fox|dog)$").groups


def run_json() -> int:
    return len("".join(json.JSONEncoder(indent=2, sort_keys=True).iterencode(ROWS)))


def run_pprint() -> int:
    return len(pprint.pformat(ROWS[:6], width=40))


def run_html() -> int:
    parser = html.parser.HTMLParser()
    parser.feed("".join(f'<p class="{word}">{word} &amp; <b>more</b></p>' for word in WORDS.split()))
    return parser.getpos()[1]


def run_ast() -> int:
    return len(ast.unparse(ast.parse("def f(a, *b, c=1):\n    for x in b:\n        a += [x ** 2 if x else -c]\n" * 3)))


def run_configparser() -> int:
    parser = configparser.ConfigParser()
    parser.read_string("".join(f"[{word}]\nname = {word}\npath = %(name)s/x\n" for word in WORDS.split()[:8]))
    return sum(len(parser[section]["path"]) for section in parser.sections())


def run_email() -> int:
    return len(email.message_from_string(f"From: a@example.com\nSubject: {WORDS}\n\n{WORDS}\n").as_string())


def run_logging() -> int:
    logger, stream = logging.Logger("work"), io.StringIO()
    logger.addHandler(logging.StreamHandler(stream))
    for word in WORDS.split():
        logger.warning("saw %s", word)
    return len(stream.getvalue())


def run_asyncio() -> int:
    async def relay(queue: asyncio.Queue[int], number: int) -> int:
        await queue.put(number)
        await asyncio.sleep(0)
        return await queue.get()

    async def gather() -> int:
        queue: asyncio.Queue[int] = asyncio.Queue(4)
        return sum(await asyncio.gather(*(relay(queue, number) for number in range(12))))

    return asyncio.run(gather())


def run_collections() -> int:
    """The shortest ways across a grid, with a cache of the latest."""
    heap, done, recent = [(0, (0, 0))], set[tuple[int, int]](), deque[int](maxlen=5)
    by_cost, cache, counts = defaultdict[int, list[Any]](list), OrderedDict[int, int](), Counter([0])
    while heap:
        cost, (x, y) = heapq.heappop(heap)
        if (x, y) not in done and 0 <= x < 13 and 0 <= y < 13:
            done.add((x, y))
            recent.append(cost)
            by_cost[cost].append((x, y))
            counts[x] += 1
            cache[cost % 29] = x
            cache.move_to_end(cost % 29)
            if len(cache) > 12:
                cache.popitem(last=False)
            for step in (x + 1, y), (x, y + 1):
                heapq.heappush(heap, (cost + (x * 7 + y * 3) % 5, step))
    return len(by_cost) + sum(recent) + sum(cache) + len(counts)


class Account:
    def __init__(self, number: int) -> None:
        self.number, self.role = number, "guest"


def main(workload: str, rounds: str, objects: str, count: str = "") -> None:
    work, lines = globals()[f"run_{workload}"], 0
    accounts = [Account(number) for number in range(int(objects))]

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
    sys.settrace(None)
    print(lines if count else began, time.time(), len(accounts))


if __name__ == "__main__":
    main(*sys.argv[1:])
