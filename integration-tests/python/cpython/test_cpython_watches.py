"""A watch means in the past what it meant live, or is refused."""

import random
from itertools import islice

import pytest

from dap.workbench import Workbench
from stillframe import Refused
from stillframe.v1.common_pb2 import SymbolRef
from stillframe.v1.control_pb2 import MOTION_CONTINUE, STOP_REASON_BREAKPOINT
from stillframe.v1.place_pb2 import Place
from stillframe.v1.runtime_pb2 import PURPOSE_CLIPBOARD
from support.past import NOT_CAPTURED, Moment, moments, timeline

VALUES = """
    import collections, dataclasses, enum, http
    class Color(enum.Enum):
        RED = 1
        GREEN = 2
    class Level(enum.IntEnum):
        LOW = 1
    Point = collections.namedtuple("Point", "x y")
    @dataclasses.dataclass
    class Item:
        name: str
        qty: int = 0
        note: str = dataclasses.field(default="", compare=False)
    class Base:
        rate, tags = 3, ["a"]
        def method(self): pass
    class Account(Base):
        @property
        def balance(self): return 1
        def __add__(self, other): return 2
        def __len__(self): return 3
    class Slotted:
        __slots__ = ("a", "unset")
    class Bare:
        __slots__ = ()
        kind = "bare"
    flags, n, price, num, s, k = 6, -7, 2.5, "5", "a\\nb", "a"
    xs, d, c, p, level = [3, 1, 2], {"a": 1}, Color.RED, Point(1, 2), Level.LOW
    item, twin, other = Item("pen", 2, "x"), Item("pen", 2, "y"), Item("ink")
    account, slotted, bare, status = Account(), Slotted(), Bare(), http.HTTPStatus.OK
    account.rate = slotted.a = 4
    keyed = {(1, "a"): "pair", c: "member", Base: "class", account: "object", b"x": "bytes"}
    rows = [{"qty": at} for at in range(600)]
    pass  # before
    pass  # here
"""

ANSWERS = {
    "flags & 4": "4",
    "flags ^ 2": "4",
    "n % 3": "2",
    "price % 2": "0.5",
    "int(-2.5)": "-2",
    "0 < flags < 3": "False",
    "num == 5": "False",
    's == "a\\nb"': "True",
    "True == 1": "True",
    "num * 2": "'55'",
    "60*60*24": "86400",
    "2 in xs": "True",
    "n // 2": "-4",
    "flags ** 2": "36",
    "flags | 1": "7",
    "xs[1:]": "[1, 2]",
    "s[0]": "'a'",
    "d.get(k)": "1",
    "sum(xs)": "6",
    "isinstance(account, Base)": "True",
    "c == Color.RED": "True",
    "p.y": "2",
    "Account.rate": "3",
    "account.rate": "4",
    "account.tags": "['a']",
    "type(account).__name__": "'Account'",
    "type(account) is Account": "True",
    "Account": "<class '__main__.Account'>",
    "c": "<Color.RED: 1>",
    "c.name": "'RED'",
    "c.value": "1",
    "c is Color.GREEN": "False",
    "status.value": "200",
    "p == (1, 2)": "True",
    "p": "Point(x=1, y=2)",
    "item == twin": "True",
    "item == other": "False",
    "other.qty": "0",
    "slotted.a": "4",
    "bare.kind": "'bare'",
    "keyed[1, 'a']": "'pair'",
    "keyed[Color.RED]": "'member'",
    "keyed[Base]": "'class'",
    "keyed[account]": "'object'",
    "keyed[b'x']": "'bytes'",
}


def test_a_watch_one_step_back_gives_what_it_gave_live(binary, daemon, tmp_path):
    with Workbench(binary, daemon, tmp_path.resolve()) as bench:
        editor = bench.stop_at(VALUES, record=True)
        assert {watch: editor.value(watch) for watch in ANSWERS} == ANSWERS
        editor.step("stepBack")
        assert {watch: editor.value(watch) for watch in ANSWERS} == ANSWERS
        assert editor.value('rows[450]["qty"]') == "450"


def test_get_gives_the_same(program):
    program.record(VALUES, "--record-libraries=none")
    assert {watch: program.cli("get", "--", watch).stdout for watch in ANSWERS} == ANSWERS
    assert program.cli("get", 'rows[450]["qty"]').stdout == "450"


def test_what_needs_the_programs_code_is_refused_by_name(program):
    moment = Moment(program.record(VALUES, "--record-libraries=none"))
    needs = {"account.balance": "balance", "account + 1": "__add__", "len(account)": "__len__"}
    for watch, name in (needs | {"account.method()": "method", "slotted.unset": "unset"}).items():
        refusal = moment.watch(watch)
        assert isinstance(refusal, Refused) and name in str(refusal), (watch, refusal)


def test_a_large_set_has_its_items_and_no_order(program):
    moment = Moment(program.record("small, large = {3, 1, 2}, set(range(500, 0, -1))\nlarge.discard(7)\npass"))
    answers = {"list(small)": "[1, 2, 3]", "len(large)": "499", "7 in large": "False", "sorted(large)[6]": "8"}
    assert {watch: moment.watch(watch) for watch in answers} == answers
    assert isinstance(moment.watch("list(large)[0]"), Refused)


@pytest.mark.parametrize(("condition", "turns"), [("i & 1", [5, 3, 1]), ("half % 2 == 0.5", [5, 1])])
def test_reverse_continue_stops_where_a_condition_held(program, condition, turns):
    program.run_to("for i in range(6):\n    half = i / 2\n    pass  # turn\npass  # end", "end", record=True)
    program.break_at("turn", condition=condition)
    session, seen = program.session, []
    while (found := session.seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)).stop.reason == (
        STOP_REASON_BREAKPOINT
    ):
        session = session.at(found.position)
        seen.append(Moment(session).variables()["i"])
    assert seen == turns


@pytest.mark.once
def test_a_class_attribute_is_followed_however_often_it_changes(program):
    source = """
        class Counter:
            count = 0
        def work(counter):
            Counter.count += 1  # zero
            Counter.late = "new"  # one
            for _ in range(1200): Counter.count += 1  # added
            del Counter.late  # many
            pass  # deleted
        work(Counter())
    """
    at = moments(program.record(source))
    assert [at[it].watch("counter.count") for it in ("zero", "one", "many")] == ["0", "1", "1201"]
    assert at["many"].watch("counter.late") == "'new'"
    assert all(isinstance(at[it].watch("counter.late"), Refused) for it in ("one", "deleted"))


def test_an_object_has_the_class_and_a_class_the_name_and_bases_of_the_moment(program):
    source = """
        class State: pass
        class Other: pass
        class Idle(State): pass
        class Running(State): pass
        job = Idle(); job.n = 1
        jobs = [job, {job: 1}]
        job.__class__ = Running  # idle
        Running.__name__ = "Busy"  # running
        Running.__bases__ = (Other,)  # renamed
        Running.__qualname__ = "Job.Busy"  # moved
        pass  # end
    """
    at = moments(program.record(source))
    watch = "type(jobs[0]).__name__, isinstance(job, State), jobs[1][job], job.n"
    assert [at[it].watch(watch) for it in ("idle", "running", "renamed", "moved")] == [
        "('Idle', True, 1, 1)",
        "('Running', True, 1, 1)",
        "('Busy', True, 1, 1)",
        "('Busy', False, 1, 1)",
    ]
    assert at["end"].watch("type(job).__qualname__") == "'Job.Busy'"


def test_a_function_has_the_name_of_the_moment(program):
    source = """
        import functools
        def original(): pass
        class Job:
            def run(self): pass
        def main():
            def wrapper(): pass
            method = Job().run
            wrapper.__qualname__ = "assigned"  # plain
            functools.update_wrapper(wrapper, original)  # assigned
            Job.run.__qualname__ = "Job.start"  # wrapped
            pass  # end
        main()
    """
    at = moments(program.record(source))
    names = [at[it].watch("wrapper").split()[1] for it in ("plain", "assigned", "wrapped")]
    assert names == ["main.<locals>.wrapper", "assigned", "original"]
    assert [at[it].watch("method").split()[2] for it in ("wrapped", "end")] == ["Job.run", "Job.start"]


def test_a_function_does_not_get_the_name_of_a_dead_one_at_its_address(program):
    source = """
        def make(number):
            def handler(): pass
            handler.__qualname__ = f"on_{number}"
            return handler
        def main():
            for number in range(30):
                made = make(number)
                del made  # made
        main()
    """
    seen = [it for it in timeline(program.record(source)) if it.marker == "made"]
    assert [it.watch("made").split()[1] for it in seen] == [f"on_{it}" for it in range(30)]


def test_a_method_is_told_from_one_that_had_its_address_on_the_same_line(program):
    source = """
        class Job:
            def start(self): pass
            def stop(self): pass
        def main(rows, job):
            built_in, own = rows.append, job.start
            built_in = None; built_in = rows.pop
            del own; own = job.stop
            pass  # end
        main([], Job())
    """
    end = moments(program.record(source))["end"]
    assert [end.watch(it).split()[2] for it in ("built_in", "own")] == ["list.pop", "Job.stop"]


def test_a_method_is_bound_to_the_object_that_has_its_receivers_address_now(program):
    source = """
        def main():
            for n in range(5):
                add = [n].append; rows = add.__self__
                del add, rows; add = [n + 10].append; rows = add.__self__
                del add, rows  # bound again
        main()
    """
    seen = [it for it in timeline(program.record(source)) if it.marker == "bound again"]
    values = [{it.name: it.value for it in at.session.variables(at.frames[0])} for at in seen]
    assert len(values) == 5
    assert [it["add"].callable.receiver.id for it in values] == [it["rows"].object.id for it in values]


def test_classes_of_one_name_stay_apart(program):
    source = """
        def make(size):
            class Box:
                n = size
            return Box
        small, large = make(1)(), make(2)()
        pass
    """
    session = program.record(source)
    assert Moment(session).watch("small.n, large.n, type(small) is type(large)") == "(1, 2, False)"
    assert {it.value.object.type_name for it in session.variables("main") if it.value.HasField("object")} == {"Box"}


def test_a_key_that_is_no_longer_followed_leaves_its_dict_whole(program):
    source = """
        class Key: pass
        key = Key()
        table = {"first": 1, key: 2, "last": 3}
        vars(key).update(dict.fromkeys(map(str, range(50))))  # small
        pass  # large
    """
    at = moments(program.record(source, "--record-limit=20"))
    assert (at["small"].watch("table[key]"), at["large"].watch("list(table.values())")) == ("2", "[1, 2, 3]")


def test_an_entry_is_assigned_to_whatever_its_key(program):
    program.run_to(VALUES + "    print(list(keyed.values()))", "here", record=True)
    (keyed,) = (it for it in program.session.variables(program.top) if it.name == "keyed")
    for number, entry in enumerate(program.session.variables(Place(object=keyed.value.object.id))):
        program.debugger.assign(Place(object=keyed.value.object.id, path=[entry.step]), str(number), program.top.id)
    assert program.run_on() == "[0, 1, 2, 3, 4]\n"


def test_another_modules_variables_are_read_through_it(program):
    program.write("DEBUG = False", "config.py")
    at = moments(program.record("import config\nconfig.DEBUG = True  # off\npass  # on"))
    assert [at[it].watch("config.DEBUG") for it in ("off", "on")] == ["False", "True"]
    assert at["on"].watch("config").startswith("<module 'config' from ")


HIDING = {
    "a changed built-in": ("import builtins; builtins.oct = hex\npass  # there", "oct(8)", "'0o10'"),
    "a comprehension's": ("x = 'outer'\nys = [\n    x  # there\n    for x in (1, 2)\n]", "x", "'outer'"),
    "a class body's": ("x = 'outer'\ndef f(x):\n    class C:\n        y = x  # there\nf(1)", "x", "'outer'"),
    "an object's": ("class C:\n    'class'\nc = C(); c.__doc__ = 'own'\npass  # there", "c.__doc__", "'class'"),
}


@pytest.mark.parametrize("kind", HIDING)
def test_a_name_never_means_the_one_that_it_hides(program, kind):
    source, watch, hidden = HIDING[kind]
    answers = [it.watch(watch) for it in timeline(program.record(source)) if it.marker == "there"]
    assert answers and hidden not in answers


def test_a_global_hides_a_built_in_though_only_locals_are_kept(program):
    source = "def f():\n    global len\n    len = sum\n    pass  # there\nf()"
    assert moments(program.record(source, "--record-limit=0"))["there"].watch("len([5])") != "1"


def test_a_file_that_runs_as_two_modules_shows_the_variables_of_the_one_that_runs(program):
    source = """
        who = __name__
        if who == "__main__":
            import main
            pass  # back
    """
    back = moments(program.record(source))["back"]
    assert (back.watch("who"), back.watch("main.who") != "'__main__'") == ("'__main__'", True)


def test_a_stop_leaves_the_global_scope_as_it_found_it(program):
    program.run_to("xs = [1]\npass  # stop\npass  # after\npass  # end", "stop", "end", record=True)
    assert program.variables(Place(scope=SymbolRef(id=0)))["len"] == "<built-in function len>"
    program.resume()
    assert moments(program.session)["after"].watch("len(xs)") == "1"


ATOMS = "flags n price num s xs d c p level item twin account status 0 2 -1 0.5 None True 'a' Color.RED"
OPERATORS = "+ - * / // % & | == != < >= in and or"
FUNCTIONS = "len bool str repr abs int sum max sorted list"
FORMS = [
    *(f"({{}} {it} {{}})" for it in OPERATORS.split()),
    *(f"{it}({{}})" for it in FUNCTIONS.split()),
    *(f"({{}}).{it}" for it in ("x", "name", "value", "rate", "qty")),
    *("({})[{}]", "({})[::-1]", "(not {})", "({} if {} else {})", "isinstance({}, int)", "[it for it in {}]"),
    *("type({}).__name__", "[{}, {}]", 'f"{{({})}}"'),
]


def generate(chance, depth):
    if not depth:
        return chance.choice(ATOMS.split())
    form = chance.choice(FORMS)
    parts = [generate(chance, chance.randrange(depth)) for _ in range(form.count("{}"))]
    return form.format(*parts) if '"' not in "".join(parts) else parts[0]


def test_generated_watches_give_the_live_answer_or_none(program):
    chance, live = random.Random(13), {}
    program.run_to(VALUES, "here", record=True)
    for _ in range(600):
        watch = f"repr({generate(chance, 3)})"
        try:
            live[watch] = program.show(watch)
        except Refused:
            live[watch] = None
    _, moment = islice(Moment(program.session).backwards(), 2)
    past = {watch: moment.watch(watch) for watch in live}
    answered = {watch: it for watch, it in past.items() if not isinstance(it, Refused) and it != NOT_CAPTURED}
    assert answered == {watch: live[watch] for watch in answered}
    assert len(answered) > sum(it is not None for it in live.values()) / 2


def test_copying_a_value_does_not_cut_it_short(program):
    program.run_to("short, long = 'é' * 50_000, 'é' * 3_000_000\npass  # stop", "stop")
    assert program.show("short", PURPOSE_CLIPBOARD) == repr("é" * 50_000)
    long = program.show("long", PURPOSE_CLIPBOARD)
    assert (long[-2:], (4 << 20) - len(long.encode()) in (0, 1)) == ("é…", True)
