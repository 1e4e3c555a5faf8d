"""A hosted runtime, whose only copy of its state is in the daemon."""

import signal

import grpc
import pytest

from stillframe import Client, NoDaemon, Refused, Target, from_value, operation
from stillframe.runtime import Stream
from stillframe.v1.definition_pb2 import SYMBOL_KIND_CLASS, SYMBOL_KIND_FUNCTION, SYMBOL_KIND_MODULE, Definition
from stillframe.v1.place_pb2 import Place
from stillframe.v1.runtime_pb2 import Hello, RunRequest, StreamBatch
from stillframe.v1.services_pb2_grpc import DebugServiceStub
from stillframe.v1.session_pb2 import PRESET_DYNAMIC, CreateSessionRequest, Profile
from stillframe.v1.symbol_pb2 import DefineRequest
from stillframe.v1.value_pb2 import MARKER_WITHHELD, OBJECT_KIND_INSTANCE
from stillframe.v1.variable_pb2 import SetValueRequest


class Hosted:
    def __init__(self, target, client, mirror=False):
        create = CreateSessionRequest(profile=Profile(preset=PRESET_DYNAMIC))
        self.stream = Stream(Hello(create=create, mirror=mirror), target).start()
        self.session = client.session(self.stream.session)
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
    for count in range(50):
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
