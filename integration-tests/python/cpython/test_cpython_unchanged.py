"""The program stays itself: its imports, its objects' lives, its recursion limit and what it has patched."""

import pytest

from support.program import SESSION

PROGRAMS = {
    "a new class": """
        class Idle: pass
        class Running: pass
        job = Idle(); job.n = 1
        job.__class__ = Running
        print(type(job).__name__, job.n)
    """,
    "a cycle": """
        import gc, weakref
        class Node:
            def __del__(self): print("freed")
        node = Node()
        node.me = node; ref = weakref.ref(node)
        del node
        print(gc.collect() > 0, ref())
    """,
    "deaths": """
        import datetime, re, weakref
        class Loud:
            def __del__(self): print("freed")
            def method(self): pass
        class Text(str): __del__ = Loud.__del__
        class Zone(datetime.tzinfo): __del__ = Loud.__del__
        def suspended(loud): yield
        def started(): it = suspended(Loud()); next(it); return it
        holders = (
            Loud, lambda: [Loud()], lambda: (Loud(),), lambda: {Loud(): 1}, lambda: {Loud()}, lambda: Loud().method,
            Text, lambda: datetime.time(tzinfo=Zone()), started, lambda: (lambda loud=Loud(): 0), lambda: slice(Loud()),
            lambda: ValueError(Loud()),
        )
        for make in holders:
            held = make()
            pass
            del held; print("after")
    """,
    "deep nesting": "deep = None\nfor _ in range(50_000): deep = [({0: deep},)]\ndel deep\nprint('gone')",
    "threads of C": """
        import ctypes, sys
        libc, calls = ctypes.CDLL(None), []
        body = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(lambda _: calls.append(0))
        sys.setswitchinterval(1e-5)
        for n in range(200):
            thread = ctypes.c_ulong()
            libc.pthread_create(ctypes.byref(thread), None, body, None)
            while len(calls) <= n: abs(n)
            libc.pthread_join(thread, None)
        print(len(calls))
    """,
    "locals": """
        def f(a, b):
            for name, value in locals().items():
                print(name, value)
        f(1, 2)
    """,
    "recursion": """
        import sys
        def down(depth):
            try: return down(depth + 1)
            except RecursionError: return depth
        print(down(0), sys._getframe().f_back)
    """,
    "imports": "import sys; print(sorted(sys.modules))",
    "shadows": "import calendar, queue, token, argparse, types; print(calendar.own, queue.own, token.own, types.own)",
    "environment": "import os, subprocess; print(sorted(os.environ), subprocess.getoutput('env | grep -c GRPC'))",
    "collector": "import gc; print(gc.get_freeze_count() < 1000, gc.isenabled())",
}


@pytest.mark.parametrize("flags", [[], ["--record"]], ids=["debugged", "recorded"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_does_what_it_does_alone(program, name, flags):
    if name == "shadows":
        for module in "calendar", "queue", "token", "argparse":
            program.write("own = 'working folder'", f"{module}.py")
        for module in "calendar", "queue", "token", "argparse", "types":
            program.write("own = True", f"app/{module}.py")
    script = program.write(PROGRAMS[name], "app/main.py")
    program.spawn(script)
    plain = program.finish()
    assert (plain.code, plain.stderr) == (0, "")
    program.spawn("-m", "stillframe", "--session", SESSION, "--wait", *flags, script)
    program.attach()
    program.debugger.configure(uncaught=True)
    assert program.finish() == plain


@pytest.mark.parametrize("record", [False, True])
def test_a_stop_calls_nothing_that_the_program_has_patched(program, record):
    source = """
        import builtins, os, sys, threading, time
        done = threading.Event()
        threading.Thread(target=done.wait).start()
        def forbidden(*_): os._exit(9)
        def work(rows):
            return rows  # stop
        names = {time: "monotonic sleep time", builtins: "len repr eval compile isinstance open"}
        names[sys] = "_getframe settrace"
        patched = [(module, name, getattr(module, name)) for module in names for name in names[module].split()]
        for module, name, _ in patched: setattr(module, name, forbidden)
        work([{"a": 1}])
        for entry in patched: setattr(*entry)
        done.set()
    """
    program.run_to(source, "stop", record=record)
    assert (program.variables(), program.show("rows[0]['a'] + 1")) == ({"rows": "[{'a': 1}]"}, "2")
    assert program.run_on() == ""


@pytest.mark.parametrize("record", [False, True])
def test_a_watch_works_at_the_very_limit_of_recursion(program, record):
    source = """
        import sys
        def down(left):
            if left: return down(left - 1)
            return [left]  # stop
        sys.setrecursionlimit(100)
        print(down(98))
    """
    program.run_to(source, "stop", record=record)
    assert program.show("(lambda: [[left]])()") == "[[0]]"
    assert program.run_on() == "[0]\n"


BLOCKS = {"a lock": "with self.lock: pass", "a sleep": "time.sleep(600)", "a loop": "while True: pass"}


@pytest.mark.parametrize(("block", "start"), [*((it, "run") for it in BLOCKS), ("a lock", "start")])
def test_a_stop_comes_before_any_repr_and_one_that_does_not_return_is_given_up(program, block, start):
    source = f"""
        import signal, threading, time
        class Counter:
            def __init__(self): self.lock, self.n = threading.Lock(), 0
            def __repr__(self):
                open("shown", "w").close()
                {BLOCKS[block]}
            def add(self, step):
                with self.lock:
                    self.n += step  # stop
        counter = Counter()
        worker = threading.Thread(target=counter.add, args=[2])
        worker.{start}()
        if worker.ident: worker.join()
        print(counter.n, signal.signal(signal.SIGURG, signal.SIG_DFL))
    """
    program.run_to(source, "stop")
    assert not (program.folder / "shown").exists()
    assert program.variables() == {"self": "<Counter whose repr did not return>", "step": "2"}
    assert program.show("self.n") == "0"
    assert program.run_on().split() in (["2", "0"], ["2", "Handlers.SIG_DFL"])
