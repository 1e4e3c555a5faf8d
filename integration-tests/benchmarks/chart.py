"""Draws how far each row of the benchmarks is from its target: `chart.py < tables.md > chart.svg`."""

import math
import re
import sys
from collections.abc import Iterator
from html import escape

ROW = re.compile(r"^\| ([^|]+) \|[^|]*\|[^|]*\| ([\d.]+)x \| at (least|most) ([\d.,]+)(x?)[^|]*\|$", re.MULTILINE)
WIDTH, LABELS, LINE = 860, 360, 18
# The axis runs from this many doublings short of a target to as many beyond it.
DOUBLINGS = 3
MET, MISSED = "#2166ac", "#d6604d"


def margins(tables: str) -> Iterator[tuple[str, float]]:
    """Above 1, a row meets its target."""
    for work, ratio, bound, target, is_multiple in ROW.findall(tables):
        over_target = max(float(ratio), 0.001) / (float(target) if is_multiple else 1)
        yield work, over_target if bound == "least" else 1 / over_target


def position(margin: float) -> float:
    doublings = max(-DOUBLINGS, min(DOUBLINGS, math.log2(margin)))
    return LABELS + (WIDTH - LABELS - 50) * (doublings + DOUBLINGS) / (2 * DOUBLINGS)


def shapes(rows: list[tuple[str, float]]) -> Iterator[str]:
    height = LINE * (len(rows) + 3)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif">'
    yield '<rect width="100%" height="100%" fill="white"/><g font-size="12">'
    for margin, label in (1 / 4, "4x short"), (1 / 2, "2x short"), (1, "target"), (2, "2x better"), (4, "4x better"):
        x, colour = position(margin), "black" if margin == 1 else "#ddd"
        yield f'<text x="{x:.0f}" y="{LINE}" text-anchor="middle">{label}</text>'
        yield f'<path d="M{x:.0f} {LINE + 6}V{height - LINE}" stroke="{colour}"/>'
    for index, (work, margin) in enumerate(rows, 2):
        y, colour = LINE * index, MET if margin >= 1 else MISSED
        yield f'<text x="{LABELS - 8}" y="{y + 4}" text-anchor="end">{escape(work)}</text>'
        yield f'<path d="M{position(1):.0f} {y}H{position(margin):.1f}" stroke="{colour}" stroke-width="11"/>'
    yield "</g></svg>"


if not (rows := list(margins(sys.stdin.read()))):
    sys.exit("No row has a target.")
print(*shapes(rows), sep="\n")
