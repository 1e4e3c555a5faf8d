"""Long texts that a recorder sends once, or a piece at a time."""

import pytest

from dap.recorder import Packed, Recorder, Rejected, extended, kept, number, ref, stopped, text
from dap.workbench import SESSION
from stillframe.v1 import runtime_pb2, session_pb2, variable_pb2
from stillframe.v1.value_pb2 import MARKER_WITHHELD, OBJECT_KIND_LIST, OBJECT_KIND_MAP

LONG = "añ€😀 " * 1_000
SECRET = "tr0ub4dor-and-three"


@pytest.fixture
def it(bench):
    it = Recorder(bench)
    it.frame = it.call(it.main, 1)
    return it


def keep(it, value):
    it.splice(keeper := it.new(OBJECT_KIND_LIST), 0, 0, 1, value)
    return keeper


def grow(it, keeper, *pieces):
    """Does `s += piece` with each, and gives the last keeper."""
    for piece in pieces:
        keeper, old = keep(it, extended(keeper, piece)), keeper
        it.store(it.module, "s", kept(keeper))
        it.destroy(old)
    return keeper


def read(bench, expression, revision=None):
    at = revision and {"revision": revision}
    request = variable_pb2.GetValueRequest(session=SESSION, place={"expression": expression}, at=at)
    return bench.call("Symbol", "GetValue", request).value


def describe(bench):
    return bench.call("Session", "GetSession", session_pb2.GetSessionRequest(session=SESSION)).session


@pytest.mark.parametrize("start", ["short", LONG], ids=["short", "long"])
def test_each_length_of_a_growing_text_can_be_read_after_a_restart(bench, it, start):
    keeper, whole, lengths = keep(it, text(start)), start, {}
    for count in range(60):
        piece = ["é", "", "😀" * 100, "plain"][count % 4]
        keeper, whole = grow(it, keeper, piece), whole + piece
        it.flush()
        lengths[describe(bench).revision] = whole
    it.end()
    bench.daemon.kill()
    bench.start_daemon_again()

    assert {revision: read(bench, "app.s", revision).text for revision in lengths} == lengths


def test_a_kept_text_is_an_ordinary_one_wherever_it_is_stored(bench, it):
    keeper, table = keep(it, text(LONG)), it.new(OBJECT_KIND_MAP)
    it.store(it.frame, "table", ref(table))
    it.store(it.frame, "items", ref(keep(it, kept(keeper))))
    it.store_entry(table, extended(keeper, "!"), number(1))
    it.store_entry(table, text(LONG + "!"), extended(keeper, "?"))
    it.store(it.frame, "other", extended(keeper, "."))
    it.store_item(keeper, 0, text("changed"))
    it.destroy(keeper)
    editor = stopped(bench, it)

    checks = [
        "len(table) == 1",
        "table[items[0] + '!'] == items[0] + '?'",
        "other[-3:] == '😀 .'",
        "len(other) == 5001",
    ]
    assert [editor.value(check) for check in checks] == ["True"] * 4
    assert all(editor.locals()[name]["value"].lstrip("['").startswith("añ€😀 añ") for name in ("items", "other"))


def test_bytes_are_kept_and_only_a_text_is_extended(bench, it):
    keeper = keep(it, Packed((runtime_pb2.PACKING_VALUE, 0, None)))
    it.store(it.module, "s", kept(keeper))
    it.flush(values=[{"binary": LONG.encode()}])
    assert read(bench, "app.s").binary == LONG.encode()

    grow(it, keeper, "more")
    with pytest.raises(Rejected, match="is no text"):
        it.flush()


def test_a_kept_text_goes_with_its_last_copy(bench, it):
    keeper = grow(it, keep(it, text(LONG)), "a", "b", "c")
    it.store(it.frame, "copy", kept(keeper))
    it.destroy(keeper)
    it.delete(it.module, "s")
    it.flush()
    assert read(bench, "copy").text == LONG + "abc"

    it.pop(it.frame)
    it.flush()
    assert describe(bench).objects == 0


def test_a_store_costs_the_same_at_any_length(bench, it):
    megabyte, copies = "0123456789" * 100_000, it.new(OBJECT_KIND_LIST)
    keeper = keep(it, text(megabyte))
    for _ in range(10):
        it.splice(copies, 0, 0, 500, *[kept(keeper)] * 500)
        keeper = grow(it, keeper, *["ten bytes."] * 500)
        it.flush()

    assert read(bench, "app.s").text == megabyte + "ten bytes." * 5_000
    # Copies in full would take ten thousand megabytes.
    assert describe(bench).bytes < 10_000_000
    assert len(bench.daemon.stored()) < 30_000_000


def named(it):
    keeper = grow(it, keep(it, text(f"  {SECRET} {LONG}")), "first tail")
    it.flush()
    it.store(it.frame, "password", kept(keeper))
    return keeper


def across_pieces(it):
    it.store(it.frame, "password", text(SECRET))
    return grow(it, keep(it, text(LONG)), SECRET[:4], SECRET[4:], " " * 300, "first tail")


def learned_later(it):
    keeper = grow(it, keep(it, text(LONG)), SECRET[:4], SECRET[4:], " " * 300, "first tail")
    it.flush()
    it.store(it.frame, "password", text(SECRET))
    return keeper


@pytest.mark.parametrize("hide", [named, across_pieces, learned_later])
def test_no_part_of_a_text_is_stored_from_its_secret_on(bench, it, hide):
    keeper = hide(it)
    it.flush()
    grow(it, keeper, *[" " * 300, "second tail"] * 20)
    it.flush()

    assert read(bench, "app.s").marker == MARKER_WITHHELD
    stored = bench.daemon.stored()
    assert [part for part in (SECRET[4:], "first tail", "second tail") if part.encode() in stored] == []
    assert stopped(bench, it).value(f"{SECRET!r} in s and s.endswith('second tail')") == "True"


@pytest.mark.parametrize("length", [300, 5_000])
def test_a_secret_is_erased_from_the_list_that_kept_it(bench, it, length):
    keeper = keep(it, text(SECRET.ljust(length, "x")))
    it.flush()
    it.store(it.frame, "password", kept(keeper))
    it.store(it.frame, "longer", extended(keeper, "tail"))
    it.flush()

    assert [read(bench, name).marker for name in ("password", "longer")] == [MARKER_WITHHELD] * 2
    assert SECRET.encode() not in bench.daemon.stored()
