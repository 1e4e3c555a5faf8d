// What every client must do alike. Each scenario gets a runner, a daemon of its own, and a way to start more runners.

import assert from "node:assert/strict";

import { create } from "@bufbuild/protobuf";
import { Ref, all, fromValue, inFrame, operation, toValue } from "stillframe";
import * as pb from "stillframe/v1";

import { go, topFrame, where } from "../js/support/debugging.js";

const { MODULE, CLASS, VARIABLE, FUNCTION, PARAMETER, SUB } = pb.SymbolKind;
const { DYNAMIC, VBA } = pb.Preset;

const symbol = (kind, name, members, more) =>
  create(pb.DefinitionSchema, { kind, name, members, access: pb.Access.PUBLIC, ...more });
const typed = (kind, name, type, members) => symbol(kind, name, members, { type: { name: type } });
const parameter = (name) => ({ kind: PARAMETER, name, type: { name: "LongLong" } });
const coded = (name, kind, text, uses) => symbol(SUB, name, [], { content: { kind, data: Buffer.from(text), uses } });
const stub = (name, text) => coded(name, pb.ContentKind.STUB, text);
const store = (expression, value) =>
  operation("setValue", { place: { expression }, to: { from: { case: "value", value: toValue(value) } } });

const names = (things) => things.map(({ name }) => name);
const textOf = ({ content }) => Buffer.from(content.data).toString();
const reads = async (client, place, value) => assert.deepEqual(fromValue(await client.get(place)), value);
/** A small integer, whether the session has it as a value or in its runtime's words. */
const shown = ({ kind }) => kind.value.text ?? String(kind.value);

async function shop(client, ...members) {
  await client.create("shop", VBA);
  await client.define(symbol(MODULE, "Shop", [typed(VARIABLE, "stock", "LongLong"), ...members]));
}

/** Every runner's `run` acts this program out under its runtime helper, and exits with 7. */
const PROGRAM = "def double n\n  n = n * 2\n  print n\nfor i in 1 to 3\n  double i\n";

function startProgram(daemon, start, env) {
  const [file, runner] = [daemon.write("main.toy", PROGRAM), start({ STILLFRAME_WAIT: "1", ...env })];
  return { file, runner, ended: runner.run(file, PROGRAM) };
}

async function debugProgram(daemon, start, breakpoints, env) {
  const program = startProgram(daemon, start, env);
  const debug = await daemon.client.attach("program", { wait: true });
  await debug.setBreakpoints(program.file, ...breakpoints);
  await debug.configure();
  return { ...program, debug };
}

export const SCENARIOS = {
  async "sessions are created, forked, exported, imported and deleted"(client) {
    await shop(client);
    await client.set("stock", toValue(1n));
    await client.fork("forked");
    await client.set("stock", toValue(2n));
    await client.copy("copied");
    await client.delete();
    assert.deepEqual(names(await client.sessions()).sort(), ["copied", "forked"]);
    await assert.rejects(client.describe(), { reason: "SESSION_NOT_FOUND" });
    for (const [name, stock] of Object.entries({ forked: 1n, copied: 2n })) {
      await client.use(name);
      await reads(client, "stock", stock);
    }
  },

  async "values keep every bit"(client, daemon) {
    await client.create("values", DYNAMIC);
    const integers = [0n, -1n, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 63n, -(10n ** 40n)];
    for (const value of [...integers, 0.1, -0, NaN, Infinity, true, undefined, "", "größe 😀\0", [1n, ["two"]]]) {
      await client.set("x", toValue(value));
      assert.deepEqual(await daemon.client.session("values").get("x"), value);
      await reads(client, "x", value);
    }
  },

  async "a refusal has its reason, and a failed batch names its operation and changes nothing"(client) {
    await shop(client);
    await assert.rejects(client.set("stock", toValue("many")), { reason: "TYPE_MISMATCH", message: /many/ });
    const { revision } = await client.describe();
    await assert.rejects(client.apply(store("stock", 1n), store("stock", "many")), { operation: 1 });
    await reads(client, "stock", 0n);
    const { receipt, results } = await client.apply(store("stock", 1n), store("stock", 2n));
    assert.deepEqual([receipt.revision, results.length], [revision + 1n, 2]);
  },

  async "a list is read across its pages, and an unbound name is an answer"(client) {
    const many = Array.from({ length: 2100 }, (_, index) => typed(VARIABLE, `v${index}`, "Long"));
    await shop(client, ...many);
    assert.deepEqual(names(await client.members("Shop")), ["stock", ...names(many)]);
    assert.equal((await client.resolve("V2099", "Shop")).symbol.path, "Shop.v2099");
    assert.equal((await client.resolve("nothing_here", "Shop")).outcome, pb.Outcome.UNBOUND);
  },

  async "frames are pushed, moved, restarted and popped"(client) {
    await shop(client, typed(FUNCTION, "Sell", "LongLong", [parameter("count")]));
    await client.push("Shop.Sell", toValue(1n));
    await client.advance(4);
    await client.push("Shop.Sell", toValue(2n));
    const frames = await client.frames();
    assert.deepEqual([frames.length, frames[1].path, frames[1].location.line], [2, "Shop.Sell", 4]);
    await client.apply(operation("setValue", { ...store("", 9n).kind.value, place: inFrame(frames[1].id, "Sell") }));
    await client.restart();
    assert.deepEqual([fromValue(await client.pop()), fromValue(await client.pop())], [0n, 9n]);
  },

  async "an edit keeps values and migrates objects, and says so"(client) {
    await shop(client, typed(VARIABLE, "held", "Variant"));
    await client.define(symbol(CLASS, "Item", [typed(VARIABLE, "price", "LongLong")]));
    await client.new("held", "Item");
    await client.set("held.price", toValue(5n));
    const before = fromValue(await client.get("held"));
    const fields = [typed(VARIABLE, "price", "LongLong"), typed(VARIABLE, "label", "String")];
    const { changes } = await client.replace(symbol(CLASS, "Item", fields));
    assert.ok(changes.some(({ fate, path, count }) => fate === pb.Fate.MIGRATED && path === "Item" && count === 1n));
    await reads(client, "held", new Ref(before.id));
    const parts = (await client.variables("held")).map(({ name, value }) => [name, fromValue(value)]);
    assert.deepEqual(Object.fromEntries(parts), { price: 5n, label: "" });
  },

  async "the past can be read, and writes are listed"(client) {
    await shop(client);
    const { revision } = await client.set("stock", toValue(1n));
    await client.set("stock", toValue(2n));
    assert.equal(fromValue(await client.recall(Number(revision), "stock")), 1n);
    const written = (await client.writes("stock")).map(({ value }) => fromValue(value));
    assert.deepEqual(written.slice(0, 2), [2n, 1n]);
  },

  async "a compiler fills a stub once, and its failure reaches the caller"(client) {
    await shop(client, stub("Good", "fine"), stub("Bad", "bad"));
    await assert.rejects(client.force("Shop.Good"), { reason: "COMPILER_UNAVAILABLE" });
    await client.compiler();
    assert.equal(textOf(await client.content("Shop.Good")), "fine");
    const [first, second] = [await client.force("Shop.Good"), await client.force("Shop.Good")];
    assert.deepEqual([textOf(first), second.reference.version], ["FINE", first.reference.version]);
    await assert.rejects(client.force("Shop.Bad"), { reason: "COMPILE_FAILED", message: /no good/ });
  },

  async "a watcher hears of each replacement once, across a restart of the daemon"(client, daemon) {
    await shop(client, stub("Watched", ""), stub("Other", ""));
    const install = (name) => daemon.client.session("shop").setContent(name, Buffer.from(String(Math.random())));
    await client.watch("Shop.Watched");
    await client.install("Shop.Other", "unheard");
    const { revision } = await client.install("Shop.Watched", "first");
    const news = await client.news();
    assert.deepEqual([news.revision, news.relinks.length], [revision, 1]);
    await daemon.restart();
    for (const missed of [await install("Shop.Watched"), await install("Shop.Watched")]) {
      const { revision, relinks, resync } = await client.news();
      assert.deepEqual(
        [revision, relinks[0].after.symbol, resync],
        [missed.revision, news.relinks[0].after.symbol, false],
      );
    }
  },

  async "a client says when the daemon is away, and finds it again"(client, daemon) {
    await shop(client);
    await client.set("stock", toValue(3n));
    await daemon.server.kill();
    await assert.rejects(client.get("stock"), { reason: null });
    await daemon.start();
    await reads(client, "stock", 3n);
  },

  async "accesses are planned, users listed, and symbols moved or refused"(client) {
    const user = (name, used) => coded(name, pb.ContentKind.CODE, "", [used]);
    await shop(client, typed(VARIABLE, "own", "Long"), user("Count", "own"));
    await client.define(symbol(MODULE, "Till", [user("Ring", "stock")]));
    assert.equal((await client.plan("Shop", "stock")).instruction, pb.Instruction.LOAD_ADDRESS);
    assert.deepEqual(
      (await client.users("Shop.stock")).map(({ path }) => path),
      ["Till.Ring"],
    );
    await assert.rejects(client.filize("Shop.stock", "Shop"), { reason: "STILL_REFERENCED", message: /Till\.Ring/ });
    assert.deepEqual(
      (await client.filize("Shop.own", "Shop")).moves.map(({ path }) => path),
      ["Shop.own"],
    );
  },

  async "its debugger steps through a program under its helper"(client, daemon, start) {
    const { file, ended } = startProgram(daemon, start);
    await client.attach("program");
    await client.breakAt(file, 2);
    await client.configure();
    const { NEXT, STEP_IN, STEP_OUT } = pb.Motion;
    const stops = [];
    for (const motion of [undefined, NEXT, STEP_OUT, STEP_IN]) {
      if (motion) await client.resume(motion);
      const { stop } = await client.wait();
      const lines = (await client.frames()).map(({ location }) => location.line);
      const value = shown(await client.evaluate(lines.length > 1 ? "n" : "i"));
      stops.push(`${pb.StopReason[stop.reason]} ${lines.join("<")} ${value}`);
    }
    assert.deepEqual(stops, ["BREAKPOINT 2<5 1", "STEP 3<5 2", "STEP 5 2", "BREAKPOINT 2<5 2"]);
    await client.detach();
    await ended;
  },

  async "its helper counts hits, logs, and reports output and the exit status"(_, daemon, start) {
    const logged = { line: 2, trigger: { logMessage: "n is {n}" } };
    const { debug, ended } = await debugProgram(daemon, start, [logged, { line: 3, trigger: { hitCondition: "% 2" } }]);
    assert.equal(await where(debug), "BREAKPOINT double:3 < main:5");
    const [{ name, value }] = await all(debug.session.variables(await topFrame(debug)));
    assert.deepEqual([name, shown(value)], ["n", "4"]);
    assert.equal(await go(debug), "exit 7");
    assert.equal(debug.output.map(({ text }) => text).join(""), "n is 1\n2\nn is 2\n4\nn is 3\n6\n");
    await ended;
  },

  async "its helper stays stopped across a restart of the daemon"(_, daemon, start) {
    const { debug, runner, ended } = await debugProgram(daemon, start, [{ line: 3, trigger: { hitCondition: "2" } }]);
    await where(debug);
    await daemon.restart();
    while ((await debug.event()).case !== "attached");
    assert.equal(await where(debug), "BREAKPOINT double:3 < main:5");
    assert.equal(shown(await debug.evaluate("n", (await topFrame(debug)).id)), "4");
    assert.equal(await go(debug, pb.Motion.NEXT), "STEP main:5");
    await debug.detach();
    await ended;
    assert.equal(runner.child.stderr, "");
  },

  async "its helper records, for data breakpoints and for stepping back"(_, daemon, start) {
    const { debug, file, ended } = await debugProgram(daemon, start, [2], { STILLFRAME_RECORD: "1" });
    await where(debug);
    await debug.setBreakpoints(file);
    await debug.setDataBreakpoints(inFrame((await topFrame(debug)).id, "n"));
    assert.equal(await go(debug), "DATA_BREAKPOINT double:3 < main:5");
    await debug.detach();
    await ended;

    const seen = [];
    for (let then = debug.session; seen.length < 6;) {
      then = then.at((await then.seek(pb.Motion.STEP_IN, { backwards: true })).position);
      const [frame] = await all(then.frames());
      const [{ name, value }] = await all(then.variables(frame));
      seen.push(`${frame.location.line}: ${name}=${shown(value)}`);
    }
    assert.deepEqual(seen, ["3: n=6", "2: n=3", "5: i=3", "3: n=4", "2: n=2", "5: i=2"]);
  },
};
