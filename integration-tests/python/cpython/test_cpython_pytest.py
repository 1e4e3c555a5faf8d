"""`pytest --stillframe`."""

import json
import re
from signal import SIGABRT, SIGSEGV

import pytest

from stillframe.v1.place_pb2 import Place
from support.daemon import readable
from support.past import moments, timeline, writers
from support.program import SESSION, marker_of

CART = """
    class Cart:
        def __init__(self):
            self.total = 0
        def add(self, price):
            self.total -= price  # bug
"""
TESTS = """
    import unittest, pytest
    from cart import Cart

    @pytest.fixture
    def cart(request):
        cart = Cart()
        yield cart
        cart.total = None  # tidied

    def test_passes(cart):
        assert cart.total == 0  # passes

    @pytest.mark.parametrize("price", [0, 5])
    def test_total(cart, price):
        cart.add(price)
        with open(__file__):
            assert cart.total == price  # asserts

    def test_skips():
        pytest.skip()

    @pytest.mark.xfail
    def test_is_known_to_fail():
        assert False

    class TestOld(unittest.TestCase):
        def tearDown(self):
            self.cart.total = None
        def test_equal(self):
            self.cart = Cart()
            self.cart.add(2)
            self.assertEqual(self.cart.total, 2)  # equal
"""
TOTAL, EQUAL = "tests/test_cart.py::test_total[5]", "tests/test_cart.py::TestOld::test_equal"


def start(program, *options, launcher=(), tests=TESTS, **variables):
    program.write(CART, "cart.py")
    program.file = program.write(tests, "tests/test_cart.py")
    plugins = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "stillframe.pytest_plugin,xdist.plugin"}
    program.spawn(*launcher, "-m", "pytest", "-q", "--rootdir", ".", *options, **plugins, **variables)


def run(program, *options, **more):
    start(program, *options, **more)
    ending = program.finish()
    assert (ending.code, ending.stderr) == (1, ""), ending
    return ending.stdout


def names(program):
    return sorted(it.name for it in program.client.sessions())


def check_total(session):
    last = timeline(session)[-1]
    assert (last.marker, len(last.frames), last.watch("cart.total, price")) == ("asserts", 1, "(-5, 5)")
    assert writers(session, Place(frame=last.frames[0].id, expression="cart.total"))[-1] == "bug"
    assert not moments(session).keys() & {"passes", "tidied"}


def test_without_the_flag_it_does_nothing(program):
    probe = "import sys\ndef test_probe():\n    assert 'stillframe._native' in sys.modules"
    assert "stillframe ==" not in run(program, tests=probe)
    assert names(program) == []


@pytest.mark.parametrize("options", [[], pytest.param(["-n", "2"], marks=pytest.mark.once)])
def test_only_the_failed_tests_are_kept_each_at_its_assertion(program, options):
    printed = run(program, "--stillframe", *options)
    assert "2 failed, 2 passed, 1 skipped, 1 xfailed" in printed and f"{TOTAL} is recorded\n" in printed
    assert names(program) == [EQUAL, TOTAL]
    check_total(program.client.session(TOTAL))
    last = timeline(program.client.session(EQUAL))[-1]
    assert (last.marker, last.watch("self.cart.total")) == ("equal", "-2")
    status = program.client.attach(TOTAL).status
    assert (status.exit_code, status.exit_cause) == (1, "AssertionError: assert -5 == 5")
    assert program.cli("get", "cart.total", "--from", "test_cart.test_total", "--session", TOTAL).stdout == "-5"
    assert json.loads(re.search("editor: (.*)", printed)[1])["session"] in (TOTAL, EQUAL)


@pytest.mark.parametrize(
    ("options", "folder"), [(["--stillframe-out", "out"], "out"), (["--stillframe"], ".pytest_cache/d/stillframe")]
)
def test_each_is_written_to_a_file_with_no_daemon(program, tmp_path, options, folder):
    printed = run(program, *options, STILLFRAME_HOME=str(tmp_path / "none"))
    _, total = sorted((tmp_path / folder).iterdir())
    assert f"{TOTAL} is recorded in {total}\n" in printed
    assert program.cli("import", str(total)).code == 0
    check_total(program.client.session(TOTAL))


@pytest.mark.once
def test_a_failure_keeps_no_secret(program, tmp_path):
    tests = """
        import os, pytest
        @pytest.fixture(scope="session")
        def settings():
            return {"early": "esrever-ni"[::-1], "plain": "nialp-si-siht"[::-1]}
        def test_first(settings): pass
        def test_login(settings):
            key, password = os.environ["SHOP_API_KEY"], settings["early"]
            assert key == password
    """
    printed = run(program, "--stillframe-out", "out", tests=tests, SHOP_API_KEY="k3y-0f-the-sh0p")
    assert "assert 'k3y-0f-the-sh0p' == 'in-reverse'" in printed
    (file,) = (tmp_path / "out").iterdir()
    for stored in readable(file.read_bytes()), program.daemon.stored():
        assert [it for it in (b"this-is-plain", b"k3y-0f-the-sh0p", b"in-reverse") if it in stored] == [
            b"this-is-plain"
        ]


CRASHING = """
    import ctypes, os, pytest
    @pytest.fixture
    def broken():
        size = 0
        return 1 // size  # divides
    def test_setup(broken): pass
    def test_crash():
        reason = "crash"
        {}  # crashes
"""
CRASH = "tests/test_cart.py::test_crash"


def check_crash(program):
    last = timeline(program.client.session(CRASH))[-1]
    assert (last.marker, last.watch("reason")) == ("crashes", "'crash'")


@pytest.mark.parametrize(
    ("crash", "code"), [("os._exit(1)", 1), ("ctypes.CDLL(None).strlen(None)", -SIGSEGV), ("os.abort()", -SIGABRT)]
)
def test_failures_in_fixtures_and_crashes_are_kept(program, crash, code):
    start(program, "--stillframe", tests=CRASHING.format(crash))
    ending = program.finish()
    assert (ending.code, "Fatal Python error" in ending.stderr) == (code, code < 0)
    assert ending.stderr.endswith(f"stillframe: the program ended in {CRASH}, which is recorded\n")
    assert timeline(program.client.session("tests/test_cart.py::test_setup"))[-1].marker == "divides"
    check_crash(program)


@pytest.mark.once
@pytest.mark.parametrize("options", [["--stillframe"], ["--stillframe-out", "out", "-n", "1"]])
def test_a_crash_is_written_to_a_file_with_no_daemon(program, tmp_path, options):
    start(program, *options, tests=CRASHING.format("os.abort()"), STILLFRAME_HOME=str(tmp_path / "none"))
    file = re.search(f"ended in {CRASH}, which is recorded in (.*)", program.finish().stderr)[1]
    assert program.cli("import", file).code == 0
    check_crash(program)


@pytest.mark.parametrize(
    "launcher", [(), ("-m", "stillframe"), pytest.param(("-m", "stillframe", "--record"), marks=pytest.mark.once)]
)
def test_a_failure_stops_in_an_attached_debugger(program, launcher):
    start(program, "--stillframe", launcher=launcher, STILLFRAME_SESSION=SESSION, STILLFRAME_WAIT="1")
    program.attach()
    program.break_at("passes")
    assert (program.start(), program.resume(), program.show("cart.total")) == ("passes", "asserts", "-5")
    assert writers(program.session, Place(frame=program.top.id, expression="cart.total"))[-1] == "bug"
    assert (program.resume(), program.stop.exception.message) == ("equal", "-2 != 2")
    program.debugger.resume()
    assert program.finish().code == 1
    check_total(program.client.session(TOTAL))


def test_a_filter_stops_at_just_the_failing_assertions(program):
    start(program, "-k", "not known", launcher=("-m", "stillframe", "--session", SESSION, "--wait"))
    program.attach()
    assert (program.start(escaping=True), program.show("price")) == ("asserts", "5")
    assert (program.resume(), marker_of(program.top)) == ("equal", "equal")
    program.debugger.resume()
    assert program.debugger.wait().exit_code == 1
