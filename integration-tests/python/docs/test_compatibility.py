"""Files that a release wrote. They are never made again: a new format adds its own beside them."""

import subprocess
from pathlib import Path

import grpc
import pytest

from stillframe import Refused, operation
from stillframe.v1.common_pb2 import SymbolRef
from stillframe.v1.content_pb2 import GetContentRequest
from stillframe.v1.control_pb2 import MOTION_CONTINUE
from stillframe.v1.runtime_pb2 import Hello, RunRequest, StreamBatch
from stillframe.v1.services_pb2_grpc import DebugServiceStub, LinkServiceStub, SymbolServiceStub
from stillframe.v1.symbol_pb2 import GetSourceRequest, GetSymbolRequest
from stillframe.v1.value_pb2 import MARKER_WITHHELD
from stillframe.v1.variable_pb2 import GetValueRequest, SetValueRequest
from support.daemon import ROOT

# Each symbol's id and type.
SYMBOLS = {
    "Item": (2, ""),
    "Item.Price": (3, "Currency"),
    "Till": (4, ""),
    "Till.DAYS": (5, "Integer"),
    "Till.takings": (6, "Currency(1 To 7)"),
    "Till.Ring": (7, ""),
    "Till.Ring.sold": (8, "Item"),
}


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_module_files_of_each_format_open_whole(binary, daemon, folder):
    subprocess.run([binary, "import", Path(__file__).with_name(folder)], env=daemon.env, check=True)

    def ask(rpc, request, path):
        token = [("authorization", f"Bearer {daemon.token}")]
        return rpc(request(session="specimen", symbol=SymbolRef(path=path)), metadata=token)

    with grpc.insecure_channel(daemon.address) as channel:
        symbols, links = SymbolServiceStub(channel), LinkServiceStub(channel)
        found = {path: ask(symbols.GetSymbol, GetSymbolRequest, path).symbol for path in SYMBOLS}
        source = ask(symbols.GetSource, GetSourceRequest, "Till").source
        body = ask(links.GetContent, GetContentRequest, "Till.Ring")

    assert {path: (it.id, it.type) for path, it in found.items()} == SYMBOLS
    assert found["Till"].module.directives.explicit
    assert (source.path, source.text) == ("Till.bas", "Sub Ring(sold As Item)\n    takings(1) = sold.Price\nEnd Sub\n")
    assert [(it.line, it.column) for it in source.statements] == [(2, 5)]
    assert (body.content.data, body.content.uses, body.links) == (b"body", ["takings"], ["f6"])


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_a_recording_of_each_format_keeps_its_words_exceptions_and_end(program, folder):
    file = ROOT / "integration-tests/tests/durability" / folder / "recording.stillframe"
    session = program.client.import_session(file.read_bytes())
    past = session.at(4)
    assert {it.name: it.value.shown.text for it in past.variables("shop")} == {
        "early": "#1",
        "count": "#2",
        "nothing": "nil",
        "table": "hash of 1",
        "password": "<withheld>",
    }
    assert past.get("shop.count == 2") is True
    assert [it.first_sight for name in ("early", "count") for it in past.writes(f"shop.{name}")] == [True, False]
    with pytest.raises(Refused, match=r"ended at /app/shop\.toy:3, revision 4, because the toy stopped it"):
        session.get("shop.count")
    with program.client.attach(session.key) as debugger:
        debugger.configure(raised=True)
        thrown = past.seek(MOTION_CONTINUE, backwards=True, debugger=debugger.id).stop.exception
    assert (thrown.type_name, thrown.message) == ("KeyError", "'gone'")


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_a_recording_of_each_format_goes_on_with_its_key(program, folder):
    file = ROOT / "integration-tests/tests/durability" / folder / "sealed.stillframe"
    session = program.client.import_session(file.read_bytes())
    hello = RunRequest(hello=Hello(session=session.key, mirror=True, writer=1, key=bytes(range(32))))
    store = operation(SetValueRequest(place={"expression": "header"}, to={"value": {"text": "Basic c0rrect-h0rse"}}))
    requests = iter([hello, RunRequest(batch=StreamBatch(sequence=2, operations=[store], acknowledge=True))])
    with grpc.insecure_channel(program.daemon.address) as channel:
        *_, last = DebugServiceStub(channel).Run(
            requests, metadata=[("authorization", f"Bearer {program.daemon.token}")]
        )
    assert last.applied.sequence == 2
    assert session.call(GetValueRequest(place={"expression": "header"})).value.marker == MARKER_WITHHELD
