"""Random programs, each written both in Python and in Rhai.

Their values are few, so most stores put back what was there. `pad` runs long enough to end a segment of history.
"""

import random
from dataclasses import dataclass, field

VARIABLES = "abcd"
CELLS = ["box.p", "box.q", "row[0]", "row[1]", "table['k']"]
PADDING = 6000


@dataclass
class Statement:
    """`source` is the place that it copies, if any. A call's arguments are variables."""

    kind: str
    target: str = ""
    source: str = ""
    callee: str = ""
    arguments: tuple[str, ...] = ()


@dataclass
class Script:
    language: str
    lines: list[str] = field(default_factory=list)
    statements: dict[int, Statement] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    def add(self, depth, python, rhai=None, statement=None):
        self.lines.append("    " * depth + (python if self.language == "python" else rhai or f"{python};"))
        self.statements[len(self.lines)] = statement or Statement("other")

    def close(self, depth):
        self.lines.append("" if self.language == "python" else "    " * depth + "}")


def generate(language, seed):
    chance, script = random.Random(seed), Script(language)
    if language == "python":
        script.add(0, "import types")
        script.add(0, "box, row, table = types.SimpleNamespace(), [0, 0], {}")
        for cell in CELLS:
            script.add(0, f"{cell} = 0", statement=Statement("make", cell))
    script.add(0, "def pad():", "fn pad() {")
    script.add(1, f"for n in range({PADDING}):", f"for n in 0..{PADDING} {{")
    script.add(2, "m = n", "let m = n;")
    script.close(1)
    script.close(0)
    for number in range(4):
        script.add(0, f"def f{number}(a, b):", f"fn f{number}(a, b) {{")
        for name in "cd":
            script.add(1, f"{name} = 1", f"let {name} = 1;", Statement("make", name))
        _block(script, chance, 1, number, 5 + 3 * (number == 3))
        result = chance.choice(VARIABLES)
        script.add(1, f"return {result}", statement=Statement("return", source=result))
        script.close(0)
    script.add(0, "def main(a, b):", "fn main(a, b) {")
    for name in "cd":
        script.add(1, f"{name} = 2", f"let {name} = 2;", Statement("make", name))
    for _ in range(4):
        _call(script, chance, 1, "f3")
        _block(script, chance, 1, 4, 3)
        script.add(1, "pad()")
    script.add(1, "a = a // (b - b)", "a = a / (b - b);", Statement("fail"))
    script.close(0)
    script.add(0, "main(0, 1)", statement=Statement("call", callee="main", arguments=("0", "1")))
    return script


def _block(script, chance, depth, callees, length):
    for _ in range(length):
        x, y, z = (chance.choice(VARIABLES) for _ in range(3))
        match chance.choice(["copy", "copy", "make", "call", "call", "print", "if", "for", "store", "load"]):
            case "call" if callees:
                _call(script, chance, depth, f"f{chance.randrange(callees)}")
            case "if" if depth < 3:
                value = chance.randrange(3)
                script.add(depth, f"if {x} == {value}:", f"if {x} == {value} {{")
                _block(script, chance, depth + 1, callees, 2)
                script.close(depth)
            case "for" if depth < 2:
                script.add(depth, "for _ in range(2):", "for i in 0..2 {")
                _block(script, chance, depth + 1, callees, 2)
                script.close(depth)
            case "print":
                script.add(depth, f"print({x})", statement=Statement("print", source=x))
            case "make":
                script.add(depth, f"{x} = ({y} + {z} + 1) % 3", statement=Statement("make", x))
            case "store" | "load" as kind if script.language == "python":
                target, source = (chance.choice(CELLS), x)[:: 1 if kind == "store" else -1]
                script.add(depth, f"{target} = {source}", statement=Statement("copy", target, source))
            case _:
                script.add(depth, f"{x} = {y}", statement=Statement("copy", x, y))


def _call(script, chance, depth, callee):
    x, y, z = (chance.choice(VARIABLES) for _ in range(3))
    script.add(depth, f"{x} = {callee}({y}, {z})", statement=Statement("call", x, callee=callee, arguments=(y, z)))
