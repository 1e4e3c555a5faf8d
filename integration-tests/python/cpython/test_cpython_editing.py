"""Edit and continue."""

import os
import runpy
import time
from textwrap import dedent

import pytest

from stillframe import Refused
from stillframe.v1.control_pb2 import MOTION_CONTINUE, STOP_REASON_BREAKPOINT
from stillframe.v1.debugger_pb2 import BREAKPOINT_STATE_VERIFIED
from stillframe.v1.symbol_pb2 import GetSourceRequest
from support.past import Moment, timeline
from support.program import SESSION, line_of

SHOP = """
    import dataclasses, functools

    RATE = 2
    print("loaded")

    def price(n, seen=[]):
        seen.append(n)
        return n * RATE  # price

    @functools.lru_cache(0)
    def cached():
        return "old"

    class Base:
        def name(self):
            return "base"

    class Cart(Base):
        def __init__(self):
            self.__items = [1, 2]

        def total(self):
            return sum(self.__items)

        def name(self):
            return "cart"

        @property
        def size(self):
            return 0

    def counter(step):
        count = 0
        def bump():
            nonlocal count
            count += step
            return count
        return bump

    square = lambda n: n * n
"""
MAIN = """
    import shop
    from shop import price, square
    cart, bump = shop.Cart(), shop.counter(1)
    total = cart.total
    price(1), bump()
    pass  # stop
    pass  # after
    print(price(1), total(), bump())
"""


def save(file, *changes):
    text = file.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    file.write_text(text)


def edit(program, *changes, options=()):
    """Stops, saves changes to a module, and goes on to the next stop."""
    shop = program.write(SHOP, "shop.py")
    program.launch(MAIN, *options)
    program.break_at("stop", "after")
    program.start()
    save(shop, *changes)
    assert program.resume() == "after"


@pytest.mark.parametrize("options", [[], ["--record"]])
def test_old_references_run_the_new_code_with_their_values(program, options):
    edit(
        program,
        ("RATE = 2\n", "RATE = 3\nimport math\ndef extra():\n    return math.floor(100.5)\n"),
        ("n * RATE", "n * RATE + len(seen) + extra()"),
        ('"old"', '"new"'),
        (
            "sum(self.__items)",
            "self.twice()\n\n    def twice(self):\n        return 2 * sum(self.__items), super().name()",
        ),
        ('return "cart"', 'return super().name() + "!"'),
        ("return 0", "return len(self.__items)"),
        ("count += step", "count += 10"),
        ("n * n", "n ** 3"),
        options=options,
    )
    assert program.show("shop.cached(), cart.name(), cart.size, square(2), shop.RATE") == "('new', 'base!', 2, 8, 2)"
    assert program.console == (
        "Applied the edit to shop.py: changed price, cached, Cart.total, Cart.name, Cart.size, counter.bump, <lambda>; "
        "added extra, Cart.twice; imported math. "
        "Top-level statements are not run again, so the change on line 3 has no effect.\n"
    )
    assert program.run_on() == "loaded\n104 (6, 'base') 11\n"


def test_defaults_follow_the_signature_and_keep_their_values(program):
    edit(program, ("n, seen=[]", "n, factor=RATE + 1, seen=[], *, more=5"), ("n * RATE", "n * factor + more, seen"))
    assert program.run_on() == "loaded\n(8, [1, 1]) 3 2\n"


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (("def cached():", "def cached(:"), "it does not compile"),
        (("lru_cache(0)", "lru_cache(9)"), "the decorators or bases of cached have changed"),
        (("Cart(Base)", "Cart"), "the decorators or bases of Cart have changed"),
        (
            ("    count = 0\n    def bump():\n", "    count = more = 0\n    def bump():\n        more\n"),
            "now uses `more`",
        ),
        (("class Base", "def fine(): pass\n@missing\ndef new(): pass\nclass Base"), "new raised NameError"),
        (("seen=[]", "seen=1 // 0"), "price raised ZeroDivisionError"),
    ],
)
def test_an_edit_that_cannot_apply_is_reported_and_changes_nothing(program, change, why):
    edit(program, ("n * RATE", "-1"), change)
    assert program.console.startswith("The edit to shop.py was not applied") and why in program.console
    assert program.show("hasattr(shop, 'fine')") == "False"
    assert program.run_on() == "loaded\n2 3 2\n"


def test_a_mended_edit_applies_at_the_next_resume(program):
    edit(program, ("n * RATE", "n *"))
    save(program.folder / "shop.py", ("n *  #", "n * 7  #"))
    program.debugger.resume()
    assert program.finish().stdout == "loaded\n7 3 2\n"


@pytest.mark.parametrize(
    ("start", "encoding", "newline"),
    [("", "utf-8-sig", "\r\n"), ("", "utf-8", "\r"), ("# coding: latin-1\n", "latin-1", "\n")],
)
def test_an_editor_may_save_in_any_way_that_python_reads(program, start, encoding, newline):
    shop = program.write(SHOP, "shop.py")
    program.launch(MAIN)
    program.break_at("stop", "after")
    program.start()
    draft = shop.with_suffix(".tmp")
    draft.write_text(start + shop.read_text().replace('"old"', '"café"').rstrip(), encoding, newline=newline)
    draft.replace(shop)
    assert (program.resume(), program.show("shop.cached()")) == ("after", "'café'")
    assert program.console == "Applied the edit to shop.py: changed cached.\n"


def test_a_flag_turns_it_off(program):
    edit(program, ("n * RATE", "-1"), options=["--no-edit"])
    assert "--no-edit" in program.console
    assert program.run_on() == "loaded\n2 3 2\n"


LOOP = """
    def step(n):
        value = n  # first
        print(value)  # second
    for n in range(2):
        step(n)  # call
    def later():
        print("old")
    later()
"""


def source_of(session, frame):
    return session.call(GetSourceRequest(frame=frame.id)).source.text


@pytest.mark.parametrize("record", [False, True])
def test_a_running_frame_finishes_its_old_text_and_meets_breakpoints_by_the_new(program, record):
    program.run_to(LOOP, "first", record=record)
    old = program.file.read_text()
    save(
        program.file,
        ("def step", "# One.\n# Two.\ndef step"),
        ("    print(v", "    value += 10  # new\n    print(v"),
        ('"old"', '"new"'),
    )
    new, second = program.break_at("new", "second")
    assert new.state != BREAKPOINT_STATE_VERIFIED and "when the program next resumes" in new.message
    assert second.state == BREAKPOINT_STATE_VERIFIED

    program.resume()
    assert [(it.location.line, it.stale, source_of(program.session, it)) for it in program.frames] == [
        (3, True, old),
        (5, True, old),
    ]
    assert "Calls that are under way finish their old text." in program.console
    assert (program.resume(), program.top.stale, program.show("n, value")) == ("new", False, "(1, 1)")
    assert program.run_on() == "0\n11\nnew\n"
    if record:
        steps = [it for it in timeline(program.session) if it.frames[0].path == "main.step"]
        texts = [
            (it.frames[0].location.line, source_of(it.session, it.frames[0]) == old, it.watch("n")) for it in steps
        ]
        assert texts == [(2, True, "0"), (3, True, "0"), (4, False, "1"), (5, False, "1"), (6, False, "1")]


PASSES = """
    def step(n):
        value = n
        return value  # returns
    def run():
        for n in range(3):
            # The passes are in segments of their own, which a search must not pass over.
            sum(it for it in range(20_000))
            step(n)  # calls
            yield
    for _ in run():
        print()  # stops
"""


@pytest.mark.parametrize(
    ("marker", "trigger", "expected"),
    [
        ("returns", {}, [(2, False), (1, True), (0, True)]),
        ("returns", {"hit_condition": "2"}, [(1, True)]),
        ("calls", {"condition": "n != 1"}, [(2, True), (0, True)]),
        ("new", {}, [(2, False)]),
    ],
)
def test_a_breakpoint_is_met_in_the_past_of_earlier_texts(program, marker, trigger, expected):
    program.run_to(PASSES, "stops", record=True)
    for change in ("def step", "#\n" * 20 + "def step"), ("= n\n", "= n\n    value += 0  # new\n"):
        save(program.file, change)
        program.break_at("stops")
        program.resume()
    program.break_at(marker, **trigger)
    session, hits = program.session, []
    seek = {"backwards": True, "debugger": program.debugger.id}
    while (found := session.seek(MOTION_CONTINUE, **seek)).stop.reason == STOP_REASON_BREAKPOINT:
        moment = Moment(session := session.at(found.position))
        top = moment.frames[0]
        assert source_of(session, top).splitlines()[top.location.line - 1].endswith(marker)
        hits.append((int(moment.watch("n")), source_of(session, top) != program.file.read_text()))
    assert hits == expected


@pytest.mark.parametrize(
    ("before", "is_known"), [("", True), (f"# {'long' * 300_000}\nsize = 1\n", False)], ids=["empty", "long"]
)
def test_the_past_of_a_text_is_in_doubt_only_if_it_was_too_long_to_keep(program, before, is_known):
    module = program.write(before, "module.py")
    program.run_to("import module\npass  # stops\nmodule.new()", "stops", record=True)
    module.write_text("def new():\n    return 1  # new\n" + before)
    program.break_at()
    program.break_at("new", file=module)
    assert program.resume() == "new"
    stop = program.session.seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id).stop
    assert (stop.reason == STOP_REASON_BREAKPOINT, "lacks the texts" in stop.description) == (not is_known,) * 2


def test_a_long_text_whose_statements_have_changed_places_is_in_doubt(program):
    module = program.write(f"def work():\n    a = 1  # moves\n    b = 2\n# {'long' * 300_000}\n", "module.py")
    program.launch("import module\nmodule.work()\npass  # stops\npass  # after", "--record")
    program.break_at("moves", file=module)
    program.break_at("stops", "after")
    assert (program.start(), program.resume()) == ("moves", "stops")
    save(module, ("    b = 2\n", ""), ("    a = 1", "    b = 2\n    a = 1"))
    assert program.resume() == "after"
    program.break_at()
    program.break_at("moves", file=module)
    stop = program.session.seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id).stop
    assert "lacks the texts" in stop.description


def test_a_breakpoint_that_no_running_code_has_is_not_verified(program):
    program.launch(LOOP, "--no-edit")
    program.break_at("first")
    program.start()
    save(program.file, ("def step(n):\n", "def step(n):\n    n += 1  # new\n"))
    new, second = program.break_at("new", "second")
    assert new.state != BREAKPOINT_STATE_VERIFIED and "Restart the program" in new.message
    program.resume()
    assert (program.top.location.line, program.top.stale, program.stop.breakpoints) == (3, True, [second.id])


def test_a_breakpoint_on_a_new_top_level_statement_is_not_verified(program):
    program.run_to(LOOP, "first")
    save(program.file, ("later()\n", "later()\nprint(1)  # new\n"))
    (new,) = program.break_at("new")
    assert new.state != BREAKPOINT_STATE_VERIFIED and "top level is not run again" in new.message


@pytest.mark.parametrize("is_attached", [True, False])
def test_a_breakpoint_stops_in_a_module_that_was_reloaded(program, is_attached):
    module = program.write("def old():\n    return 1  # old\n", "module.py")
    source = """
        import importlib, module
        kept = module.old
        input("imported\\n")
        importlib.reload(module)
        input("reloaded\\n")
        module.new()
        kept()
    """
    program.launch(source, wait=False)
    program.break_at("old", file=module)
    is_attached or program.debugger.detach()
    assert program.read_line() == "imported"
    module.write_text("def new():\n    return 2  # new\n" + module.read_text())
    program.type_line()
    assert program.read_line() == "reloaded"
    is_attached or program.attach()
    assert [it.state for it in program.break_at("new", "old", file=module)] == [BREAKPOINT_STATE_VERIFIED] * 2
    program.type_line()
    assert (program.start(), program.top.path, program.top.stale) == ("new", "module.new", False)
    program.resume()
    assert (program.top.location.line, program.top.stale) == (2, True)


def test_the_daemon_forwards_a_module_to_a_stopped_program(program):
    shop = program.write(SHOP, "shop.py")
    program.launch(MAIN)
    program.break_at("price", file=shop)
    program.start()
    with pytest.raises(Refused, match="does not compile"):
        program.debugger.edit(shop, "def (")
    text = dedent(SHOP).lstrip("\n").replace("n * RATE", "n * 50")
    assert program.debugger.edit(shop, text).startswith("Applied the edit to shop.py: changed price.")
    assert program.top.stale
    program.resume()
    assert (program.top.location.line, source_of(program.session, program.top)) == (line_of(shop, "price"), text)
    assert program.run_on() == "loaded\n50 3 2\n"


@pytest.mark.parametrize(
    ("name", "text", "why"), [("page.html", "<p>", "is not Python"), ("empty.py", "", "no statements")]
)
def test_a_breakpoint_in_a_file_that_cannot_run_says_why(program, name, text, why):
    program.launch("pass")
    (refused,) = program.debugger.set_breakpoints(program.write(text, name), 1)
    assert refused.state != BREAKPOINT_STATE_VERIFIED and why in refused.message


def test_a_breakpoint_in_the_import_machinery_says_why(program):
    program.launch("pass")
    (refused,) = program.debugger.set_breakpoints(runpy.__file__, 60)
    assert refused.state != BREAKPOINT_STATE_VERIFIED and "import machinery" in refused.message


@pytest.mark.parametrize("record", [False, True])
def test_a_file_that_changed_before_the_debugger_came_is_not_taken_for_what_runs(program, record):
    changed = program.write("\n\ndef call(work):\n    return work()  # calls\n", "changed.py")
    same = "import types\n@types.coroutine\ndef wait(): yield\ndef work(n: int = 1):\n    return n  # works\n"
    touched = program.write(same, "touched.py")
    source = f"""
        import stillframe, changed, touched
        input("imported\\n")
        stillframe.{"record" if record else "debug"}({SESSION!r}, wait=True)
        result = changed.call(touched.work)
        print(result)
    """
    program.spawn(program.write(source))
    assert program.read_line() == "imported"
    save(changed, ("def call(work):\n", "def call(work):\n    work = int  # new\n"))
    for file in changed, touched:
        os.utime(file, (time.time() + 60,) * 2)
    program.type_line()
    program.attach()
    for refused in program.break_at("new", "calls", file=changed):
        assert refused.state != BREAKPOINT_STATE_VERIFIED and "Restart the program" in refused.message
    program.break_at("works", file=touched)
    assert program.start() == "works"
    assert [it.stale for it in program.frames] == [False, True, False]
    assert "no longer had" in source_of(program.session, program.frames[1])
    save(changed, ("= int", "= str"))
    program.next()
    assert "was not applied" in program.console
    assert program.run_on() == "1\n"


@pytest.mark.parametrize("has_breakpoint", [False, True])
def test_a_library_that_changed_since_its_import_is_not_taken_for_what_runs(program, has_breakpoint):
    library = program.write("def call(work):\n    return work()  # calls\n", "site-packages/library.py")
    source = """
        import sys
        sys.path.append("site-packages")
        import library
        def work():
            return 1  # works
        input("imported\\n")
        print(library.call(work))
    """
    program.launch(source, wait=False)
    assert program.read_line() == "imported"
    save(library, ("def call(work):\n", "def call(work):\n    work = int\n"))
    os.utime(library, (time.time() + 60,) * 2)
    if has_breakpoint:
        (refused,) = program.break_at("calls", file=library)
        assert refused.state != BREAKPOINT_STATE_VERIFIED and "Restart the program" in refused.message
    program.break_at("works")
    program.debugger.configure()
    program.type_line()
    assert (program.wait(), [it.stale for it in program.frames]) == ("works", [False, True, False])
    assert program.run_on() == "1\n"


@pytest.mark.parametrize("is_under_way", [False, True])
@pytest.mark.parametrize("is_changed", [False, True])
def test_a_recording_takes_a_librarys_file_only_if_it_is_what_runs(program, is_changed, is_under_way):
    text = "def call(work):\n    work()\n    return 1\n"
    program.write(text, "site-packages/library.py")
    source = f"""
        import os, pathlib, sys, stillframe
        sys.path.append("site-packages")
        import library
        pathlib.Path(library.__file__).write_text({text.replace("1", "222") if is_changed else text!r})
        os.utime(library.__file__, (2**32, 2**32))
        record = lambda: stillframe.record({SESSION!r})
        library.call(record) if {is_under_way} else (record(), library.call(int))
    """
    program.spawn(program.write(source))
    assert program.finish().code == 0
    past = [it for it in timeline(program.client.session(SESSION)) if it.frames[0].path.endswith(".call")]
    ((shown, is_stale),) = {(source_of(it.session, it.frames[0]), it.frames[0].stale) for it in past}
    assert is_stale == is_changed
    assert "no longer had" in shown if is_changed else shown == text
