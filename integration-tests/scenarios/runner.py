"""Takes the scenarios' commands through the Python client. `driver.js` describes the exchange."""

import json
import sys

from google.protobuf.message import Message

from stillframe import Client, NoDaemon, Refused, from_value, runtime, to_value
from stillframe.v1.access_pb2 import THROUGH_MODULE
from stillframe.v1.batch_pb2 import Operation
from stillframe.v1.definition_pb2 import Definition
from stillframe.v1.value_pb2 import Value


def native(data):
    return from_value(Value.FromString(bytes(data)))


def request_in(data):
    operation = Operation.FromString(bytes(data))
    return getattr(operation, operation.WhichOneof("kind"))


def compile_stub(ticket):
    if ticket.stub.data == b"bad":
        raise ValueError("no good")
    return ticket.stub.data.upper()


def run(path, text):
    debug = runtime.connect("program", evaluate=lambda name, variables: variables[name])
    source = debug.source(path, text, [2, 3, 5], [runtime.Procedure("double", 1, 3)])
    doubles, prints, calls = source.sites
    outer = {}
    with debug.frame(source, None, outer):
        for i in (1, 2, 3):
            outer["i"] = i
            debug.at(calls)
            inner = {"n": i}
            with debug.frame(source, "double", inner):
                debug.at(doubles)
                inner["n"] *= 2
                debug.at(prints)
                debug.output(f"{inner['n']}\n")
    debug.close(7)


class Runner:
    def __init__(self):
        self.client = Client()
        self.session = self.watcher = self.debug = None

    def take(self, command):
        client, session, debug = self.client, self.session, self.debug
        match command:
            case ["create", name, preset]:
                self.session = client.create_session(name, preset)
            case ["use", name]:
                self.session = client.session(name)
            case ["sessions"]:
                return client.sessions()
            case ["describe"]:
                return session.describe()
            case ["delete"]:
                client.close_session(session.key)
            case ["fork", name]:
                session.fork(name)
            case ["copy", name]:
                client.import_session(session.export(), name)

            case ["define", definition]:
                session.define(Definition.FromString(bytes(definition)))
            case ["replace", definition]:
                return session.replace_module(Definition.FromString(bytes(definition)))
            case ["members", parent]:
                return session.members(parent)
            case ["resolve", name, scope]:
                return session.resolve(name, scope)
            case ["get", place]:
                return to_value(session.get(place))
            case ["set", place, value]:
                return session.set(place, native(value))
            case ["variables", place]:
                return session.variables(place)
            case ["apply", *operations]:
                return session.apply(*map(request_in, operations))

            case ["push", procedure, *values]:
                session.push(procedure, *map(native, values))
            case ["advance", line]:
                session.advance(line)
            case ["frames"]:
                return session.frames()
            case ["restart"]:
                session.restart_frame()
            case ["pop"]:
                return to_value(session.pop())
            case ["new", place, kind]:
                return session.set(place, session.create(kind))

            case ["recall", revision, place]:
                return to_value(session.at(revision).get(place))
            case ["writes", place]:
                return session.writes(place)

            case ["content", symbol]:
                return session.content(symbol)
            case ["install", symbol, text]:
                return session.set_content(symbol, text.encode())
            case ["force", symbol]:
                return session.force(symbol)
            case ["compiler"]:
                session.compiler(compile_stub)
            case ["watch", symbol]:
                self.watcher = session.watch([symbol])
            case ["news"]:
                return next(self.watcher)
            case ["plan", module, name]:
                return session.plan_access(THROUGH_MODULE, name, module)
            case ["users", symbol]:
                return session.users(symbol)
            case ["filize", symbol, module]:
                return session.rescope(filize={symbol: module})

            case ["attach", name]:
                self.debug = client.attach(name, wait=True)
                self.session = self.debug.session
            case ["breakAt", file, line]:
                return debug.set_breakpoints(file, line)
            case ["configure"]:
                debug.configure()
            case ["wait"]:
                return debug.wait()
            case ["resume", motion]:
                debug.resume(motion)
            case ["evaluate", expression]:
                return debug.evaluate(expression, next(session.frames()).id)
            case ["detach"]:
                debug.detach()
            case ["run", path, text]:
                run(path, text)
            case _:
                raise ValueError(f"no such command: {command}")
        return []


runner = Runner()
for line in sys.stdin:
    try:
        gives = runner.take(json.loads(line))
        answer = {"gives": [list(it.SerializeToString()) for it in ([gives] if isinstance(gives, Message) else gives)]}
    except Refused as refusal:
        answer = {"reason": refusal.reason, "operation": refusal.operation, "message": str(refusal)}
    except NoDaemon as absence:
        answer = {"reason": None, "message": str(absence)}
    print(json.dumps(answer), flush=True)
