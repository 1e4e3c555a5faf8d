"""Evaluating, assigning and completing in a frame."""

import ast
import keyword
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import FrameType
from typing import Any

from stillframe.cpython.scopes import Visible
from stillframe.runtime import NO_VALUE, Unable, Unread, names_of, peek

_FILE = "<debugger>"
_INDEXABLE = (list, tuple, str, bytes, range, dict)
_PLAIN_KEYS = (int, str, bytes, bool, float, type(None))
_SCOPES = (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.comprehension)


class _Compiled:
    """Code to run in a frame."""

    def __init__(self, tree: ast.Expression | ast.Module) -> None:
        self.code = compile(tree, _FILE, "exec" if isinstance(tree, ast.Module) else "eval", dont_inherit=True)
        self.is_nested = any(isinstance(node, _SCOPES) for node in ast.walk(tree))

    def run(self, frame: FrameType) -> Any:
        visible = Visible(frame)
        if not self.is_nested or frame.f_locals is frame.f_globals:
            return eval(self.code, frame.f_globals, visible)
        # A lambda or a comprehension in evaluated code sees only globals, so it is given the locals as such.
        before = {**frame.f_globals, **frame.f_locals}
        after = dict(before)
        try:
            return eval(self.code, after)
        finally:
            visible.update({name: value for name, value in after.items() if before.get(name, NO_VALUE) is not value})
            for name in before.keys() - after.keys():
                del visible[name]


@lru_cache(maxsize=256)
def _compile(expression: str) -> _Compiled:
    return _Compiled(ast.parse(expression.strip(), _FILE, "eval"))


def condition(expression: str) -> Callable[[FrameType], object]:
    """Faster than `evaluate`, since a condition is checked far more often than it assigns."""
    compiled = None

    def test(frame: FrameType) -> object:
        nonlocal compiled
        if compiled is None:
            compiled = _compile(expression)
        return compiled.run(frame) if compiled.is_nested else eval(compiled.code, frame.f_globals, frame.f_locals)

    return test


def evaluate(frame: FrameType, expression: str) -> Any:
    return _compile(expression).run(frame)


def _evaluate_node(frame: FrameType, node: ast.expr) -> Any:
    return _Compiled(ast.Expression(node)).run(frame)


def execute(frame: FrameType, text: str) -> Any:
    """Evaluates an expression, or else runs statements."""
    try:
        _compile(text)
    except SyntaxError:
        pass
    else:
        return evaluate(frame, text)
    _Compiled(ast.parse(text.strip(), _FILE)).run(frame)
    return NO_VALUE


def assign(frame: FrameType, target: str, value: Any) -> Any:
    """Assigns to a variable, an attribute or an item, and returns what it now holds."""
    match ast.parse(target.strip(), _FILE, "eval").body:
        case ast.Name(name):
            Visible(frame)[name] = value
            return value
        case ast.Attribute(owner, name):
            holder = _evaluate_node(frame, owner)
            setattr(holder, name, value)
            return getattr(holder, name)
        case ast.Subscript(owner, index):
            holder, key = _evaluate_node(frame, owner), _evaluate_node(frame, index)
            holder[key] = value
            return holder[key]
    raise Unable(f"`{target}` is not a variable, an attribute or an item.")


def look(frame: FrameType, expression: str) -> Any:
    """The value of a name with attributes and indices, found without running any of the program's code."""
    return _look(frame, ast.parse(expression.strip(), _FILE, "eval").body)


def _look(frame: FrameType, node: ast.expr) -> Any:
    match node:
        case ast.Name(name):
            return evaluate(frame, name)
        case ast.Attribute(owner, name):
            holder = _look(frame, owner)
            return holder if type(holder) is Unread else peek(holder, name)
        case ast.Subscript(owner, index):
            holder, key = _look(frame, owner), _look(frame, index)
            # A subclass's `__missing__` is passed over too.
            if issubclass(type(holder), dict) and type(key) in _PLAIN_KEYS and not dict.__contains__(holder, key):
                raise KeyError(key)
            for kind in _INDEXABLE:
                if type(key) in _PLAIN_KEYS and getattr(type(holder), "__getitem__", None) is kind.__getitem__:
                    return holder[key]
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return ast.literal_eval(node)
    raise Unable("that could run the program's code. Watch it instead.")


def complete(frame: FrameType, text: str) -> Iterable[str]:
    tail = re.split(r"[^\w.\[\]'\"]", text)[-1]
    owner, dot, _ = tail.rpartition(".")
    prefix = re.split(r"\W", tail)[-1]
    if dot and tail == f"{owner}.{prefix}":
        names = _attributes(frame, owner)
    else:
        names = [*frame.f_locals, *frame.f_globals, *frame.f_builtins, *keyword.kwlist]
    hidden = () if prefix.startswith("_") else ("__",)
    return [name for name in names if type(name) is str and name.startswith(prefix) and not name.startswith(hidden)]


def _attributes(frame: FrameType, expression: str) -> list[str]:
    try:
        value = look(frame, expression)
    except SyntaxError:
        # The text began inside brackets, as in `totals[account`.
        _, bracket, inner = expression.partition("[")
        return _attributes(frame, inner) if bracket else []
    except Exception:
        return []
    return [] if type(value) is Unread else names_of(value)
