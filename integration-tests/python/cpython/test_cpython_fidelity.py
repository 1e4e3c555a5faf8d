"""Each stop in standard-library code, forwards and backwards, agrees with CPython's own tracing."""

import json
import re

from stillframe import Ref
from support.past import Moment

WORKLOAD = """
    import difflib, fractions, heapq, shlex, string, textwrap

    def work():
        textwrap.fill("The quick brown fox jumps over the lazy dog.", 20)  # begin
        fractions.Fraction(3, 4) + fractions.Fraction("1/6")
        list(difflib.unified_diff(["a", "b"], ["a", "c"]))
        list(heapq.merge([1, 4], [2, 3], key=lambda n: n))
        string.Template("$who likes $what").substitute(who="Ada", what="tea")
        shlex.split("a 'b c'")

    def main():
        # The first time fills the caches, which the debugger's own imports might otherwise have done.
        work()
        begin()
        work()
        end()  # end
"""

# Knows nothing of Stillframe.
REFERENCE = """
    import collections, json, os, sys
    import workload

    stops = []

    def show(value):
        try:
            return repr(value)
        except Exception as error:
            return f"<{type(value).__name__} whose repr raised {type(error).__name__}>"

    def parts(value, depth=2):
        # "..." stands for whatever is not compared.
        kind = type(value)
        if kind in (int, bool, str, type(None)):
            return value
        if depth and kind in (list, tuple, set, frozenset, collections.deque):
            return [parts(item, depth - 1) for item in value]
        if depth and kind is dict:
            return {"values": [parts(item, depth - 1) for item in value.values()]}
        if depth and kind.__name__ in ("TextWrapper", "Fraction", "SequenceMatcher", "Template", "shlex"):
            names = [name for name in getattr(kind, "__slots__", None) or vars(value) if hasattr(value, name)]
            return {"values": [parts(getattr(value, name), depth - 1) for name in names]}
        return "..."

    def trace(frame, event, argument):
        if event == "line" and not frame.f_code.co_filename.startswith(("<string>", "<frozen importlib")):
            stack, caller = [], frame
            while caller.f_code.co_name != "main":
                stack.append([caller.f_code.co_name, caller.f_lineno])
                caller = caller.f_back
            file = frame.f_code.co_filename
            file = os.path.realpath(frame.f_globals["__file__"] if file.startswith("<frozen") else file)
            describe = globals()[sys.argv[1]]
            variables = {name: describe(value) for name, value in frame.f_locals.items() if name != "__class__"}
            stops.append([file, stack, variables])
        return None if frame.f_code.co_name == "end" else trace

    def end():
        sys.settrace(None)

    workload.begin, workload.end = lambda: sys.settrace(trace), end
    workload.main()
    print(json.dumps(stops))
"""

DEBUGGED = """
    import workload
    workload.begin = workload.end = object
    workload.main()
"""


def comparable(variables):
    """Addresses differ between processes, and a preview is cut short."""
    return {name: re.sub(r"0x[0-9a-f]+", "0x", text)[:80] for name, text in variables.items()}


def place_of(frames):
    names = [re.sub(r" \(\d+\)$", "", frame.path.rpartition(".")[2]) for frame in frames]
    stack = [[name, frame.location.line] for name, frame in zip(names, frames, strict=True)]
    return [frames[0].file, stack[: names.index("main")]]


def observe(program):
    frames = program.frames
    top = frames[0]
    variables = program.variables(top) | (program.variables(Ref(top.environment)) if top.environment else {})
    variables = {name: text for name, text in variables.items() if not name.startswith("(return) ")}
    return [*place_of(frames), comparable(variables)]


def reference(program, describe):
    program.write(WORKLOAD, "workload.py")
    program.spawn(program.write(REFERENCE, "reference.py"), describe, PYTHONHASHSEED="0")
    ending = program.finish()
    assert ending.stderr == ""
    stops = json.loads(ending.stdout)
    assert len({(file, stack[0][1]) for file, stack, _ in stops}) > 300
    return stops


def test_stepping_through_the_standard_library(program):
    expected = reference(program, "show")
    program.spawn("-m", "stillframe", "--session", "program", "--wait", program.write(DEBUGGED), PYTHONHASHSEED="0")
    program.attach()
    program.break_at("begin", file=program.folder / "workload.py", hit_condition="2")
    here = program.start()
    for number, (file, stack, variables) in enumerate(expected):
        assert observe(program) == [file, stack, comparable(variables)], f"at stop {number}"
        here = program.step_in()
    assert here == "end"


def agrees(recorded, traced):
    if traced == "...":
        return True
    if isinstance(traced, dict):
        return isinstance(recorded, dict) and agrees(list(recorded.values()), traced["values"])
    if isinstance(traced, list):
        return isinstance(recorded, list) and len(recorded) == len(traced) and all(map(agrees, recorded, traced))
    return type(recorded) is type(traced) and recorded == traced


def test_stepping_backwards_through_the_standard_library(program):
    expected = reference(program, "parts")
    moments = Moment(program.record(DEBUGGED, PYTHONHASHSEED="0")).backwards()
    next(moment for moment in moments if moment.marker == "end")
    for number, (file, stack, traced) in reversed(list(enumerate(expected))):
        moment = next(moments)
        assert place_of(moment.frames) == [file, stack], f"at stop {number}"
        recorded = moment.variables(depth=2)
        assert recorded.keys() == traced.keys(), f"at stop {number}"
        for name in traced:
            assert agrees(recorded[name], traced[name]), f"`{name}` at stop {number}"
