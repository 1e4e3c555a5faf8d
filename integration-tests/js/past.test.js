// What a recording says of the past is what the program would have said.

import assert from "node:assert/strict";
import { test } from "node:test";

import { all, inFrame } from "stillframe";
import { Dialect, Motion, Preset, Purpose, StopReason, SymbolKind } from "stillframe/v1";

import { Daemon, PATIENT } from "./support/daemon.js";
import { go, topFrame, where } from "./support/debugging.js";
import { before, running, wordsOf } from "./support/running.js";

/** Each write to a place, oldest first, by its line. */
async function writers({ then, place }, expression) {
  const writes = await all(then.writes(place(expression)));
  return writes.map(({ firstSight, location }) => (firstSight ? "first sight" : location?.line)).reverse();
}

test("a watch has the answer that it had live", PATIENT, async (t) => {
  const variables = `{
    flags: 6, num: "5", zero: -0, small: 3n, big: 2n ** 70n, unset: undefined, holes: [1, , 3], half: "\\ud83d",
    rows: [{ id: 1, qty: 2 }, { id: 2 }], table: new Map([[1n, "big"], [1, "one"], [{}, 0]]), seen: new Set("a"),
  }`;
  const { text } = await before((await running(t, ["0"], { variables })).session, 1);
  const answers = {
    "flags & 4 && num === '5'": "true",
    "[num * 2, num + 2, 1 / zero, typeof small, small * big, typeof unset]":
      "[10, '52', -Infinity, 'bigint', 3541774862152233910272n, 'undefined']",
    "[holes, holes[1], 1 in holes, half, typeof half]": "[[1, <empty>, 3], undefined, false, '\\ud83d', 'string']",
    "rows.filter((row) => row.qty === undefined).map((row) => row.id)": "[2]",
    "[table.get(1n), table.get(1), table.has(2), seen.has('a'), seen]": "['big', 'one', false, true, Set {'a'}]",
  };
  for (const [expression, answer] of Object.entries(answers)) assert.equal(await text(expression), answer, expression);
});

test("what the record cannot tell is refused", PATIENT, async (t) => {
  const variables = `{
    heir: Object.create({ x: 1 }), bare: Object.create(null), hiding: Object.defineProperty({}, "x", { value: 1 }),
    lazy: { get x() { return 1; } }, odd: { "": 1, "\\ud83d": 2 }, half: "\\ud83d", bag: new (class Bag extends Set {})("a"),
    table: new (class Map extends globalThis.Map { get() { return 1; } })(),
  }`;
  const { value } = await before((await running(t, ["0"], { variables })).session, 1);
  const refused = "heir.x; bare.hasOwnProperty('x'); Object.keys(hiding); lazy.x; odd['']; Object.keys(odd).sort()";
  for (const expression of `${refused}; half === '\\ufffd'; bag[0]; table.get(0)`.split("; ")) {
    await assert.rejects(value(expression), /needs the running program/, expression);
  }
});

test("a language keeps its own words, and its conditions hold going back", PATIENT, async (t) => {
  const options = `{
    language: "monkey",
    words: { forNull: "nil" },
    describe: (it) =>
      typeof it === "number" ? { typeName: "int", text: "#" + it }
      : it instanceof Map ? { typeName: "hash", text: "{" + [...it.keys()] + "}", items: it } : undefined,
  }`;
  const lines = ["for (g.i = 1; i < 5; i++) call({}, 2)", " h.set('k' + i, NaN)", "0"];
  const { debug, file, session } = await running(t, lines, { options, variables: "{ h: new Map(), none: null }" });
  await debug.setBreakpoints(file, { line: 2, trigger: { condition: "i == 3" } });
  const { position, stop } = await session.seek(Motion.CONTINUE, { backwards: true, debugger: debug.id });
  assert.deepEqual([stop.reason, stop.description], [StopReason.BREAKPOINT, ""]);

  const past = await before(session.at(position), 2);
  assert.deepEqual(wordsOf(await past.value("i")), { typeName: "int", text: "#2" });
  assert.deepEqual(wordsOf(await past.value("h")), { typeName: "hash", text: "{k1}" });
  assert.deepEqual([await past.text("none"), await past.text("none == nil")], ["nil", "true"]);
  await assert.rejects(past.value("i + 1"), /languages differ/);
  const end = await before(session, 3);
  assert.equal(await end.text("h"), "{k1,k2,k3,k4}");
  assert.deepEqual(await writers(end, "h.k1"), [2]);
});

test("what was already so is no write", PATIENT, async (t) => {
  const lines = [
    "g.held = outside",
    "held.x = 2",
    "g.big = Array(99).fill(0)",
    "big.length = 1",
    "g.big = Array(99).fill(0)",
    "g.big = Array(99).fill(1)",
    "call({ wide: Array(18).fill(0), n: 1 }, 8, 9)",
    " n++",
    " 0",
    "0",
  ];
  const variables = "(globalThis.outside = { x: 1 }, { given: 1 })";
  const { session } = await running(t, lines, { variables, options: "{ recordLimit: 21 }" });
  assert.deepEqual(await writers(await before(session, 3), "held.x"), ["first sight", 2]);
  assert.deepEqual(await writers(await before(session, 7), "big"), [3, "first sight", 5, 6]);
  const [argument, increment] = await writers(await before(session, 9), "n");
  assert.deepEqual([argument === "first sight", increment], [false, 8]);
  // The call took all the room, so the module left the bound and came back.
  assert.deepEqual(await writers(await before(session, 10), "given"), ["first sight", "first sight"]);
});

test("a stop's deeper look is no write, and an assignment there is recorded", PATIENT, async (t) => {
  const lines = ["g.big = Array(2000).fill(7); g.table = new Map([['k', big]])", "0", "table.set('k', 1)", "0"];
  const { daemon, debug, program, session } = await running(t, lines, { variables: "{ n: 1 }", breakpoints: [2] });
  await where(debug);
  const { place } = await before(session, 1);
  assert.equal(await session.get(place("big[1999] + table.get('k').length")), 2007);
  await debug.assign(place("n"), "5", (await topFrame(debug)).id);
  assert.equal(await go(debug), "exit 0");
  await program.ended;
  await daemon.restart("SIGTERM");

  const stored = daemon.client.session("main");
  const [third, fourth] = [await before(stored, 3), await before(stored, 4)];
  assert.deepEqual(await writers(fourth, "big"), [1]);
  assert.equal(await third.text("[n, big, table]"), "[5, <not captured>, Map {'k' => <not captured>}]");
  assert.equal(await fourth.text("table"), "Map {'k' => 1}");
});

test("an exception is in the record, though no debugger was there", PATIENT, async (t) => {
  const { debug, session } = await running(t, ["0", "caught(() => null.x)", "0"]);
  await debug.configure({ raised: true });
  const { position, stop } = await session.seek(Motion.CONTINUE, { backwards: true, debugger: debug.id });
  const [frame] = await all(session.at(position).frames(stop.stack));
  assert.deepEqual([stop.reason, stop.exception.typeName, frame.location.line], [StopReason.EXCEPTION, "TypeError", 2]);
});

for (const record of [true, false]) {
  test(`a copied value is whole, ${record ? "with" : "without"} a record`, PATIENT, async (t) => {
    const variables = "{ rows: Array.from({ length: 5000 }, (_, id) => ({ in: [[id]] })) }";
    const { debug } = await running(t, ["0"], { variables, options: `{ record: ${record} }`, breakpoints: [1] });
    await where(debug);
    const { text } = wordsOf(await debug.evaluate("rows", (await topFrame(debug)).id, Purpose.CLIPBOARD));
    assert.deepEqual(
      eval(text),
      Array.from({ length: 5000 }, (_, id) => ({ in: [[id]] })),
    );
  });
}

test("a hosted runtime's conditions and log messages are in the dialect that it declares", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const [session, path] = [await daemon.client.createSession("app", Preset.DYNAMIC), daemon.write("main.js", "0")];
  const module = { source: { path, text: "0", statements: [{ line: 1 }] } };
  const main = { name: "main", kind: SymbolKind.FUNCTION, range: { line: 1, endLine: 1 } };
  await session.replaceModule({ name: "app", kind: SymbolKind.MODULE, module, members: [main] });
  const program = daemon.script(`
    import { Hosted } from "stillframe/runtime";
    const runtime = await Hosted.open("app", { dialect: ${Dialect.JAVASCRIPT} });
    await runtime.start(true);
    await runtime.call(await runtime.session.symbol("app.main"), {}, async (frame) => {
      for (let i = 0; i < 4; i++) {
        runtime.batch.store(frame.id, "i", i);
        await runtime.at(frame, { line: 1, column: 0 });
      }
      await runtime.raised(frame, { typeName: "Oops", message: "late" });
      await runtime.at(frame, { line: 2, column: 0 });
    });
    runtime.close();
  `);
  const debug = await daemon.client.attach("app", { wait: true });
  await debug.setBreakpoints(path, { line: 1, trigger: { condition: "i & 1", logMessage: "{[i ** 2]} {'is ' + i}" } });
  await debug.configure();
  let logged = "";
  for (let event; !logged.includes("is 3") && (event = await debug.event());) logged += event.value.text ?? "";
  assert.deepEqual([logged, await program.ended], ["[1] is 1\n[9] is 3\n", 0]);
  await debug.configure({ raised: true });
  const { stop } = await session.seek(Motion.CONTINUE, { backwards: true, debugger: debug.id });
  assert.equal(stop.exception.message, "late");
});

for (const [edited, isKnown] of [
  ["a\nb\n", true],
  ["b\na\n", false],
]) {
  test(`the past of a text too long to send is ${isKnown ? "known" : "in doubt after an edit"}`, PATIENT, async (t) => {
    const daemon = await Daemon.for(t);
    const file = daemon.write("main.txt", edited);
    const program = daemon.script(`
      import { connect } from "stillframe/runtime";
      const debug = connect("main", { record: true });
      const declare = (text) => debug.source(${JSON.stringify(file)}, text + "#".repeat(1 << 20), [1, 2]);
      const first = declare("a\\nb\\n");
      debug.frame(first, undefined, {}, () => first.sites.forEach((site) => debug.at(site)));
      declare(${JSON.stringify(edited)});
    `);
    assert.deepEqual([await program.ended, program.stderr], [0, ""]);
    const debug = await daemon.client.attach("main");
    await debug.setBreakpoints(file, 1);
    const { stop } = await debug.session.seek(Motion.CONTINUE, { backwards: true, debugger: debug.id });
    assert.deepEqual([stop.reason, stop.description.includes("lacks the texts")], [StopReason.BREAKPOINT, !isKnown]);
  });
}

for (const [edited, line, isStale] of [
  ["a\nb\n", 2, false],
  ["new\n  a\n  b\n", 3, true],
]) {
  test(`code from before a file was loaded again, ${isStale ? "edited" : "unchanged"}, stops`, PATIENT, async (t) => {
    const daemon = await Daemon.for(t);
    const file = daemon.write("main.txt", edited);
    const program = daemon.script(`
      import { connect } from "stillframe/runtime";
      const debug = connect("main", { record: true, wait: true });
      const statement = (text, index) => ({ line: index + 1, column: text.search(/\\w/) + 1 });
      const load = (text) => debug.source(${JSON.stringify(file)}, text, text.trimEnd().split("\\n").map(statement));
      const run = (source, name, n) => debug.frame(source, name, { n }, () => source.sites.forEach((it) => debug.at(it)));
      const first = load("a\\nb\\n");
      run(first, undefined, 1);
      load(${JSON.stringify(edited)});
      const last = load(${JSON.stringify(edited)});
      run(last, "fresh", 2);
      run(first, "old", 3);
    `);
    const debug = await daemon.client.attach("main", { wait: true });
    await debug.setBreakpoints(file, line);
    await debug.configure();
    // The first text has no third line, so that breakpoint is bound only by the second.
    if (!isStale) assert.equal(await where(debug), "BREAKPOINT main:2");
    assert.equal(await (isStale ? where(debug) : go(debug)), `BREAKPOINT fresh:${line}`);
    assert.equal(await go(debug), "BREAKPOINT old:2");
    assert.equal((await topFrame(debug)).stale, isStale);
    assert.equal(await debug.session.get("main.n"), 1);
    assert.deepEqual([await go(debug), await program.ended, program.stderr], ["exit 0", 0, ""]);

    const met = [];
    for (let then = debug.session; ;) {
      const { position, stop } = await then.seek(Motion.CONTINUE, { backwards: true, debugger: debug.id });
      if (stop.reason !== StopReason.BREAKPOINT) break;
      then = debug.session.at(position);
      const [frame] = await all(then.frames(stop.stack));
      met.push(`${await then.get(inFrame(frame.id, "n"))} at ${frame.location.line}`);
    }
    assert.deepEqual(met, ["3 at 2", `2 at ${line}`, "1 at 2"]);
  });
}

test("a string with half a surrogate pair is never stored as another", PATIENT, async (t) => {
  const session = await (await Daemon.for(t)).client.createSession("app", Preset.DYNAMIC);
  await assert.rejects(session.set("x", ["\ud83d"]), /half a surrogate pair/);
});
