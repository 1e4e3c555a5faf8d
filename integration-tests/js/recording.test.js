import assert from "node:assert/strict";
import { test } from "node:test";

import { Ref, all, fromValue, inFrame } from "stillframe";
import { Marker, Motion, ObjectKind } from "stillframe/v1";

import { Daemon, PATIENT } from "./support/daemon.js";
import { SQUARES, TINY, debugging, go, topFrame, where } from "./support/debugging.js";

const RECORD = { env: { STILLFRAME_RECORD: "1" } };

/** Each statement that a session has recorded, oldest first: its top frame, and a handle on that moment. */
async function statementsOf(session) {
  const statements = [];
  for (let then = session; ;) {
    const { position, stop } = await then.seek(Motion.STEP_IN, { backwards: true });
    then = session.at(position);
    const [frame] = await all(then.frames(stop.stack));
    const { revision, step } = statements[0]?.position ?? {};
    if (!frame || (revision === position.revision && step === position.step)) return statements;
    statements.unshift({ frame, then, position });
  }
}

/** Builds what the session holds at a place again, as the program had it. */
async function rebuild(session, place, kind = ObjectKind.INSTANCE) {
  const entries = [];
  for await (const { name, step, value } of session.variables(place)) {
    const part = fromValue(value);
    const key = step.into.case === "key" ? fromValue(step.into.value) : name;
    entries.push([key, part instanceof Ref ? await rebuild(session, part, value.kind.value.kind) : part]);
  }
  if (kind === ObjectKind.LIST) return entries.map(([, value]) => value);
  return kind === ObjectKind.MAP ? entries : Object.fromEntries(entries);
}

test("the record has every statement, with the variables and objects of its time", PATIENT, async (t) => {
  const changes = [
    "let list = [1, 'two', 3n]",
    "let thing = ({ list, map: new Map([[1, 'a'], ['1', null]]), gone: 2n ** 70n })",
    "list.push([true, undefined])",
    "list.shift(), list[2][0] = NaN",
    "thing.map.delete(1), thing.map.set(1, -0), delete thing.gone",
    "list.length = 1, thing.map.set('1', list)",
    "thing.map.clear(), thing.list = ({ fresh: 1.5 })",
    "let list = 0",
  ];
  const daemon = await Daemon.for(t);
  const program = daemon.node([TINY, daemon.write("main.tiny", [...changes, "0"].join("\n"))], RECORD.env);
  assert.deepEqual([await program.ended, program.stderr], [0, ""]);

  const live = {};
  const plain = (value) => {
    if (Object(value) !== value) return value;
    if (value instanceof Map || Array.isArray(value)) return [...value].map(plain);
    return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, plain(part)]));
  };
  const statements = await statementsOf(daemon.client.session("tiny"));
  assert.equal(statements.length, changes.length + 1);
  for (const [index, { frame, then }] of statements.entries()) {
    assert.equal(frame.location.line, index + 1);
    assert.deepEqual(await rebuild(then, frame), plain(live));
    new Function("live", `with (live) ${changes[index]?.replace(/^let /, "live.")}`)(live);
  }
  assert.equal((await daemon.client.session("tiny").describe()).objects, 3n);
});

test("the record keeps results, output and the exception that the program ends with", PATIENT, async (t) => {
  const text =
    "def pair n\n let result = [n, { n }]\nend\nprint(pair(1)[0])\nprint('é'.repeat(70000) + '\\ud800')\nnull.x";
  const daemon = await Daemon.for(t);
  assert.equal(await daemon.node([TINY, daemon.write("main.tiny", text)], RECORD.env).ended, 1);

  const [call] = (await daemon.ask("calls", "pair")).calls;
  assert.deepEqual([call.arguments[0].value, call.result], ["1", "Array [1, Object {n: 1}]"]);
  const [first, ...rest] = (await daemon.ask("output")).output;
  assert.deepEqual([first.text, first.procedure, first.line], ["1\n", "main", 4]);
  assert.equal(rest.map((piece) => piece.text).join(""), `${"é".repeat(70000)}\ufffd\n`);
  const [{ program, state, cause }] = await daemon.ask("sessions");
  assert.deepEqual([program, state, cause.split(":")[0]], ["tiny", "crashed", "TypeError"]);
  assert.equal((await daemon.ask("failure")).frames[0].line, 6);
});

test("what a debugger's evaluation prints is no part of the record", PATIENT, async (t) => {
  const { daemon, debug, program } = await debugging(t, "print(1)\nprint(3)", [2], RECORD);
  await where(debug);
  await debug.evaluate("print(2)", (await topFrame(debug)).id);
  assert.deepEqual([await go(debug), await program.ended, program.stdout], ["exit 0", 0, "1\n2\n3\n"]);
  const { output } = await daemon.ask("output");
  assert.equal(output.map((piece) => piece.text).join(""), "1\n3\n");
});

test("a data breakpoint stops after the write, and history names each writer's line", PATIENT, async (t) => {
  const { debug, file } = await debugging(t, SQUARES, [7], RECORD);
  await where(debug);
  await debug.setBreakpoints(file);
  const total = inFrame((await topFrame(debug)).id, "total");
  await debug.setDataBreakpoints(total);
  assert.equal(await go(debug), "DATA_BREAKPOINT main:9");
  assert.equal(await go(debug), "DATA_BREAKPOINT main:9");
  const writes = await all(debug.session.writes(total));
  assert.deepEqual(
    writes.map(({ value, location }) => `${fromValue(value)} at ${location.line}`),
    ["5 at 8", "1 at 8", "0 at 5"],
  );
});

test("a recorded program evaluates and assigns, and the session follows", PATIENT, async (t) => {
  const text = "let m = new Map([[{}, 1], ['k', 2]])\nprint([...m.values()].join())\n";
  const { debug, program } = await debugging(t, text, [2], RECORD);
  await where(debug);
  const frame = await topFrame(debug);
  const made = fromValue(await debug.evaluate("({ sizes: [m.size] })", frame.id));
  assert.deepEqual(await rebuild(debug.session, made), { sizes: [2] });
  const map = await debug.session.get(inFrame(frame.id, "m"));
  for (const { step } of await all(debug.session.variables(map))) {
    await debug.assign({ origin: { case: "object", value: map.id }, path: [step] }, "7", frame.id);
  }
  assert.equal(await debug.session.get(inFrame(frame.id, 'm["k"]')), 7);
  assert.equal(await go(debug), "exit 0");
  assert.deepEqual([await program.ended, program.stdout], [0, "7,7\n"]);
});

test("what is past the bound is not captured, and a stop shows it", PATIENT, async (t) => {
  const text = "let big = [1]\nbig.length = 5000\nbig[0] = 2\n0\n";
  const { debug } = await debugging(t, text, [4], RECORD);
  await where(debug);
  const place = (expression) => inFrame(statements[0].frame.id, expression);
  const statements = await statementsOf(debug.session);
  assert.equal(await statements[1].then.get(place("big[0]")), 1);
  assert.equal((await statements[2].then.get(place("big"))).kind.value, Marker.NOT_CAPTURED);
  assert.equal(await debug.session.get(place("big[0]")), 2);
});

test("a coroutine's stack comes and goes in the record", PATIENT, async (t) => {
  const text = "def worker\n  let x = 1\n  yield\n  0\nend\nspawn worker\n0\nwake worker\n0\n";
  const { debug } = await debugging(t, text, [7, 9], RECORD);
  assert.equal(await where(debug), "BREAKPOINT main:7");
  const [, worker] = await all(debug.session.stacks());
  assert.deepEqual(await rebuild(debug.session, (await all(debug.session.frames(worker.id)))[0]), { x: 1 });
  assert.equal(await go(debug), "BREAKPOINT main:9");
  assert.equal((await all(debug.session.stacks())).length, 1);
});

test("an uncaught exception leaves its frames in the session", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const program = daemon.node([TINY, daemon.write("main.tiny", "def f n\n  null.x\nend\nf(4)\n")], RECORD.env);
  assert.equal(await program.ended, 1);
  const session = daemon.client.session("tiny");
  const frames = await all(session.frames());
  assert.deepEqual(
    frames.map(({ path, location }) => `${path}:${location.line}`),
    ["main.f:2", "main:4"],
  );
  assert.deepEqual(await rebuild(session, frames[0]), { n: 4 });
});

test("a record outlasts a restart of the daemon with no gap", PATIENT, async (t) => {
  const text = "let i = 0\nprint('began')\nwhile i < 20000\n  let i = i + 1\nend\n0\n";
  const { daemon, debug, program } = await debugging(t, text, [3], { ...RECORD, flags: ["--grace-ms", "60000"] });
  await where(debug);
  await debug.detach();
  await daemon.restart();
  assert.deepEqual([await program.ended, program.stderr], [0, ""]);
  const session = daemon.client.session("tiny");
  const writes = await all(session.writes("main.i"));
  assert.deepEqual(
    writes.map(({ value }) => fromValue(value)).reverse(),
    Array.from({ length: 20001 }, (_, i) => i),
  );
  assert.deepEqual((await session.describe()).gaps, []);
});

test("a program that blocks is recorded up to there, and the record goes on after it", PATIENT, async (t) => {
  const pause = (ms) => `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms})`;
  const round = ["let i = i + 1", "let last = ['round ' + i, BigInt(i), new (class Late {})()]", pause("i % 4 * 25")];
  const text = ["let i = 0", "while i < 20", ...round, "end", "print('done')", "let i = 21", pause(Infinity)].join(
    "\n",
  );
  const daemon = await Daemon.for(t);
  const program = daemon.node([TINY, daemon.write("main.tiny", text)], RECORD.env);
  await program.says(/done/);
  const session = daemon.client.session("tiny");
  // No event tells of a step, so this asks until it has come.
  while ((await all(session.frames()))[0]?.location.line !== 9);
  await program.kill();

  const valuesOf = async (place) => (await all(session.writes(place))).map(({ value }) => fromValue(value)).reverse();
  assert.deepEqual(await valuesOf("main.i"), [...Array(22).keys()]);
  assert.deepEqual(await rebuild(session, "main.last", ObjectKind.LIST), ["round 20", 20n, {}]);
  assert.deepEqual([(await session.describe()).gaps, program.stderr], [[], ""]);
});

test("a program whose recording loses its start is told once", PATIENT, async (t) => {
  const daemon = await Daemon.for(t, "--max-history-bytes", "20000");
  const program = daemon.script(`
    import { connect } from "stillframe/runtime";
    const debug = connect("main", { record: true });
    const [source, variables] = [debug.source("/main.toy", "spin", [1]), { n: 1 }];
    debug.frame(source, undefined, variables, () => {
      for (let turn = 0; turn < 30000; turn++) {
        debug.at(source.sites[0]);
        variables.n = (variables.n * 7919) % 1000003;
      }
    });
  `);
  assert.equal(await program.ended, 0);
  assert.match(program.stderr, /^stillframe: this recording is losing its start[^\n]*\n$/);
});
