"""Module files that a release wrote. They are never made again: a new format adds its own beside them."""

import subprocess
from pathlib import Path

import grpc

from stillframe.v1.common_pb2 import SymbolRef
from stillframe.v1.content_pb2 import GetContentRequest
from stillframe.v1.services_pb2_grpc import LinkServiceStub, SymbolServiceStub
from stillframe.v1.symbol_pb2 import GetSourceRequest, GetSymbolRequest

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


def test_module_files_of_format_1_open_whole(binary, daemon):
    subprocess.run([binary, "import", Path(__file__).with_name("format-1")], env=daemon.env, check=True)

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
