"""Evaluating, assigning and completing in a frame."""

import ast
import keyword
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from stillframe.cpython.scopes import Visible
from stillframe.runtime import NO_VALUE, Unable, Unread, names_of, peek

_FILE = "<debugger>"
_INDEXABLE = (list, tuple, str, bytes, range, dict)
_PLAIN_KEYS = (int, str, bytes, bool, float, type(None))


@lru_cache(maxsize=256)
def _compile(expression: str) -> tuple[CodeType, bool]:
    code = compile(expression.strip(), _FILE, "eval", dont_inherit=True)
    return code, _is_nested(code)


def _is_nested(code: CodeType) -> bool:
    return any(isinstance(constant, CodeType) for constant in code.co_consts)


def _globals(frame: FrameType, is_nested: bool) -> dict[str, Any]:
    """A lambda or a comprehension in evaluated code sees only globals, so it is given the locals as such."""
    if is_nested and frame.f_locals is not frame.f_globals:
        return {**frame.f_globals, **frame.f_locals}
    return frame.f_globals


def condition(expression: str) -> Callable[[FrameType], object]:
    """Faster than `evaluate`, since a condition is checked far more often than it assigns."""
    code, is_nested = None, False

    def test(frame: FrameType) -> object:
        nonlocal code, is_nested
        if code is None:
            code, is_nested = _compile(expression)
        return eval(code, _globals(frame, True) if is_nested else frame.f_globals, frame.f_locals)

    return test


def evaluate(frame: FrameType, expression: str) -> Any:
    code, is_nested = _compile(expression)
    return eval(code, _globals(frame, is_nested), Visible(frame))


def _evaluate_node(frame: FrameType, node: ast.expr) -> Any:
    code = compile(ast.Expression(node), _FILE, "eval", dont_inherit=True)
    return eval(code, _globals(frame, _is_nested(code)), Visible(frame))


def execute(frame: FrameType, text: str) -> Any:
    """Evaluates an expression, or else runs statements."""
    try:
        _compile(text)
    except SyntaxError:
        pass
    else:
        return evaluate(frame, text)
    code = compile(text.strip(), _FILE, "exec", dont_inherit=True)
    exec(code, _globals(frame, _is_nested(code)), Visible(frame))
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
