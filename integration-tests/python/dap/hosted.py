"""Frames and values that a test puts in a session itself, in place of a runtime."""

from dap.workbench import SESSION
from stillframe.v1 import frame_pb2, object_pb2, variable_pb2


def push(bench, procedure, line, **call):
    request = frame_pb2.PushFrameRequest(session=SESSION, call={"procedure": {"path": procedure}} | call)
    frame = bench.call("Frame", "PushFrame", request).frame
    advance(bench, line)
    return frame


def advance(bench, line):
    request = frame_pb2.AdvanceFrameRequest(session=SESSION, location={"line": line, "column": 5})
    bench.call("Frame", "AdvanceFrame", request)


def pop(bench):
    bench.call("Frame", "PopFrame", frame_pb2.PopFrameRequest(session=SESSION))


def create(bench, **what):
    id = bench.call("Heap", "CreateObject", object_pb2.CreateObjectRequest(session=SESSION, **what)).object
    return {"value": {"object": {"id": id}}}


def store(bench, place, to):
    bench.call("Symbol", "SetValue", variable_pb2.SetValueRequest(session=SESSION, place=place, to=to))


def load(bench, module):
    script = bench.write(module, "Sheet.bas")
    bench.cli("load", bench.folder, "--session", SESSION)
    return script


def browse(bench, module=None, **traits):
    if module:
        load(bench, module)
    editor = bench.attach(**traits)
    editor.start()
    return editor
