import assert from "node:assert/strict";
import { test } from "node:test";

import { Ref, all } from "stillframe";
import { BreakpointState, Motion, Purpose } from "stillframe/v1";

import { Daemon, PATIENT } from "./support/daemon.js";
import { SQUARES, TINY, debugging, go, topFrame, where } from "./support/debugging.js";

const shown = ({ kind }) => kind.value.text;
const partsOf = async (debug, place) =>
  Object.fromEntries((await all(debug.session.variables(place))).map(({ name, value }) => [name, shown(value)]));

test("it stops at a breakpoint, steps each way, and an assignment reaches the program", PATIENT, async (t) => {
  const { debug, file, program } = await debugging(t, SQUARES, [8]);
  assert.equal(await where(debug), "BREAKPOINT main:8");
  await debug.setBreakpoints(file);
  assert.equal(await go(debug, Motion.STEP_IN), "STEP square:2 < main:8");
  assert.equal(await go(debug, Motion.NEXT), "STEP square:3 < main:8");
  const frame = await topFrame(debug);
  assert.deepEqual(await partsOf(debug, frame), { n: "1", result: "1" });
  assert.equal(shown(await debug.assign("result", "n + 99", frame.id)), "100");
  assert.deepEqual(await debug.complete("1 + re", frame.id), ["result"]);
  assert.equal(await go(debug, Motion.STEP_OUT), "STEP main:9");
  assert.equal(await go(debug, Motion.NEXT), "STEP main:8");
  assert.equal(await go(debug, Motion.NEXT), "STEP main:9");
  assert.equal(await go(debug), "exit 0");
  assert.deepEqual(
    debug.output.map(({ text }) => text),
    ["113\n"],
  );
  assert.deepEqual([await program.ended, program.stdout, program.stderr], [0, "113\n", ""]);
});

test("conditions, hit counts, log messages and function breakpoints are checked locally", PATIENT, async (t) => {
  const breakpoints = [
    { line: 3, trigger: { condition: "n == 2" } },
    { line: 9, trigger: { logMessage: "{i}: {({ total }).total} {nope} {", hitCondition: "% 3" } },
    { line: 11, trigger: { condition: "nope" } },
  ];
  const functions = [{ function: "main.square", trigger: { hitCondition: "3" } }];
  const { debug } = await debugging(t, SQUARES, breakpoints, { functions });
  assert.equal(await where(debug), "BREAKPOINT square:3 < main:8");
  assert.equal(shown(await debug.evaluate("n", (await topFrame(debug)).id)), "2");
  assert.equal(await go(debug), "FUNCTION_BREAKPOINT square:2 < main:8");
  assert.equal(await go(debug), "BREAKPOINT main:11");
  assert.equal(debug.status.stop.description, "The condition `nope` failed: nope is not defined");
  assert.deepEqual(
    debug.output.map(({ text }) => text),
    ["3: 14 <nope is not defined> {\n"],
  );
});

test("a breakpoint that cannot be honoured is refused with the reason", PATIENT, async (t) => {
  const { debug, file } = await debugging(t, SQUARES, [6]);
  await where(debug);
  const [refused] = await debug.setBreakpoints(file, { line: 9, trigger: { hitCondition: "% 0" } });
  assert.equal(refused.state, BreakpointState.FAILED);
  assert.match(refused.message, /`% 0` is not a hit count/);
});

test("values expand a page at a time, can be edited, and run no getter", PATIENT, async (t) => {
  const text = `let big = Array.from({ length: 100000 }, (_, i) => i)
let thing = ({ map: new Map([[1, "a"], ["1", 2n ** 70n]]), get loud() { print("ran") } })
thing.me = thing
print(big[99999] + thing.map.get(1))
`;
  const { debug, program } = await debugging(t, text, [4]);
  await where(debug);
  const frame = await topFrame(debug);
  const refer = async (expression) => new Ref((await debug.evaluate(expression, frame.id)).kind.value.id);
  const [big, thing, map] = [await refer("big"), await refer("thing.me.me"), await refer("thing.map")];
  const origin = ({ id }) => ({ case: "object", value: id });
  const tail = await all(
    debug.session.items("listVariables", { place: { origin: origin(big) }, page: { start: 99998n } }),
  );
  assert.deepEqual(
    tail.map(({ name, value }) => [name, shown(value)]),
    [
      ["[99998]", "99998"],
      ["[99999]", "99999"],
    ],
  );
  assert.equal((await partsOf(debug, thing)).loud, "[Getter]");
  assert.deepEqual(await partsOf(debug, map), { "[1]": "'a'", "['1']": "1180591620717411303424n" });

  await debug.assign({ origin: origin(big), path: [tail[1].step] }, "'x'", frame.id);
  await debug.assign(
    { origin: origin(map), path: [{ into: { case: "index", value: { indices: [0n] } } }] },
    "'y'",
    frame.id,
  );
  await assert.rejects(debug.evaluate("nope", frame.id), { reason: "RUNTIME_ERROR", message: /nope is not defined/ });
  assert.equal(await go(debug), "exit 0");
  await program.ended;
  assert.equal(program.stdout, "xy\n");
});

test("a pause reaches a loop that never yields, and so does terminate", PATIENT, async (t) => {
  const { debug, program } = await debugging(t, "print('in')\nwhile true\n  0\nend\n", []);
  await program.says(/in/);
  await debug.pause();
  assert.match(await where(debug), /^PAUSE main:[23]$/);
  await debug.resume();
  await debug.terminate();
  assert.equal(await where(debug), "exit 143");
  assert.equal(await program.ended, 143);
});

test("a pause shows a program that waits in the event loop", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const program = daemon.script(`
    import { connect } from "stillframe/runtime";
    const debug = connect("idle");
    const source = debug.source("idle.tiny", "wait", [1]);
    debug.enter(source, undefined, {});
    debug.at(source.sites[0]);
    console.log("waiting");
    process.stdin.resume();`);
  await program.says(/waiting/);
  const debug = await daemon.client.attach("idle");
  await debug.pause();
  assert.equal(await where(debug), "PAUSE idle:1");
  program.process.stdin.end();
  assert.equal(await go(debug), "exit 0");
});

test("an endless evaluation is given up, and meets no breakpoint", PATIENT, async (t) => {
  const text = "def spin\n  while true\n    0\n  end\nend\nprint(1)\n";
  const { debug } = await debugging(t, text, [3, 6], { flags: ["--callback-timeout-ms", "1500"] });
  assert.equal(await where(debug), "BREAKPOINT main:6");
  await assert.rejects(debug.evaluate("spin()", 0n, Purpose.REPL), { reason: "RUNTIME_TIMEOUT" });
  assert.equal(await go(debug), "exit 0");
});

test("a coroutine has a stack of its own, and a step follows it across a yield", PATIENT, async (t) => {
  const text = "def worker\n  yield\n  print('late')\nend\nspawn worker\nprint('early')\nwake worker\nprint('done')\n";
  const { debug, file } = await debugging(t, text, [2]);
  assert.equal(await where(debug), "BREAKPOINT worker:2");
  const stacks = async () => (await all(debug.session.stacks())).map(({ id, depth }) => [id, depth]);
  const before = await stacks();
  assert.equal(await go(debug, Motion.NEXT), "STEP worker:3");
  assert.deepEqual(await stacks(), before);
  await debug.setBreakpoints(file, 8);
  assert.equal(await go(debug), "BREAKPOINT main:8");
  assert.deepEqual(await stacks(), [[0n, 1]]);
});

test("an uncaught exception stops with its frames, and the exit status is the program's", PATIENT, async (t) => {
  const { debug } = await debugging(t, "def f\n  null.x\nend\nf()\n", [], { exceptions: { uncaught: true } });
  assert.equal(await where(debug), "EXCEPTION f:2 < main:4");
  const { typeName, trace } = debug.status.stop.exception;
  assert.equal(typeName, "TypeError");
  assert.match(trace, /^ {2}at main\.f \(.*main\.tiny:2\)\n {2}at main \(.*:4\)\n$/);
  assert.equal(await go(debug), "exit 1");
});

test("a frame restarts, a goto skips statements, and one that cannot be made says so", PATIENT, async (t) => {
  const { debug, file, program } = await debugging(t, SQUARES, [3]);
  await where(debug);
  await debug.setBreakpoints(file);
  const [, main] = await all(debug.session.frames());
  assert.equal(await go(debug, Motion.RESTART_FRAME, { frame: main.id }), "RESTART main:5");
  assert.equal(await go(debug, Motion.GOTO, { statement: { line: 9 } }), "GOTO main:5");
  assert.equal(debug.status.stop.description, "This frame cannot go to line 9 from here.");
  await go(debug, Motion.NEXT);
  assert.equal(await go(debug, Motion.GOTO, { statement: { line: 11 } }), "GOTO main:11");
  assert.equal(await go(debug), "exit 0");
  await program.ended;
  assert.equal(program.stdout, "0\n");
});

for (const signal of ["SIGKILL", "SIGTERM"]) {
  test(`a stop outlasts a daemon that ${signal} ends, and the next step works`, PATIENT, async (t) => {
    const { daemon, debug, program } = await debugging(t, SQUARES, [{ line: 3, trigger: { condition: "n > 1" } }], {
      flags: ["--grace-ms", "60000"],
    });
    assert.equal(await where(debug), "BREAKPOINT square:3 < main:8");
    await daemon.restart(signal);
    while ((await debug.event()).case !== "attached");
    assert.equal(await where(debug), "BREAKPOINT square:3 < main:8");
    assert.equal(shown(await debug.evaluate("n", (await topFrame(debug)).id)), "2");
    assert.equal(await go(debug, Motion.STEP_OUT), "STEP main:9");
    assert.equal(await go(debug), "BREAKPOINT square:3 < main:8");
    assert.equal(await go(debug), "exit 0");
    assert.deepEqual([await program.ended, program.stdout, program.stderr], [0, "14\n", ""]);
  });
}

test("a daemon that stays away costs one warning, and the program runs on", PATIENT, async (t) => {
  const { daemon, debug, program } = await debugging(t, SQUARES, [3], { flags: ["--grace-ms", "100"] });
  await where(debug);
  await daemon.server.kill();
  assert.deepEqual([await program.ended, program.stdout], [0, "14\n"]);
  assert.match(program.stderr, /^stillframe: lost the daemon at \S+ The program runs on without a debugger\.\n$/);
});

test("with no daemon it warns once, and does not wait", PATIENT, async (t) => {
  const daemon = new Daemon();
  t.after(() => daemon.close());
  const env = { STILLFRAME_ADDR: `unix:${daemon.home}/nothing`, STILLFRAME_WAIT: "1" };
  const program = daemon.node([TINY, daemon.write("main.tiny", SQUARES)], env);
  assert.deepEqual([await program.ended, program.stdout], [0, "14\n"]);
  assert.match(program.stderr, /^stillframe: no daemon answers at unix:.* The program runs on without a debugger\.\n$/);
});

test("after a rejected batch it starts afresh, and its breakpoints still stop", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  // The program spoils the id of its module, so the frames of its first stop are refused.
  const program = daemon.script(`
    import { connect } from "stillframe/runtime";
    const debug = connect("fresh", { wait: true });
    const source = debug.source("fresh.tiny", "a\\nb", [1, 2]);
    debug.frame(source, undefined, { x: 1 }, () => {
      source.topLevel.id += 1000n;
      debug.raised(new Error("now"), false);
      debug.at(source.sites[1]);
    });`);
  const debug = await daemon.client.attach("fresh", { wait: true });
  await debug.setBreakpoints("fresh.tiny", 2);
  await debug.configure({ uncaught: true });
  do await debug.event();
  while (debug.status.stopNumber < 2n);
  assert.equal(await where(debug), "EXCEPTION fresh:1");
  assert.equal((await debug.session.describe()).gaps.length, 1);
  assert.equal(await go(debug), "BREAKPOINT fresh:2");
  assert.equal(await go(debug), "exit 0");
  assert.deepEqual([await program.ended, program.stderr], [0, ""]);
});
