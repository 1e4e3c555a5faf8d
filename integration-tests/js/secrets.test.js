// What a JavaScript program leaves in the daemon's files.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { decompress } from "fzstd";
import { all, fromValue } from "stillframe";
import { Marker } from "stillframe/v1";

import { PATIENT } from "./support/daemon.js";
import { go, topFrame, where } from "./support/debugging.js";
import { before, running } from "./support/running.js";

const env = { SHOP_API_KEY: "kq81-zebra-lantern", FAVOURITE_COLOUR: "burnt-sienna-umber" };
const LINES = [
  "g.password = ['hunter', 'orchid', 22].join('-')",
  "g.url = `db://me:${password}@host/${process.env.SHOP_API_KEY}`",
  "g.env = process.env; g.copies = [{ ...env, more: 1 }, new Map(Object.entries(env)), Promise.resolve(env)]",
  "process.env.LATE_TOKEN = ['late', 'walrus', 'b4n4n4'].join('-'); g.late = process.env.LATE_TOKEN",
  "g.byUser = new Map([[{ password: ['keyed', 'heron', 9].join('-') }, 1]])",
  "caught(() => { throw new Error(url); })",
  "g.ordinary = ['plain', 'sight', 1].join('-')",
  "0",
];
const PRIVATE = [...Object.values(env), "FAVOURITE_COLOUR", "hunter-orchid-22", "late-walrus-b4n4n4", "keyed-heron-9"];

const ZSTD_MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

/** A file, and what each of its compressed blocks holds. A block has its length, a kind, and at its end a checksum. */
function readable(bytes) {
  const parts = [bytes];
  for (let at = bytes.indexOf(ZSTD_MAGIC); at >= 0; at = bytes.indexOf(ZSTD_MAGIC, at + 1)) {
    parts.push(Buffer.from(decompress(bytes.subarray(at, at + bytes.readUInt32LE(at - 9) - 5))));
  }
  return parts;
}

/** Which of these texts the daemon's files hold, once it has stopped. */
async function stored(daemon, texts) {
  await daemon.server.kill("SIGTERM");
  const files = fs.readdirSync(daemon.home, { recursive: true }).map((name) => path.join(daemon.home, name));
  const contents = files
    .filter((file) => fs.statSync(file).isFile())
    .flatMap((file) => readable(fs.readFileSync(file)));
  return texts.filter((text) => contents.some((content) => content.includes(text)));
}

test("a recording holds no password and no environment, though a stop shows them", PATIENT, async (t) => {
  const { daemon, debug, program, session } = await running(t, LINES, { env, breakpoints: [8] });
  await where(debug);
  const frame = (await topFrame(debug)).id;
  assert.equal(fromValue(await debug.evaluate("password", frame)), "hunter-orchid-22");
  assert.match((await debug.evaluate("env", frame)).kind.value.text, /burnt-sienna-umber/);
  assert.equal(await go(debug), "exit 0");
  await program.ended;

  const { value } = await before(session, 8);
  for (const expression of ["password", "url", "env", "copies[0]", "copies[1]", "late"]) {
    assert.deepEqual((await value(expression)).kind, { case: "marker", value: Marker.WITHHELD }, expression);
  }
  assert.deepEqual(await stored(daemon, [...PRIVATE, "plain-sight-1"]), ["plain-sight-1"]);
});

for (const [name, how] of Object.entries({
  recordSecrets: { env, options: "{ recordSecrets: true }" },
  STILLFRAME_RECORD_SECRETS: { env: { ...env, STILLFRAME_RECORD_SECRETS: "1" } },
})) {
  test(`${name} keeps them`, PATIENT, async (t) => {
    const { then, place } = await before((await running(t, LINES, how)).session, 8);
    assert.equal(await then.get(place("password + env.SHOP_API_KEY")), "hunter-orchid-22kq81-zebra-lantern");
  });
}

for (const record of [true, false]) {
  test(`what only a stop shows is not stored, ${record ? "with" : "without"} a record`, PATIENT, async (t) => {
    const lines = ["g.big = Array(2000).fill(['deep', 'otter', 1].join('-'))", "0", "0"];
    const { daemon, debug } = await running(t, lines, { options: `{ record: ${record} }`, breakpoints: [2] });
    await where(debug);
    const made = await debug.evaluate("[new Map([[big[0], 'made-' + big[0]]])]", (await topFrame(debug)).id);
    assert.match(
      JSON.stringify(made, (_, it) => (typeof it === "bigint" ? "" : it)),
      /made-deep-otter-1/,
    );
    assert.equal(await go(debug), "exit 0");
    assert.deepEqual(await stored(daemon, ["deep-otter-1"]), []);
  });
}

test("the name of a field that only a stop shows is not stored, until the program has one", PATIENT, async (t) => {
  const lines = ["0", "g.mine = { [['own', 'otter', 2].join('-')]: 5 }", "0"];
  const { daemon, debug, program, session } = await running(t, lines, { breakpoints: [1] });
  await where(debug);
  const expression = "({ [['key', 'otter', 7].join('-')]: 1, [['own', 'otter', 2].join('-')]: 2 })";
  const made = await debug.evaluate(expression, (await topFrame(debug)).id);
  const fields = async (place) => (await all(session.variables(place))).map((it) => [it.name, fromValue(it.value)]);
  assert.deepEqual(Object.fromEntries(await fields(fromValue(made))), { "key-otter-7": 1, "own-otter-2": 2 });
  assert.equal(await go(debug), "exit 0");
  await program.ended;
  assert.deepEqual(await stored(daemon, ["key-otter-7"]), []);

  await daemon.start();
  assert.deepEqual(await fields("main.mine"), [["own-otter-2", 5]]);
});

test("a recording goes on whole after a restart, and withholds what it did before", PATIENT, async (t) => {
  const lines = [
    "g.password = ['hunter', 'orchid', 22].join('-')",
    "g.header = 'Basic ' + password; g.counts = new Map([[header, 1]]); delete g.password",
    "g.large = { items: Array(2000).fill(1), more: 2 }",
    "g.line = header + '!'; counts.set(header, 2)",
    "0",
  ];
  const { daemon, debug, program, session } = await running(t, lines, { breakpoints: [4] });
  await where(debug);
  await daemon.server.kill();
  await daemon.start();
  while ((await debug.event()).case !== "attached");
  await where(debug);
  // The answer to a callback comes after all that the runtime sends again.
  await debug.evaluate("0", (await topFrame(debug)).id);
  assert.deepEqual(
    [await session.get("main.header"), await session.get("main.large.items[1999]")],
    ["Basic hunter-orchid-22", 1],
  );
  assert.equal(await go(debug), "exit 0");
  await program.ended;

  const { then, place, value } = await before(session, 5);
  assert.deepEqual((await value("line")).kind, { case: "marker", value: Marker.WITHHELD });
  assert.deepEqual(
    (await all(then.variables(place("counts")))).map((it) => fromValue(it.value)),
    [2],
  );
  assert.deepEqual((await session.describe()).gaps, []);
  assert.deepEqual(await stored(daemon, ["hunter-orchid-22"]), []);
});
