"""An interpreter for Tiny, whose statements are one to a line and whose expressions are Python's."""

import sys
from collections import ChainMap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Variables = ChainMap[str, Any]


@dataclass
class Statement:
    line: int
    keyword: str
    rest: str
    body: list["Statement"] = field(default_factory=list)
    end_line: int = 0


class Return(Exception):
    pass


def parse(text: str) -> tuple[list[Statement], list[Statement]]:
    """The statements of the top level, and every statement."""
    open_blocks, statements = [Statement(0, "program", "")], []
    for line, words in enumerate(text.splitlines(), 1):
        keyword, _, rest = words.strip().partition(" ")
        if keyword == "end":
            open_blocks.pop().end_line = line
        elif keyword:
            statements.append(Statement(line, keyword, rest))
            open_blocks[-1].body.append(statements[-1])
            if keyword in ("def", "while"):
                open_blocks.append(statements[-1])
    return open_blocks[0].body, statements


def evaluate(expression: str, variables: Variables) -> Any:
    return eval(expression, {}, variables)


class Interpreter:
    def __init__(self, path: Path) -> None:
        text = path.read_text()
        self.program, self.statements = parse(text)

    def run(self) -> None:
        variables: Variables = ChainMap()
        self.execute(self.program, variables)

    def execute(self, block: list[Statement], variables: Variables) -> None:
        for statement in block:
            match statement.keyword:
                case "let":
                    name, _, expression = statement.rest.partition(" = ")
                    variables[name] = evaluate(expression, variables)
                case "print":
                    print(evaluate(statement.rest, variables))
                case "while":
                    while evaluate(statement.rest, variables):
                        self.execute(statement.body, variables)
                case "def":
                    self.define(statement, variables)
                case "return":
                    raise Return(evaluate(statement.rest, variables))
                case _:
                    sys.exit(f"line {statement.line}: `{statement.keyword}` is not a statement")

    def define(self, statement: Statement, outer: Variables) -> None:
        name, *parameters = statement.rest.split()

        def function(*arguments: Any) -> Any:
            variables = outer.new_child(dict(zip(parameters, arguments, strict=True)))
            try:
                self.execute(statement.body, variables)
            except Return as returned:
                return returned.args[0]
            return None

        outer[name] = function


if __name__ == "__main__":
    Interpreter(Path(sys.argv[1])).run()
