"""The table in which a benchmark prints the figures that have a target."""

HEADER = "| Work | Stillframe | Beside | Ratio | Target |\n|---|--:|--:|--:|--:|"


def row(work: str, figure: str, beside: str, ratio: str, target: str) -> str:
    return f"| {work} | {figure} | {beside} | {ratio} | {target} |"


def duration(seconds: float) -> str:
    milliseconds = seconds * 1000
    return f"{milliseconds:.2f} ms" if milliseconds < 10 else f"{milliseconds:,.0f} ms"
