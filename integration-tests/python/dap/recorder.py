"""A recording runtime that a test plays by hand, on the bare stream."""

import itertools
import queue
import threading

from dap.workbench import SESSION
from stillframe.v1 import runtime_pb2 as pb
from stillframe.v1.control_pb2 import STOP_REASON_PAUSE
from stillframe.v1.value_pb2 import OBJECT_KIND_INSTANCE

LINES = 40


class Rejected(Exception):
    """The daemon refused a batch, and this holds its message."""


class Id(int):
    """It travels as its distance from the first id."""


class Packed(tuple):
    """A packing, its operand, and the text that follows if there is one."""


def ref(object):
    return Packed((pb.PACKING_OBJECT, object, None))


def text(string):
    return Packed((pb.PACKING_TEXT, 0, string))


def number(integer):
    return Packed((pb.PACKING_INTEGER, integer, None))


def kept(keeper):
    return Packed((pb.PACKING_KEPT, keeper, None))


def extended(keeper, piece):
    return Packed((pb.PACKING_EXTENDED, keeper, piece))


class Recorder:
    """Its module `app` has the functions `main` and `work`, and the classes `Idle` and `Running`.

    A method named after an opcode adds that to the next batch. A string among its words is a name.
    """

    MAIN = NONE = Id(0)

    def __init__(self, bench, **runtime):
        self.script = bench.write("pass\n" * LINES)
        self.callbacks, self.answer = [], lambda callback: {"error": "no answer was prepared"}
        self._requests, self._responses = queue.Queue(), queue.Queue()
        self._batch, self._names, self._sequence = pb.StreamBatch(), {}, itertools.count(1)
        create = {"name": SESSION, "profile": {"preset": "PRESET_DYNAMIC"}}
        runtime = {"language": "python", "receiver_name": "self", "records": True} | runtime
        self._say(hello={"create": create, "mirror": True, "runtime": runtime})
        stream = bench.call("Debug", "Run", iter(self._requests.get, None))
        self._first = next(stream).welcome.first_id
        self._ids = map(Id, itertools.count(self._first))
        self._listener = threading.Thread(target=self._listen, args=[stream])
        self._listener.start()
        bench.callback(self.end)
        self._name_symbols()
        self.define(self.script.text)

    def __getattr__(self, name):
        opcode = pb.Opcode.Value(f"OPCODE_{name.upper()}")
        return lambda *words: self._add(opcode, *words)

    def call(self, procedure, line, stack=MAIN):
        self.push(frame := next(self._ids), procedure, stack)
        self.run(frame, line)
        return frame

    def run(self, frame, *lines):
        for line in lines:
            self.advance(frame, line, 0)

    def new(self, kind=OBJECT_KIND_INSTANCE, of=NONE):
        self.create(object := next(self._ids), kind, of)
        return object

    def make(self, operation, **fields):
        """Adds an operation in full that makes something, and gives its id."""
        self._batch.operations.add(**{operation: {"id": (id := next(self._ids))} | fields})
        self.operation()
        return id

    def flush(self, **fields):
        """Sends the batch, and waits for it to be applied. Returns the data breakpoints that it hit."""
        batch, self._batch = self._batch, pb.StreamBatch()
        batch.MergeFrom(pb.StreamBatch(sequence=next(self._sequence), acknowledge=True, **fields))
        self._say(batch=batch)
        written = []
        while not (response := self._responses.get(timeout=60)).HasField("applied"):
            if response.HasField("rejected"):
                raise Rejected(response.rejected.message)
            written += response.written.breakpoints
        return written

    def stop(self, contexts=(), **stop):
        self._say(stopped={"stop": {"reason": STOP_REASON_PAUSE} | stop, "contexts": contexts})

    def end(self):
        self._requests.put(None)
        self._listener.join()

    def remove(self):
        """Removes its module, so that the next to be defined is another."""
        self._batch.operations.add(undefine={"symbol": {"id": self.module}})
        self.operation()
        self._name_symbols()

    def define(self, text, lines=LINES):
        members = [
            {"id": self.main, "name": "main", "kind": "SYMBOL_KIND_FUNCTION"},
            {"id": self.work, "name": "work", "kind": "SYMBOL_KIND_FUNCTION"},
            {"id": self.idle, "name": "Idle", "kind": "SYMBOL_KIND_CLASS"},
            {"id": self.running, "name": "Running", "kind": "SYMBOL_KIND_CLASS"},
        ]
        statements = [{"line": line} for line in range(1, lines + 1)]
        header = {"source": {"path": str(self.script), "text": text, "statements": statements}}
        module = {"id": self.module, "name": "app", "kind": "SYMBOL_KIND_MODULE", "members": members, "module": header}
        self._batch.operations.add(replace_module={"definition": module})
        self.operation()
        self.flush()

    def _name_symbols(self):
        self.module, self.main, self.work, self.idle, self.running = itertools.islice(self._ids, 5)

    def _add(self, *words):
        for word in words:
            if isinstance(word, Packed):
                self._add(*word[:2])
                self._batch.texts.extend(it for it in word[2:] if it is not None)
            elif isinstance(word, str):
                self._batch.names.extend([word] * (word not in self._names))
                self._batch.words.append(self._names.setdefault(word, len(self._names)))
            else:
                self._batch.words.append(word - self._first if isinstance(word, Id) else word)

    def _say(self, **request):
        self._requests.put(pb.RunRequest(**request))

    def _listen(self, stream):
        for response in stream:
            if response.HasField("armed"):
                self._say(armed={"version": response.armed.version})
            elif response.HasField("callback"):
                self.callbacks.append(response.callback)
                self._say(reply={"id": response.callback.id} | self.answer(response.callback))
            else:
                self._responses.put(response)


def stopped(bench, recorder, **stop):
    """An editor that sees the recorder stop, with all that it has recorded."""
    recorder.flush()
    editor = bench.attach()
    editor.request("configurationDone")
    recorder.stop(**stop)
    editor.wait_stop()
    return editor
