"""Giving a running program the functions of a module's new text.

All that can fail is done before anything of the program's changes, or is undone.
"""

import _ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType
    from typing import Any

CODE = type((lambda: None).__code__)
CELL = type((lambda it: lambda: it)(None).__closure__[0])  # type: ignore[index]
IS_FUNCTION = 0x1
FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, _ast.ClassDef)
IMPORTS = (_ast.Import, _ast.ImportFrom)
# What a class's body leaves beside its own names.
BOOKKEEPING = {"__module__", "__qualname__", "__firstlineno__", "__static_attributes__", "__classdictcell__"}
IMPLICIT = {"__new__": staticmethod, "__init_subclass__": classmethod, "__class_getitem__": classmethod}


class Refusal(Exception):
    """Why an edit cannot apply."""


class Unit:
    """The top level, a class or a function of one text."""

    def __init__(self, code: "CodeType", nodes: "dict[tuple[str, int], Any]", outer: "Unit | None" = None) -> None:
        self.code, self.outer = code, outer
        self.node: Any = nodes.get((code.co_name, code.co_firstlineno))
        # From 3.14, annotations are the body of a function that no one wrote.
        inner = (it for it in code.co_consts if isinstance(it, CODE) and it.co_name != "__annotate__")
        self.inner = [Unit(it, nodes, self) for it in inner]
        self.successor: Unit | None = None

    def all(self) -> "Iterator[Unit]":
        yield self
        for inner in self.inner:
            yield from inner.all()

    def around(self) -> "list[Unit]":
        """The classes and functions that it is in, outermost first."""
        if not self.outer or not self.outer.outer:
            return []
        return self.outer.around() + [self.outer] * (not self.outer.code.co_name.startswith("<generic"))

    @property
    def name(self) -> str:
        return ".".join(it.code.co_name for it in [*self.around(), self])

    @property
    def is_function(self) -> bool:
        return bool(self.code.co_flags & IS_FUNCTION)

    @property
    def is_local(self) -> bool:
        return any(it.is_function for it in self.around())

    def pair(self, new: "Unit", lines: "list[int]") -> None:
        """Among several of one name, such as lambdas, each goes with the one that its line has become."""
        self.successor = new
        for name in {it.code.co_name for it in self.inner}:
            olds, news = ([it for it in unit.inner if it.code.co_name == name] for unit in (self, new))
            for old in list(olds):
                same = [it for it in news if [it.code.co_firstlineno] == lines[old.code.co_firstlineno :][:1]]
                if same:
                    old.pair(same[0], lines)
                    olds.remove(old)
                    news.remove(same[0])
            if len(olds) == len(news):
                for old, successor in zip(olds, news, strict=True):
                    old.pair(successor, lines)


def read(text: str, path: str) -> Unit:
    try:
        tree: Any = compile(text, path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        code = compile(tree, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise Refusal(f"it does not compile: {error}.") from None
    nodes: dict[tuple[str, int], Any] = {}
    for node in walk(tree):
        if isinstance(node, DEFINITIONS):
            nodes[node.name, min(it.lineno for it in [node, *node.decorator_list])] = node
        elif isinstance(node, _ast.Lambda):
            # Two on one line cannot be told apart.
            nodes["<lambda>", node.lineno] = None if ("<lambda>", node.lineno) in nodes else node
    return Unit(code, {**nodes, ("<module>", 1): tree})


def walk(tree: "Any") -> "Iterator[Any]":
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, _ast.AST):
            yield node
            waiting += [getattr(node, field, None) for field in node._fields]


def shape(node: "Any", opens_lambdas: bool = True) -> "Any":
    """What some syntax says, apart from where it is and from the definitions in it."""
    if isinstance(node, list):
        return [shape(it, opens_lambdas) for it in node if not isinstance(it, DEFINITIONS)]
    if isinstance(node, _ast.AST):
        fields = node._fields if opens_lambdas or not isinstance(node, _ast.Lambda) else ()
        return type(node), [shape(getattr(node, field, None), opens_lambdas) for field in fields]
    return type(node), node


def header(node: "Any") -> "Any":
    return [shape(getattr(node, field, [])) for field in ("decorator_list", "bases", "keywords")]


def defaults(node: "Any") -> "tuple[dict[str, Any], dict[str, Any]]":
    """The expressions of a function's positional and keyword-only parameters, by name."""
    if not hasattr(node, "args"):
        return {}, {}
    positional = [*node.args.posonlyargs, *node.args.args][::-1][: len(node.args.defaults)][::-1]
    pairs = (
        zip(positional, node.args.defaults, strict=True),
        zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
    )
    first, second = ({parameter.arg: value for parameter, value in it if value} for it in pairs)
    return first, second


def has_same_defaults(old: Unit, new: Unit) -> bool:
    before, after = (
        [[(name, shape(it)) for name, it in group.items()] for group in defaults(it.node)] for it in (old, new)
    )
    return before == after


class Edit:
    def __init__(self, old: Unit, new: Unit, program: "dict[str, Any]") -> None:
        self.old, self.new, self.program = old, new, program
        self.pairs = [(unit, unit.successor) for unit in old.all() if unit.successor]
        self.by_place: dict[tuple[str, int], list[Unit]] = {}
        for unit in old.all():
            self.by_place.setdefault((unit.code.co_name, unit.code.co_firstlineno), []).append(unit)
        found = ((it, self.unit_of(it.__code__)) for it in program["functions"])
        self.functions = [(function, unit, unit.successor) for function, unit in found if unit and unit.successor]
        spaces = [*program["namespaces"], *(it.__globals__ for it in program["functions"])]
        self.namespaces = list({id(it): it for it in spaces}.values())
        # What is left to do once nothing can fail.
        self.steps: list[tuple[Any, ...]] = []
        self.added: list[str] = []
        self.imports: list[Any] = []

    def unit_of(self, code: "CodeType") -> "Unit | None":
        units = self.by_place.get((code.co_name, code.co_firstlineno), []) if self.program["is_applied"](code) else []
        return next((it for it in units if len(units) == 1 or it.code == code), None)

    def classes_of(self, unit: Unit, namespace: "dict[str, Any]") -> "list[type]":
        name = ".".join(it.code.co_name + ".<locals>" * it.is_function for it in [*unit.around(), unit])
        named = (it for it in self.program["classes"] if type.__getattribute__(it, "__qualname__") == name)
        return [it for it in named if vars(it).get("__module__") == namespace.get("__name__")]

    def make(self) -> None:
        for old, new in self.pairs:
            if header(old.node) != header(new.node) and not old.is_local:
                raise Refusal(f"the decorators or bases of {old.name} have changed, which takes a restart.")
        for code in self.program["running"]:
            self.renew_constants(code)
        closures = [self.cells_for(*it) for it in self.functions]
        before = [(it, dict(it)) for it in self.namespaces]
        try:
            for namespace in self.namespaces:
                self.add_definitions(namespace)
            for (function, old, new), cells in zip(self.functions, closures, strict=True):
                self.refit(function, old, new, cells)
        except BaseException:
            for namespace, names in before:
                for name in namespace.keys() - names.keys():
                    del namespace[name]
            raise
        self.program["mark"](self.new.code)
        for step, *arguments in self.steps:
            step(*arguments)

    def renew_constants(self, running: "CodeType") -> None:
        """A frame that is under way has yet to come to some of its definitions, which must be the new ones."""
        for index, code in enumerate(running.co_consts):
            old = self.unit_of(code) if isinstance(code, CODE) else None
            if not old or not old.successor:
                continue
            if code.co_freevars == old.successor.code.co_freevars and has_same_defaults(old, old.successor):
                self.steps.append((self.program["renew_constant"], running, index, old.successor.code))
            elif old.is_function and not old.is_local and all(it is not old for _, it, _ in self.functions):
                raise Refusal(f"the program has yet to define {old.name}, whose defaults have changed. Step past that.")

    def cells_for(self, function: "Any", old: Unit, new: Unit) -> "tuple[Any, ...]":
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        owners = [it for it in old.around() if not it.is_function][-1:]
        if "__class__" in new.code.co_freevars and "__class__" not in cells and owners:
            # It now calls `super()`. A decorator may have made a copy of its class, and left the first for dead.
            classes = self.classes_of(owners[0], function.__globals__)
            named = [it for it in classes if it is function.__globals__.get(it.__name__)] or classes
            cells |= {"__class__": CELL(named[0])} if len(named) == 1 else {}
        for name in new.code.co_freevars:
            if name not in cells:
                raise Refusal(f"{old.name} now uses `{name}`, which a closure that the program holds did not keep.")
        return tuple(cells[name] for name in new.code.co_freevars)

    def refit(self, function: "Any", old: Unit, new: Unit, cells: "tuple[Any, ...]") -> None:
        if not has_same_defaults(old, new):
            positional, keyword = self.defaults_for(function, old, new)
            self.steps.append((setattr, function, "__defaults__", tuple(positional.values()) or None))
            self.steps.append((setattr, function, "__kwdefaults__", keyword or None))
        if docstring(old.node) != docstring(new.node):
            self.steps.append((setattr, function, "__doc__", docstring(new.node)))
        self.steps.append((self.program["refit"], function, new.code, cells))

    def defaults_for(self, function: "Any", old: Unit, new: Unit) -> "list[dict[str, Any]]":
        """One whose expression has not changed keeps its value."""
        positional, keyword = defaults(old.node)
        expressions = positional | keyword
        values = dict(zip(positional, function.__defaults__ or (), strict=False)) | (function.__kwdefaults__ or {})
        owners = self.classes_of(old.outer, function.__globals__) if old.outer else []
        outer = [it.code for it in new.around() if it.is_function]
        gone = {name for it in outer for name in (*it.co_varnames, *it.co_cellvars)}

        def value_of(name: str, node: "Any") -> "Any":
            if name in values and shape(expressions.get(name)) == shape(node):
                return values[name]
            if any(isinstance(it, _ast.Name) and it.id in gone for it in walk(node)):
                raise Refusal(f"the new default of `{name}` in {old.name} needs a call that is over.")
            scope = dict(vars(owners[0])) if owners else {}
            return self.run(self.compile(_ast.Expression(node), "eval"), function.__globals__, scope, old.name)

        return [{name: value_of(name, node) for name, node in group.items()} for group in defaults(new.node)]

    def add_definitions(self, namespace: "dict[str, Any]") -> None:
        known = {id(new.node) for _, new in self.pairs}
        imported = shape(self.old.node.body)
        for node in self.new.node.body:
            if isinstance(node, IMPORTS) and shape(node) not in imported and is_unbound(node, namespace):
                self.run(self.module_of([node]), namespace, namespace, f"the import on line {node.lineno}")
                self.imports.append(node)
            elif isinstance(node, DEFINITIONS) and id(node) not in known:
                staged = dict(namespace)
                self.run(self.module_of([node]), namespace, staged, node.name)
                # It may take the place of something, which must stay if the edit fails.
                namespace.setdefault(node.name, staged[node.name])
                self.steps.append((namespace.__setitem__, node.name, staged[node.name]))
                self.added.append(node.name)
        for old, new in self.pairs:
            if isinstance(new.node, _ast.ClassDef) and not new.is_local:
                members = [it for it in new.node.body if isinstance(it, DEFINITIONS) and id(it) not in known]
                self.added += [f"{new.name}.{it.name}" for it in members]
                for owner in self.classes_of(old, namespace) if members else []:
                    self.add_members(owner, new, members, namespace)

    def add_members(self, owner: type, unit: Unit, members: "list[Any]", namespace: "dict[str, Any]") -> None:
        """They are compiled in a class of that name, so that `super()` and private names work."""
        names = [it.code.co_name for it in [*unit.around(), unit]]
        for name in reversed(names):
            holder: Any = compile(f"class {name}: pass", "", "exec", _ast.PyCF_ONLY_AST)
            holder.body[0].body, members = members, holder.body
        body = self.module_of(members)
        for _ in names:
            body = next(it for it in body.co_consts if isinstance(it, CODE))
        scope = dict(vars(owner))
        self.run(body, namespace, scope, unit.name)
        scope.pop("__classcell__", CELL()).cell_contents = owner
        for name, value in scope.items():
            if name not in BOOKKEEPING and value is not vars(owner).get(name):
                is_plain = isinstance(value, type(lambda: None))
                self.steps.append(
                    (add_member, owner, name, IMPLICIT[name](value) if name in IMPLICIT and is_plain else value)
                )

    def module_of(self, statements: "list[Any]") -> "CodeType":
        futures = [it for it in self.new.node.body if isinstance(it, _ast.ImportFrom) and it.module == "__future__"]
        return self.compile(_ast.Module([it for it in futures if it not in statements] + statements, []), "exec")

    def compile(self, tree: "Any", mode: str) -> "CodeType":
        code: CodeType = compile(tree, self.new.code.co_filename, mode, dont_inherit=True)
        self.program["mark"](code)
        return code

    def run(self, code: "CodeType", namespace: "dict[str, Any]", scope: "dict[str, Any]", what: str) -> "Any":
        try:
            return eval(code, namespace, scope)
        except Exception as error:
            raise Refusal(f"{what} raised {type(error).__name__}: {error}") from None

    def report(self) -> str:
        functions = [(old, new) for old, new in self.pairs if isinstance(old.node, (*FUNCTIONS, _ast.Lambda))]
        changed = [old.name for old, new in functions if own_shape(old) != own_shape(new)]
        removed = [it.name for it in self.old.all() if not it.successor and isinstance(it.node, DEFINITIONS)]
        imports = [alias.asname or alias.name for node in self.imports for alias in node.names]
        parts = [("changed", changed), ("added", self.added), ("imported", imports), ("kept the removed", removed)]
        done = "; ".join(f"{verb} {', '.join(dict.fromkeys(names))}" for verb, names in parts if names)
        report = f"{done or 'no function has changed'}."
        lines = sorted(line for old, new in self.pairs if not old.is_function for line in self.unrun(old, new))
        if lines:
            where = f"line {lines[0]}" if len(lines) == 1 else f"lines {', '.join(map(str, lines))}"
            report += f" Top-level statements are not run again, so the change on {where} has no effect."
        if any(it.co_flags & IS_FUNCTION for it in self.program["running"]):
            report += " Calls that are under way finish their old text."
        return report

    def unrun(self, old: Unit, new: Unit) -> "list[int]":
        """The lines of the new statements of the top level or of a class's body."""
        if old.is_local or not old.node or not new.node:
            return []
        before, known, lines = shape(old.node.body, False), {id(it.node) for _, it in self.pairs}, []
        for node in new.node.body:
            if isinstance(node, DEFINITIONS) or node in self.imports:
                continue
            is_defining = any(isinstance(it, DEFINITIONS) and id(it) not in known for it in walk(node))
            if shape(node, False) in before and not is_defining:
                before.remove(shape(node, False))
            else:
                lines.append(node.lineno)
        return lines


def own_shape(unit: Unit) -> "Any":
    fields = [getattr(unit.node, field, None) for field in ("args", "body", "decorator_list")]
    return type(unit.node), shape(fields), [it.code.co_name for it in unit.inner]


def docstring(node: "Any") -> "str | None":
    first = node.body[0] if isinstance(node, FUNCTIONS) else None
    value = getattr(first.value, "value", None) if isinstance(first, _ast.Expr) else None
    return value if isinstance(value, str) else None


def is_unbound(node: "Any", namespace: "dict[str, Any]") -> bool:
    """Whether an import would only add names. `import os.path` leaves `os` as it is."""
    names = (it.asname or it.name for it in node.names)
    return all(name != "*" and name not in namespace for name in names)


def add_member(owner: type, name: str, value: "Any") -> None:
    type.__setattr__(owner, name, value)
    set_name: Callable[..., Any] | None = getattr(type(value), "__set_name__", None)
    if set_name:
        set_name(value, owner, name)


def apply(old_text: str, new_text: str, lines: "list[int]", **program: "Any") -> str:
    """Says what has changed. `lines` has the new number of each old line."""
    path = next((it.__code__.co_filename for it in program["functions"]), program["path"])
    old, new = read(old_text, path), read(new_text, path)
    old.pair(new, lines)
    edit = Edit(old, new, program)
    edit.make()
    return edit.report()
