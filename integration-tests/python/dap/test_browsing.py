"""A session that has no runtime."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from dap.editor import values
from dap.hosted import browse, create, push, store
from dap.workbench import SESSION, tell
from stillframe.v1 import debugger_pb2, services_pb2_grpc, session_pb2, value_pb2, variable_pb2
from stillframe.v1.symbol_pb2 import DefineRequest, ListMembersResponse
from support.daemon import environment
from support.dap import Refused


@pytest.fixture
def editor(bench, ledger):
    account, amount = create(bench, symbol={"path": "Account"}), {"value": {"int32": 25}}
    push(bench, "Program.Main", 17)
    push(bench, "Ledger.Post", 17, arguments=[account, {"value": {"int32": 3}}, amount])
    push(bench, "Ledger.Tally", 30, arguments=[{"place": {"expression": "Ledger.totals(3)"}}, amount])
    push(bench, "Account.Deposit", 20, receiver=account, arguments=[amount])
    return browse(bench)


def test_pushed_frames_are_shown_as_a_stopped_program(editor, ledger):
    frames = editor.frames()

    assert [(it["name"], it["source"]["path"], it["line"], it["column"]) for it in frames] == [
        ("Deposit", str(ledger / "Account.cls"), 20, 5),
        ("Tally", str(ledger / "Ledger.bas"), 30, 5),
        ("Post", str(ledger / "Ledger.bas"), 17, 5),
        ("Main", str(ledger / "Program.bas"), 17, 5),
    ]
    assert not editor.wait_event("capabilities")["capabilities"]["supportsTerminateRequest"]
    with pytest.raises(Refused, match="no runtime"):
        editor.request("continue", threadId=editor.thread)
    assert editor.frames() == frames


def test_scopes_show_declared_types_me_and_aliases(editor):
    scopes, tally = editor.scopes(), editor.scopes(editor.frames()[1])
    funds, bucket = editor.expand(scopes["Me"])["funds"], editor.expand(tally["Locals"])["bucket"]

    assert list(scopes) == ["Locals", "Me", "Module", "Project", "Globals"]
    assert (funds["value"], funds["type"], funds["evaluateName"]) == ("0", "Currency", "Me.funds")
    assert editor.value("Me.funds") == "0"
    assert editor.expand(scopes["Module"]) == {}
    assert bucket["type"] == "Total (alias of Ledger.totals(3))"
    assert list(editor.expand(tally["Module"])) == ["title", "entries", "openAccounts", "totals"]


def test_changes_are_converted_and_reach_the_session(bench, editor):
    bucket = editor.locals(editor.frames()[1])["bucket"]
    assert editor.set(bucket, "count", "2.6")["value"] == "3"
    editor.request("setExpression", expression="funds", value="amount * 2", frameId=editor.frame["id"])
    with pytest.raises(Refused, match="Long"):
        editor.set(bucket, "count", '"many"')

    assert bench.cli("get", "Ledger.totals(3).count") == "3"
    assert editor.value("funds") == "50"


def test_looking_changes_nothing_and_runs_no_property_get(bench, editor):
    def state():
        return bench.cli("sessions", "--json"), bench.cli("heap", "--json")

    before = state()
    for frame in editor.frames():
        for scope in editor.scopes(frame).values():
            for variable in editor.expand(scope).values():
                if variable["variablesReference"]:
                    assert "Balance" not in editor.expand(variable)
    with pytest.raises(Refused, match="Balance"):
        editor.evaluate("Me.Balance", "hover")

    assert state() == before


def test_completions_come_from_the_session(editor):
    targets = editor.request("completions", text="Ledger.ti", column=10, frameId=editor.frame["id"])["targets"]

    assert targets == [{"label": "title", "start": 8, "length": 2}]


def test_with_no_frames_the_project_can_still_be_browsed(bench, ledger):
    editor = bench.editor()
    editor.request("attach", session=json.loads(bench.cli("sessions", "--json"))[0]["id"])
    editor.start()
    totals = editor.expand(editor.expand(editor.scopes()["Project"])["Ledger"])["totals"]
    count = editor.expand(editor.expand(totals)["(12)"])["count"]

    assert count["evaluateName"] == "Ledger.totals(12).count"
    assert values(editor.expand(editor.evaluate("Ledger.totals(1)"))) == {"count": "0", "amount": "0"}


def test_an_array_shows_its_real_indices(bench):
    editor = browse(bench, "Public grid(-5 To 5, 1 To 3) As Long", supportsVariablePaging=True)
    grid = editor.evaluate("grid")

    assert (grid["type"], grid["indexedVariables"]) == ("Long(-5 To 5, 1 To 3)", 33)
    assert list(editor.expand(grid, filter="indexed", start=2, count=2)) == ["(-5, 3)", "(-4, 1)"]
    editor.set(grid, "(-4, 1)", "7")
    assert editor.value("grid(-4, 1)") == "7"


def test_an_array_of_billions_comes_as_ranges_of_ranges(bench):
    editor = browse(bench, "Public vast(1 To 100000, 1 To 30000) As Byte")
    node = editor.evaluate("vast")
    assert node["indexedVariables"] == 2**31 - 1
    while node["variablesReference"]:
        parts = list(editor.expand(node).values())
        assert len(parts) <= 1000
        node = parts[-1]

    assert node["evaluateName"] == "vast(100000, 30000)"


def test_keys_that_show_alike_get_names_that_tell_them_apart(bench):
    editor = browse(bench, "Public table")
    store(bench, {"expression": "table"}, create(bench, kind=value_pb2.OBJECT_KIND_MAP))
    for key in ({"int16": 1}, {"int32": 1}):
        store(bench, {"expression": "table", "path": [{"key": key}]}, {"value": {"text": "old"}})
    table = editor.evaluate("table")
    first, second = editor.expand(table)

    editor.set(table, second, '"new"')
    assert values(editor.expand(table)) == {first: '"old"', second: '"new"'}


def test_a_bound_method_shows_its_receiver_which_expands(bench):
    dynamic = session_pb2.CreateSessionRequest(name=SESSION, profile={"preset": "PRESET_DYNAMIC"})
    bench.call("Session", "CreateSession", dynamic)
    add = {"name": "add", "kind": "SYMBOL_KIND_FUNCTION"}
    cart = {"name": "Cart", "kind": "SYMBOL_KIND_CLASS", "members": [add]}
    shop = {"name": "shop", "kind": "SYMBOL_KIND_MODULE", "members": [cart, add | {"name": "main"}]}
    bench.call("Symbol", "Define", DefineRequest(session=SESSION, definition=shop))
    frame = push(bench, "shop.main", 1)
    store(bench, {"frame": frame, "expression": "cart"}, create(bench, symbol={"path": "shop.Cart"}))
    store(bench, {"frame": frame, "expression": "cart.total"}, {"value": {"int64": 5}})
    for name, source in {"bound": "cart.add", "unbound": "Cart.add"}.items():
        store(bench, {"frame": frame, "expression": name}, {"place": {"frame": frame, "expression": source}})
    editor = browse(bench)
    found = editor.locals()
    (receiver,) = editor.expand(found["bound"]).values()
    total = editor.expand(receiver)["total"]

    assert found["bound"]["value"].endswith(f"shop.Cart.add on {found['cart']['value']}")
    assert (receiver["value"], receiver["type"]) == (found["cart"]["value"], "Cart")
    assert (total["value"], editor.value(total["evaluateName"])) == ("5", "5")
    assert found["unbound"]["variablesReference"] == 0
    editor.set(receiver, "total", "6")
    assert editor.value("cart.total") == "6"


def test_a_program_that_has_ended_can_be_attached_to_and_browsed(bench):
    program = bench.run(bench.write("input()"), wait=False)
    watcher = bench.attach()
    tell(program)
    watcher.wait_exit()
    editor = browse(bench)

    assert editor.request("threads")["threads"]
    assert not editor.events("terminated")
    assert (editor.frame["name"], editor.line) == ("(the program has ended)", 1)
    source = editor.frame["source"]
    note = editor.request("source", source=source, sourceReference=source["sourceReference"])["content"]
    assert note.startswith("The program has ended with status 0.\nIt was not recorded")
    assert "`--record`" in editor.wait_output("It was not recorded")


def test_an_object_shows_its_class_and_no_id(editor):
    assert editor.value("Me") == "Account"


def test_an_integer_past_the_range_of_a_double_prints_exactly(bench):
    editor = browse(bench, "Public big As LongLong")
    store(bench, {"expression": "big"}, {"value": {"int64": 2**53 + 1}})

    assert editor.value("big") == "9007199254740993"


def test_a_64_bit_id_gets_a_reference_that_an_editor_can_hold(bench):
    """No real daemon lives long enough to give out such an id, so this one stands in."""
    huge = 2**63 + 1

    class Daemon(
        services_pb2_grpc.DebugServiceServicer,
        services_pb2_grpc.SymbolServiceServicer,
        services_pb2_grpc.SessionServiceServicer,
    ):
        def Attach(self, request, context):
            status = {"phase": debugger_pb2.PHASE_STOPPED, "stop_number": 1, "stop": {"stack": huge}}
            yield debugger_pb2.AttachResponse(attached={"debugger": huge, "session": SESSION, "status": status})
            hung_up = threading.Event()
            context.add_callback(hung_up.set)
            hung_up.wait()

        def GetSession(self, request, context):
            return session_pb2.GetSessionResponse()

        def ListMembers(self, request, context):
            return ListMembersResponse()

        def ConfigureDebugger(self, request, context):
            return debugger_pb2.ConfigureDebuggerResponse()

        def Evaluate(self, request, context):
            return debugger_pb2.EvaluateResponse(value={"object": {"id": huge, "type_name": "Thing"}})

        def ListVariables(self, request, context):
            asked_for = {"name": "id", "value": {"big_integer": str(request.place.object)}}
            return variable_pb2.ListVariablesResponse(variables=[asked_for])

    server = grpc.server(ThreadPoolExecutor())
    for service in ("Debug", "Symbol", "Session"):
        getattr(services_pb2_grpc, f"add_{service}ServiceServicer_to_server")(Daemon(), server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    bench.callback(server.stop, None)
    editor = bench.attach(env=environment(bench.folder) | {"STILLFRAME_ADDR": address})
    thing = editor.request("evaluate", expression="thing")

    assert 0 < editor.wait_event("stopped")["threadId"] < 2**31
    assert 0 < thing["variablesReference"] < 2**31
    assert values(editor.expand(thing)) == {"id": str(huge)}
