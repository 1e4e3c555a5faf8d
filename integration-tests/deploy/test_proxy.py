"""Three daemons behind the shipped HAProxy configuration, with the command line and the Python and JS clients."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from cluster import Cluster, node_of
from dap.workbench import TRACED, Workbench
from servers import DEPLOY, NOT_SERVING, SERVING, health, run, until
from stillframe import Client, Error, NoDaemon, Refused, Target
from stillframe.v1 import services_pb2
from support.daemon import ROOT

LEDGER = ROOT / "examples/ledger"
COUNT = "Ledger.totals(3).count"
NODES = {"a", "b", "c"}
DOWN = "the node is down, or the proxy does not know it"
JS_TESTS = ROOT / "integration-tests/js"
RUNTIMES = {
    "python": (TRACED, "total = 41\ntotal += 1\nprint(total)\n"),
    "js": (["node", JS_TESTS / "support/tiny.js"], "let total = 41\ntotal += 1\nprint(total)\n"),
}


@pytest.fixture
def flags():
    """Those of every node."""
    return []


@pytest.fixture
def cluster(start, binary, tmp_path, flags):
    return Cluster(start, binary, tmp_path, flags)


@pytest.fixture
def proxy(cluster):
    return cluster.start_proxy()


@pytest.fixture
def client(proxy):
    with proxy.client() as client:
        yield client


class Stopped:
    """A program that an editor has stopped, both through the proxy. It is the only one."""

    def __init__(self, bench, language, session):
        command, text = RUNTIMES[language]
        script, proxy = bench.write(text), bench.daemon
        self.program = bench.spawn(*command, script.path, env={"STILLFRAME_SESSION": session, "STILLFRAME_WAIT": "1"})
        (self.handle,) = until(lambda: [handle for node in NODES for handle in proxy.sessions(node).values()])
        self.editor = bench.editor()
        self.editor.request("attach", session=self.handle)
        self.editor.set_breakpoints(script, 2)
        self.editor.start()
        assert self.editor.value("total") == "41"

    def finish(self):
        self.editor.step("next")
        assert self.editor.value("total") == "42"
        assert self.editor.finish() == 0
        assert self.program.stdout.read() == "42\n"


@pytest.fixture
def bench(binary, proxy, tmp_path):
    with Workbench(binary, proxy, tmp_path) as bench:
        yield bench


def javascript(proxy, body):
    """What the body of an async function returns. It has a `client`."""
    script = f"""
        import {{ Client }} from "stillframe";
        const client = new Client();
        console.log(JSON.stringify(await (async () => {{ {body} }})()));
        client.close();
    """
    return json.loads(run("node", "--input-type=module", "--eval", script, cwd=JS_TESTS, env=proxy.env))


def test_new_sessions_are_spread_and_each_handle_leads_back(proxy, client):
    sessions = [client.create_session() for _ in range(9)]
    for number, session in enumerate(sessions):
        session.set("number", number)
    handles = [session.describe().id for session in sessions]
    assert sorted(map(node_of, handles)) == [*"aaabbbccc"]

    assert [session.get("number") for session in sessions] == [*range(9)]
    assert [int(proxy.cli("get", "number", "--session", handle)) for handle in handles] == [*range(9)]
    read = f"return Promise.all({handles}.map(async (it) => Number(await client.session(it).get('number'))));"
    assert javascript(proxy, read) == [*range(9)]


def test_the_js_clients_sessions_are_spread(proxy):
    body = """
        const sessions = await Promise.all([1, 2, 3].map(() => client.createSession()));
        return Promise.all(sessions.map(async (session) => (await session.describe()).id));
    """
    assert set(map(node_of, javascript(proxy, body))) == NODES


def test_a_listing_is_of_one_node(proxy):
    for name in ("a/shop", "a/bank", "b/shop"):
        proxy.cli("load", LEDGER, "--session", name)
    assert {node: set(proxy.sessions(node)) for node in NODES} == {"a": {"shop", "bank"}, "b": {"shop"}, "c": set()}


def test_export_and_import_move_a_session(cluster, proxy, tmp_path):
    proxy.cli("load", LEDGER, "--session", "a/shop")
    proxy.cli("set", COUNT, "42", "--session", "a/shop")

    proxy.cli("export", "--session", "a/shop", tmp_path / "shop.export")
    proxy.cli("import", "--session", "b/shop", tmp_path / "shop.export")
    proxy.cli("close", "--session", "a/shop")

    assert proxy.sessions("a") == {}
    cluster.nodes["a"].kill()
    assert proxy.cli("get", COUNT, "--session", "b/shop") == "42"


def noise(length):
    """Exports are compressed, and this keeps one large."""
    return os.urandom(length // 2).hex()


def test_a_large_import_with_no_node_finds_one(client):
    session, text = client.create_session("a/large"), noise(20_000_000)
    session.set("text", text)
    assert client.import_session(session.export(), "copy").get("Len(text)") == len(text)


def test_a_client_has_hundreds_of_streams_and_can_still_call(client):
    session = client.create_session("a/busy")
    attachments = [client.attach("a/busy") for _ in range(300)]
    session.set("streams", len(attachments))
    assert session.get("streams") == 300


def test_large_unread_streams_hold_up_no_other_call(proxy, client):
    session = client.create_session("a/large")
    for name in "abc":
        session.set(name, noise(10_000_000))
    size = sum(map(len, session.export()))

    unread = [session.export() for _ in range(3)]
    started = [len(next(export)) for export in unread]
    # By the end of this, the others have filled every buffer on their way.
    assert sum(map(len, session.export())) == size
    assert session.get("Len(a)") == 10_000_000
    assert [first + sum(map(len, rest)) for first, rest in zip(started, unread, strict=True)] == [size] * 3

    body = """
        const session = client.session("a/large");
        const unread = session.export();
        await unread.next();
        let size = 0;
        for await (const piece of session.export()) size += piece.length;
        const length = Number(await session.get("Len(a)"));
        await unread.return();
        return [size, length];
    """
    assert javascript(proxy, body) == [size, 10_000_000]


def test_the_proxy_knows_every_stream_of_the_contract():
    listed = re.findall(r"acl is_stream path (.*)", (DEPLOY / "haproxy/haproxy.cfg").read_text())
    methods = [it for service in services_pb2.DESCRIPTOR.services_by_name.values() for it in service.methods]
    streams = {f"/{it.containing_service.full_name}/{it.name}" for it in methods if it.server_streaming}
    assert set(" ".join(listed).split()) == streams


def test_a_call_with_no_node_is_told_to_name_one(proxy, client):
    advice = "write NODE/NAME, or set STILLFRAME_NODE"
    assert advice in proxy.refusal("sessions")
    assert advice in proxy.refusal("get", "total", "--session", "shop")
    with pytest.raises(Error, match=f"FAILED_PRECONDITION.*{advice}"):
        client.session("shop").get("total")
    assert advice in javascript(proxy, "return client.session('shop').get('total').catch((error) => error.message);")


def test_health_needs_no_node(proxy):
    assert health(proxy.address) == SERVING
    proxy.cli("health")


def test_an_unknown_node_is_unavailable_and_no_other_takes_the_call(proxy, client):
    with pytest.raises(NoDaemon):
        client.create_session("z/shop")
    assert DOWN in proxy.refusal("sessions", STILLFRAME_NODE="z")
    body = "return client.createSession('z/shop').catch((error) => error.constructor.name);"
    assert javascript(proxy, body) == "NoDaemon"


def test_a_nodes_refusal_keeps_its_reason(proxy, client):
    with pytest.raises(Refused) as missing:
        client.session("a/absent").get("total")
    assert missing.value.reason == "SESSION_NOT_FOUND"
    with Client(Target(proxy.address, "wrong")) as stranger, pytest.raises(Refused) as denied:
        stranger.create_session()
    assert denied.value.code == grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize("language", RUNTIMES)
def test_a_program_is_debugged_on_the_node_that_it_names(bench, language):
    stopped = Stopped(bench, language, "b/app")
    assert node_of(stopped.handle) == "b"
    stopped.finish()


@pytest.mark.parametrize("language", RUNTIMES)
def test_a_node_is_added_while_a_program_is_stopped(cluster, proxy, client, bench, language):
    stopped = Stopped(bench, language, "app")
    old = client.create_session()
    old.set("total", 7)

    cluster.list_node("d", cluster.start_node("d"))
    proxy.reload()

    until(lambda: proxy.spread() == NODES | {"d"})
    assert client.create_session("d/new").describe().name == "new"
    assert old.get("total") == 7
    assert "Former worker" not in proxy.server.log.read_text(), "the old proxy must still carry the streams"
    stopped.finish()
    assert stopped.editor.output("console") == ""


def test_a_killed_node_takes_only_its_own_sessions_and_brings_them_back(cluster, proxy, client, bench):
    stopped = Stopped(bench, "python", "a/app")
    sessions = {node: client.create_session(f"{node}/shop") for node in NODES}
    for node, session in sessions.items():
        session.set("home", node)

    cluster.nodes["c"].kill()

    # Both before the proxy's health check has noticed, and after.
    for _ in range(2):
        assert proxy.spread() == {"a", "b"}
        assert [sessions[node].get("home") for node in "ab"] == ["a", "b"]
        with pytest.raises(NoDaemon):
            sessions["c"].get("home")
        assert DOWN in proxy.refusal("sessions", STILLFRAME_NODE="c")
        proxy.server.wait_for("any_node/c is DOWN")
    stopped.finish()

    cluster.start_node("c")
    assert sessions["c"].get("home") == "c"
    until(lambda: proxy.spread() == NODES)


# This grace period outlasts a restart, however busy the machine is.
@pytest.mark.parametrize("flags", [["--grace-ms=50000"]])
@pytest.mark.parametrize("language", RUNTIMES)
def test_a_stopped_program_and_its_editor_return_to_their_restarted_node(cluster, bench, language):
    stopped = Stopped(bench, language, "app")
    cluster.nodes[node_of(stopped.handle)].kill()
    cluster.start_node(node_of(stopped.handle))
    stopped.editor.wait_event("output", lambda it: "Attached again" in it["output"])
    stopped.finish()


def test_a_node_that_is_not_serving_gets_no_new_sessions(cluster):
    answer = NOT_SERVING
    check = grpc.unary_unary_rpc_method_handler(lambda *_: answer)
    handler = grpc.method_handlers_generic_handler("grpc.health.v1.Health", {"Check": check})
    recovering = grpc.server(ThreadPoolExecutor(1), [handler])
    cluster.list_node("d", f"127.0.0.1:{recovering.add_insecure_port('127.0.0.1:0')}")
    recovering.start()
    try:
        proxy = cluster.start_proxy()
        proxy.server.wait_for("any_node/d is DOWN")
        assert proxy.spread() == NODES
        answer = SERVING
        proxy.server.wait_for("any_node/d is UP")
    finally:
        recovering.stop(None)


@pytest.mark.parametrize("flags", [["--keepalive-secs=2"]])
def test_a_silent_stream_outlasts_every_timeout_of_less_than_a_day(cluster, binary, tmp_path):
    hasty, shipped = tmp_path / "hasty.cfg", (DEPLOY / "haproxy/haproxy.cfg").read_text()
    hasty.write_text(re.sub(r"(timeout \S+) \d+(ms|s|m|h)?\n", r"\1 2s\n", shipped))
    with Workbench(binary, cluster.start_proxy(hasty), tmp_path) as bench:
        stopped = Stopped(bench, "python", "a/app")
        stopped.editor.inbox.clear()
        # Silence is what is tested. It also outlasts the daemon's keepalive.
        time.sleep(5)
        stopped.editor.step("next")
        # A stream that was cut and opened again would have been told of in the console.
        assert (stopped.editor.line, stopped.editor.events("stopped"), stopped.editor.output("console")) == (3, [], "")


def test_the_proxy_can_end_tls(cluster, tmp_path):
    pem = tmp_path / "proxy.pem"
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    files = ["-keyout", f"{pem}.key", "-out", pem]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=proxy", *extensions, *files)
    proxy = cluster.start_proxy(bind_options=f"ssl crt {pem} alpn h2")
    proxy.env |= {"STILLFRAME_ADDR": f"https://{proxy.address}", "STILLFRAME_CA": str(pem)}
    proxy.cli("load", LEDGER, "--session", "b/shop")
    assert set(proxy.sessions("b")) == {"shop"}
