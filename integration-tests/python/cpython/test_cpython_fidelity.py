"""Each stop in standard-library code agrees with what CPython's own tracing reports there."""

import json
import re

from stillframe import Ref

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
    import json, os, sys
    import workload

    stops = []

    def show(value):
        try:
            return repr(value)
        except Exception as error:
            return f"<{type(value).__name__} whose repr raised {type(error).__name__}>"

    def trace(frame, event, argument):
        if event == "line" and frame.f_code.co_filename != "<string>":
            stack, caller = [], frame
            while caller.f_code.co_name != "main":
                stack.append([caller.f_code.co_name, caller.f_lineno])
                caller = caller.f_back
            file = frame.f_code.co_filename
            file = os.path.realpath(frame.f_globals["__file__"] if file.startswith("<frozen") else file)
            variables = {name: show(value) for name, value in frame.f_locals.items() if name != "__class__"}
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


def observe(program):
    frames = program.frames
    top = frames[0]
    variables = program.variables(top) | (program.variables(Ref(top.environment)) if top.environment else {})
    names = [re.sub(r" \(\d+\)$", "", frame.path.rpartition(".")[2]) for frame in frames]
    stack = [[name, frame.location.line] for name, frame in zip(names, frames, strict=True)]
    return [top.file, stack[: names.index("main")], comparable(variables)]


def test_stepping_through_the_standard_library(program):
    workload = program.write(WORKLOAD, "workload.py")
    program.spawn(program.write(REFERENCE, "reference.py"), PYTHONHASHSEED="0")
    ending = program.finish()
    assert ending.stderr == ""
    expected = json.loads(ending.stdout)
    assert len({(file, stack[0][1]) for file, stack, _ in expected}) > 300

    program.spawn("-m", "stillframe", "--session", "program", "--wait", program.write(DEBUGGED), PYTHONHASHSEED="0")
    program.attach()
    program.break_at("begin", file=workload, hit_condition="2")
    here = program.start()
    for number, (file, stack, variables) in enumerate(expected):
        assert observe(program) == [file, stack, comparable(variables)], f"at stop {number}"
        here = program.step_in()
    assert here == "end"
