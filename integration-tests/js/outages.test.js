// A daemon that is frozen or long away. Sleeping here is the outage itself.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { all, inFrame, operation } from "stillframe";
import { Stream } from "stillframe/runtime";
import { BreakpointState, Phase } from "stillframe/v1";

import { Daemon } from "./support/daemon.js";
import { SQUARES, TINY, debugging, go, topFrame, where } from "./support/debugging.js";

// Less than the two minutes after which a connection or a daemon is given up.
const SOON = { timeout: 90_000 };
const READ = `process.getBuiltinModule("fs").readSync(0, Buffer.alloc(1))`;
const busy = (rounds, size) => `print("began")
${READ}
let i = 0
while i < ${rounds}
  let text = String(i).repeat(${size})
  let i = i + 1
  print(text)
end
print("done")
${READ}
let last = 7
print(last)
`;

test("a call fails while it is frozen, and may take longer while it is not", SOON, async (t) => {
  const { client, server } = await Daemon.for(t);
  const session = await client.createSession("kept");
  server.freeze();
  const calls = [session.describe(), client.attach("kept")];
  await Promise.all(calls.map((call) => assert.rejects(call, { name: "NoDaemon" })));
  server.process.kill("SIGCONT");

  const [debug] = await Promise.all([
    client.attach("late", { wait: true }),
    sleep(6000).then(() => client.createSession("late")),
  ]);
  await debug.detach();
});

for (const STILLFRAME_RECORD of ["0", "1"]) {
  test(`a program runs to its end and is told once, with STILLFRAME_RECORD=${STILLFRAME_RECORD}`, SOON, async (t) => {
    const { daemon, program } = await debugging(t, busy(20_000, 1), [], { env: { STILLFRAME_RECORD } });
    await program.says(/began/);
    daemon.server.freeze();
    program.process.stdin.end("\n\n");
    assert.equal(await program.ended, 0, program.stderr);
    assert.match(program.stdout.slice(-20), /done\n7\n$/);
    assert.match(program.stderr, /^stillframe: [^\n]*frozen[^\n]*\n$/);
  });
}

for (const STILLFRAME_RECORD of ["0", "1"]) {
  test(`a stop runs on, and the next holds after a thaw, STILLFRAME_RECORD=${STILLFRAME_RECORD}`, SOON, async (t) => {
    const { daemon, debug, file, program } = await debugging(t, busy(1, 1), [1], { env: { STILLFRAME_RECORD } });
    assert.equal(await where(debug), "BREAKPOINT main:1");
    daemon.server.freeze();
    await program.says(/began/);
    daemon.server.process.kill("SIGCONT");
    while (debug.status.phase !== Phase.RUNNING) await debug.event();
    // A blocked program cannot acknowledge a breakpoint, so this one may be pending.
    await debug.setBreakpoints(file, 12);
    program.process.stdin.end("\n\n");
    assert.deepEqual([await where(debug), await go(debug)], ["BREAKPOINT main:12", "exit 0"]);
    await program.ended;
    assert.match(program.stderr, /^stillframe: [^\n]*frozen[^\n]*\n$/);
  });
}

test("a program that waits for its first debugger runs on", SOON, async (t) => {
  const daemon = await Daemon.for(t);
  const program = daemon.node([TINY, daemon.write("main.tiny", SQUARES)], { STILLFRAME_WAIT: "1" });
  await daemon.client.attach("tiny", { wait: true });
  daemon.server.freeze();
  assert.deepEqual([await program.ended, program.stdout], [0, "14\n"]);
});

test("a stop outlasts six seconds without a daemon", SOON, async (t) => {
  const { daemon, debug, program } = await debugging(t, SQUARES, [11]);
  await where(debug);
  await daemon.server.kill();
  await sleep(6000);
  await daemon.start();
  while ((await debug.event()).case !== "attached");
  assert.equal(await where(debug), "BREAKPOINT main:11");
  const variables = await all(debug.session.variables(inFrame((await topFrame(debug)).id)));
  assert.equal(variables.find(({ name }) => name === "total").value.kind.value.text, "14");
  assert.equal(await go(debug), "exit 0");
  assert.deepEqual([await program.ended, program.stderr], [0, ""]);
});

test("a stop runs on in a long outage, and the recording and breakpoints return", SOON, async (t) => {
  const text = busy(5000, 1).replace(
    `${READ}\nlet last`,
    `while !process.getBuiltinModule("fs").existsSync(process.env.STILLFRAME_HOME + "/go")\n  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20)\nend\nlet last`,
  );
  const options = { flags: ["--grace-ms", "200"], env: { STILLFRAME_RECORD: "1" } };
  const { daemon, debug, file, program } = await debugging(t, text, [2], options);
  assert.equal(await where(debug), "BREAKPOINT main:2");
  await daemon.server.kill();
  program.process.stdin.write("\n");
  await program.says(/done/);

  await daemon.start();
  while ((await debug.event()).case !== "attached");
  while ((await debug.setBreakpoints(file, 14))[0].state !== BreakpointState.VERIFIED) await debug.event();
  daemon.write("go", "");
  assert.equal(await where(debug), "BREAKPOINT main:14");
  assert.equal(await debug.session.get(inFrame((await topFrame(debug)).id, "i")), 5000);
  assert.equal(await go(debug), "exit 0");
  await program.ended;
  assert.match(program.stderr, /^stillframe: lost the daemon[^\n]*\n$/);
});

test("a program that ends as a long outage does keeps its recording", SOON, async (t) => {
  const { daemon, debug, program } = await debugging(t, SQUARES, [5], { env: { STILLFRAME_RECORD: "1" } });
  await where(debug);
  await daemon.server.kill();
  await program.says(/14/);
  await daemon.start();
  assert.deepEqual([await program.ended, await debug.session.get("main.total")], [0, 14]);
});

test("a mirror drops what piles up for a frozen daemon, and then hears of the gap", SOON, async (t) => {
  const daemon = await Daemon.for(t);
  const session = await daemon.client.createSession();
  const stream = new Stream({ target: { case: "session", value: session.key }, mirror: true }, daemon.target);
  const store = (expression, text) => {
    const to = { from: { case: "value", value: { kind: { case: "text", value: text } } } };
    stream.batch.add(operation("setValue", { place: { expression }, to }));
    stream.flush();
  };
  daemon.server.freeze();
  for (let count = 0; count < 200; count++) store("text", "x".repeat(1 << 18));
  for (let count = 0; count < 100; count++) store("text", "short");
  daemon.server.process.kill("SIGCONT");
  await assert.rejects(stream.sync(), { name: "Refused" });

  stream.afresh();
  store("other", "anew");
  await stream.sync();
  assert.equal(await session.get("other"), "anew");
  stream.close();
});
