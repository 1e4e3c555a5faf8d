// Takes the scenarios' commands through the JavaScript client. `driver.js` describes the exchange.

import { createInterface } from "node:readline";

import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { Client, NoDaemon, Refused, all, fromValue, toValue } from "stillframe";
import { connect } from "stillframe/runtime";
import * as pb from "stillframe/v1";

const read = (schema, bytes) => fromBinary(schema, Uint8Array.from(bytes));
const write = (message) => [...toBinary(pb[`${message.$typeName.split(".").at(-1)}Schema`], message)];
const native = (bytes) => fromValue(read(pb.ValueSchema, bytes));

const client = new Client();
let session, watcher, debug;

function compile({ stub }) {
  const text = Buffer.from(stub.data).toString();
  if (text === "bad") throw new Error("no good");
  return Buffer.from(text.toUpperCase());
}

function run(path, text) {
  const debug = connect("program", { evaluate: (name, variables) => variables[name] });
  const source = debug.source(path, text, [2, 3, 5], [{ name: "double", firstLine: 1, lastLine: 3 }]);
  const [doubles, prints, calls] = source.sites;
  const globals = {};
  debug.frame(source, undefined, globals, () => {
    for (const i of [1, 2, 3]) {
      globals.i = i;
      debug.at(calls);
      const locals = { n: i };
      debug.frame(source, "double", locals, () => {
        debug.at(doubles);
        locals.n *= 2;
        debug.at(prints);
        debug.output(`${locals.n}\n`);
      });
    }
  });
  debug.close(7);
}

const commands = {
  create: async (name, preset) => void (session = await client.createSession(name, preset)),
  use: (name) => void (session = client.session(name)),
  sessions: () => all(client.sessions()),
  describe: () => session.describe(),
  delete: () => client.closeSession(session.key),
  fork: async (name) => void (await session.fork(name)),
  copy: async (name) => void (await client.importSession(session.export(), name)),

  define: async (definition) => void (await session.define(read(pb.DefinitionSchema, definition))),
  replace: (definition) => session.replaceModule(read(pb.DefinitionSchema, definition)),
  members: (parent) => all(session.members(parent)),
  resolve: (name, scope) => session.resolve(name, scope),
  get: async (place) => toValue(await session.get(place)),
  set: (place, value) => session.set(place, native(value)),
  variables: (place) => all(session.variables(place)),
  apply: (...operations) => session.apply(operations.map((operation) => read(pb.OperationSchema, operation))),

  push: async (procedure, ...values) => void (await session.push(procedure, values.map(native))),
  advance: (line) => session.advance(line),
  frames: () => all(session.frames()),
  restart: () => session.restartFrame(),
  pop: async () => toValue(await session.pop()),
  new: async (place, type) => session.set(place, await session.create(type)),

  recall: async (revision, place) => toValue(await session.at(BigInt(revision)).get(place)),
  writes: (place) => all(session.writes(place)),

  content: (symbol) => session.content(symbol),
  install: (symbol, text) => session.setContent(symbol, Buffer.from(text)),
  force: (symbol) => session.force(symbol),
  compiler: async () => void (await session.compiler(compile)),
  watch: async (symbol) => void (watcher = await session.watch([symbol])),
  news: () => watcher.next(),
  plan: (module, name) => session.planAccess(pb.Through.MODULE, name, module),
  users: (symbol) => all(session.users(symbol)),
  filize: (symbol, module) => session.rescope({ filize: [[symbol, module]] }),

  attach: async (name) => void ({ session } = debug = await client.attach(name, { wait: true })),
  breakAt: (file, line) => debug.setBreakpoints(file, line),
  configure: () => debug.configure(),
  wait: () => debug.wait(),
  resume: (motion) => debug.resume(motion),
  evaluate: async (expression) => debug.evaluate(expression, (await all(session.frames()))[0].id),
  detach: () => debug.detach(),
  run,
};

for await (const line of createInterface(process.stdin)) {
  const [command, ...args] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ gives: [(await commands[command](...args)) ?? []].flat().map(write) }));
  } catch (error) {
    if (!(error instanceof Refused || error instanceof NoDaemon)) throw error;
    console.log(JSON.stringify({ reason: error.reason ?? null, operation: error.operation, message: error.message }));
  }
}
process.exit();
