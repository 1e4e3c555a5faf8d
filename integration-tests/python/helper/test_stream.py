"""A hosted runtime, whose only copy of its state is in the daemon."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal

import grpc
import pytest

from stillframe import Client, NoDaemon, Refused, Target, from_value, operation, to_value
from stillframe.runtime import Stream
from stillframe.v1.control_pb2 import STOP_REASON_PAUSE
from stillframe.v1.definition_pb2 import SYMBOL_KIND_CLASS, SYMBOL_KIND_FUNCTION, SYMBOL_KIND_MODULE, Definition
from stillframe.v1.place_pb2 import Place
from stillframe.v1.runtime_pb2 import Hello, RunRequest, StreamBatch
from stillframe.v1.services_pb2_grpc import DebugServiceStub
from stillframe.v1.session_pb2 import PRESET_DYNAMIC, CreateSessionRequest, Profile
from stillframe.v1.symbol_pb2 import DefineRequest
from stillframe.v1.value_pb2 import MARKER_WITHHELD, OBJECT_KIND_INSTANCE, Value
from stillframe.v1.variable_pb2 import SetValueRequest


class Hosted:
    def __init__(self, target, client, mirror=False):
        create = CreateSessionRequest(profile=Profile(preset=PRESET_DYNAMIC))
        self.stream = Stream(Hello(create=create, mirror=mirror), target).start()
        self.client, self.session = client, client.session(self.stream.session)
        self.define()

    def define(self):
        self.module, self.function = self.stream.new_id(), self.stream.new_id()
        function = Definition(name="f", kind=SYMBOL_KIND_FUNCTION, id=self.function)
        module = Definition(name="app", kind=SYMBOL_KIND_MODULE, id=self.module, members=[function])
        self.stream.apply(operation(DefineRequest(definition=module)))


@pytest.fixture(params=[False])
def hosted(daemon, request):
    target = Target.from_home(daemon.home)
    with Client(target) as client:
        hosted = Hosted(target, client, mirror=request.param)
        yield hosted
        hosted.stream.close()


def test_packed_operations(hosted):
    stream = hosted.stream
    outer, inner = stream.push(hosted.function), stream.push(hosted.function)
    values = {"small": -5, "large": 2**70, "text": "größe", "flag": True, "list": [1.5, None]}
    for name, value in values.items():
        stream.store(outer, name, value)
    stream.pop(inner)
    stream.advance(outer, 7, 3)
    stream.sync()
    (frame,) = hosted.session.frames()
    assert (frame.id, frame.location.line, frame.location.column) == (outer, 7, 3)
    assert {it.name: from_value(it.value) for it in hosted.session.variables(frame)} == values


def test_many_operations_travel_in_few_batches(hosted):
    for count in range(200_000):
        hosted.stream.store(hosted.module, "count", count)
    hosted.stream.sync()
    assert hosted.session.get("app.count") == 199_999
    assert hosted.session.describe().revision < 20_000


def test_the_timer_sends_what_nothing_else_does(hosted):
    hosted.stream.push(hosted.function)
    while not (frames := list(hosted.session.frames())):
        pass
    assert frames[0].path == "app.f"


@pytest.mark.parametrize("hosted", [True], indirect=True)
def test_a_rejection_names_the_operation_and_a_mirror_can_start_afresh(hosted):
    stream = hosted.stream
    stream.sync()
    with stream.lock:
        stream.store(hosted.module, "interned", 1)
        stream.pop(hosted.module)
    with pytest.raises(Refused) as refusal:
        stream.sync()
    assert (refusal.value.reason, refusal.value.operation) == ("FRAME_NOT_FOUND", 1)

    stream.store(hosted.module, "never sent", 2)
    stream.afresh()
    hosted.define()
    for name in "never sent", "interned", "new":
        stream.store(hosted.module, name, name)
    stream.sync()
    assert [it.name == it.value.text for it in hosted.session.variables("app")] == [True] * 3


def test_nothing_blocks_once_the_daemon_is_lost(daemon):
    daemon.restart("--grace-ms", "100", "--rejoin-ms", "100")
    target = Target.from_home(daemon.home)
    with Client(target) as client:
        hosted = Hosted(target, client)
    daemon.kill()
    for count in range(200_000):
        hosted.stream.store(hosted.module, "count", count)
    with pytest.raises(NoDaemon):
        hosted.stream.sync()


@pytest.mark.parametrize("hosted", [True], indirect=True)
def test_a_mirror_drops_what_piles_up_for_a_frozen_daemon_and_then_hears_of_the_gap(hosted, daemon):
    stream = hosted.stream
    daemon.freeze()
    # 64 batches can wait for the network, and only one that cannot shows that the daemon is frozen.
    for count in range(100):
        stream.store(hosted.module, f"text{count}", "x" * (1 << 20))
        stream.flush()
    daemon.process.send_signal(signal.SIGCONT)
    with pytest.raises(Refused):
        stream.sync()

    stream.afresh()
    hosted.define()
    stream.store(hosted.module, "text49", "anew")
    stream.sync()
    assert [(it.name, it.value.text) for it in hosted.session.variables("app")] == [("text49", "anew")]


@pytest.mark.parametrize("hosted", [True], indirect=True)
def test_a_mirror_goes_on_after_a_restart_with_its_secrets_withheld(hosted, daemon):
    stream = hosted.stream
    stream.store(hosted.module, "password", "c0rrect-h0rse")
    stream.sync()
    daemon.restart()
    stream.store(hosted.module, "header", "Basic c0rrect-h0rse")
    stream.sync()
    assert [it.value.marker for it in hosted.session.variables("app")] == [MARKER_WITHHELD] * 2


@pytest.mark.parametrize("hosted", [True], indirect=True)
def test_a_stored_recording_knows_when_a_withheld_part_changes(hosted, daemon):
    hosted.stream.store(hosted.module, "password", "c0rrect-h0rse")
    for pair in ["c0rrect-h0rse", 1], ["c0rrect-h0rse", 2], ["c0rrect-h0rses", 2]:
        hosted.stream.store(hosted.module, "pair", pair)
    hosted.stream.close()
    daemon.restart()
    first = Place(expression="app.pair", path=[{"index": {"indices": [0]}}])
    assert [it.value.marker for it in hosted.session.writes(first)] == [MARKER_WITHHELD] * 2


@pytest.mark.parametrize("key", [b"", bytes(range(32))])
def test_a_new_daemon_takes_a_mirror_with_secrets_back_only_with_its_key(daemon, key):
    def store(hello, sequence, name, text):
        change = operation(SetValueRequest(place={"expression": name}, to={"value": {"text": text}}))
        batch = StreamBatch(sequence=sequence, operations=[change], acknowledge=True)
        requests, target = [RunRequest(hello=hello), RunRequest(batch=batch)], Target.from_home(daemon.home)
        with target.channel() as channel:
            return list(DebugServiceStub(channel).Run(iter(requests), metadata=target.metadata(requests[0])))

    create = CreateSessionRequest(name="raw", profile=Profile(preset=PRESET_DYNAMIC))
    first, *_ = store(Hello(create=create, mirror=True, key=key), 1, "count", "plain")

    def rejoin(key, *change):
        return store(Hello(session="raw", mirror=True, writer=first.welcome.writer, key=key), *change)[-1]

    daemon.restart()
    assert rejoin(key, 2, "password", "c0rrect-h0rse").applied.sequence == 2
    assert rejoin(key, 3, "password", "").applied.sequence == 3
    daemon.restart()
    for wrong in b"", bytes(32):
        with pytest.raises(grpc.RpcError, match="only with the `key`"):
            rejoin(wrong, 4, "header", "Basic c0rrect-h0rse")
    if key:
        assert rejoin(key, 4, "header", "Basic c0rrect-h0rse").applied.sequence == 4
    assert b"c0rrect-h0rse" not in daemon.stored()


def test_a_hosted_session_stores_the_fields_of_a_batch_that_calls_itself_fleeting(hosted, daemon):
    stream, kind = hosted.stream, hosted.stream.new_id()
    stream.apply(operation(DefineRequest(definition=Definition(name="Bag", kind=SYMBOL_KIND_CLASS, id=kind))))
    with stream.fleeting():
        stream.store(bag := stream.create(OBJECT_KIND_INSTANCE, kind), "size", 3)
    stream.sync()
    daemon.restart()
    assert [(it.name, it.value.int64) for it in hosted.session.variables(Place(object=bag))] == [("size", 3)]


def test_a_key_of_another_size_is_refused(daemon):
    with pytest.raises(Refused, match="32 random bytes"):
        Stream(Hello(create=CreateSessionRequest(), mirror=True, key=b"short"), Target.from_home(daemon.home))


def test_each_kind_of_value_is_what_a_call_would_store(hosted):
    values = [None, False, -(2**63), 2**63, 0.5, "", b"\0", Decimal("1.50"), {"a": 1}, Value(int16=3)]
    for index, value in enumerate(values):
        hosted.stream.store(hosted.module, f"v{index}", value)
    with pytest.raises(TypeError, match="no value for a set"):
        hosted.stream.store(hosted.module, "unfit", set())
    hosted.stream.sync()
    assert [it.value for it in hosted.session.variables("app")] == list(map(to_value, values))


def test_threads_share_a_stream(hosted):
    def count(name):
        for count in range(30_000):
            hosted.stream.store(hosted.module, name, count)
        hosted.stream.sync()

    with ThreadPoolExecutor() as pool:
        list(pool.map(count, "abc"))
    assert [it.value.int64 for it in hosted.session.variables("app")] == [29_999] * 3


def test_a_target_with_an_address_needs_the_right_token(daemon):
    hello = Hello(create=CreateSessionRequest(name="direct"))
    with pytest.raises(Refused) as refusal:
        Stream(hello, Target(daemon.address, "wrong"))
    assert refusal.value.code == grpc.StatusCode.UNAUTHENTICATED

    Stream(hello, Target(daemon.address, daemon.token)).close()
    with Client(Target.from_home(daemon.home)) as client:
        assert [it.name for it in client.sessions()] == ["direct"]


def test_a_target_from_a_state_folder_goes_only_through_its_socket(daemon):
    target, hello = replace(Target.from_home(daemon.home), address="unix:/nowhere"), Hello(create={})
    Stream(hello, target).close()
    daemon.kill()
    with pytest.raises(NoDaemon):
        Stream(hello, target)


def test_a_runtime_talks_to_its_debugger(hosted):
    stream = hosted.stream
    assert stream.receive().HasField("armed")
    stream.sync()
    with hosted.client.attach(stream.session) as debugger:
        while stream.receive(0):
            pass
        debugger.pause()
        while not stream.receive().HasField("pause"):
            pass
        stream.push(hosted.function)
        stream.send(RunRequest(stopped={"stop": {"reason": STOP_REASON_PAUSE}}))
        assert debugger.wait().stop.reason == STOP_REASON_PAUSE
        assert [it.path for it in hosted.session.frames()] == ["app.f"]
    stream.close()
    with pytest.raises(NoDaemon):
        while stream.receive():
            pass


@contextmanager
def interrupted():
    """A thread sends Ctrl-C as soon as the body lets go of the GIL, or else at its end."""
    go, main, interval = threading.Event(), threading.get_ident(), sys.getswitchinterval()
    thread = threading.Thread(target=lambda: go.wait() and signal.pthread_kill(main, signal.SIGINT))
    thread.start()
    sys.setswitchinterval(1000)
    try:
        with pytest.raises(KeyboardInterrupt):
            go.set()
            yield
            thread.join()
    finally:
        sys.setswitchinterval(interval)


def test_ctrl_c_ends_each_wait_for_a_frozen_daemon_and_loses_nothing(hosted, daemon):
    stream, target, flushed = hosted.stream, Target.from_home(daemon.home), 0
    assert stream.receive().HasField("armed")
    stream.sync()
    while stream.receive(0):
        pass
    other = Stream(Hello(create={}), target)
    daemon.freeze()
    with stream.lock:
        for wait in stream.sync, stream.receive, other.close, lambda: Stream(Hello(create={}), target):
            with interrupted():
                wait()
        for count in range(100):
            stream.store(hosted.module, f"text{count}", "x" * 200_000)
            with interrupted():
                stream.flush()
                flushed += 1
    assert flushed < 100

    daemon.process.send_signal(signal.SIGCONT)
    stream.sync()
    assert [it.name for it in hosted.session.variables("app")] == [f"text{count}" for count in range(100)]
