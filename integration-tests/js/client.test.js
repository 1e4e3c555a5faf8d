// What is JavaScript's own about the client. What all three clients share is in integration-tests/scenarios.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Code, createClient } from "@connectrpc/connect";
import { Client, Decimal, NoDaemon, Ref, Refused, StillframeError, all, fromValue, operation } from "stillframe";
import { Stream } from "stillframe/runtime";
import * as pb from "stillframe/v1";

import { Daemon, PATIENT } from "./support/daemon.js";

const { MODULE, VARIABLE, SUB } = pb.SymbolKind;

test("the generated stubs work as they are, and `call` reaches every unary RPC", PATIENT, async (t) => {
  const { client } = await Daemon.for(t);
  const stub = createClient(pb.SessionService, client.transport);
  const { session } = await stub.createSession({ name: "plain" });
  assert.equal((await client.session("plain").describe()).id, session.id);

  const methods = pb.file_stillframe_v1_services.services.flatMap((service) => service.methods);
  const unary = methods.filter(({ methodKind, input }) => methodKind === "unary" && input.field.session);
  assert.ok(unary.length > 60);
  for (const { localName } of unary) {
    await assert.rejects(client.session("absent").call(localName, {}), Refused, localName);
  }
});

test("JavaScript's own values come back as they went", PATIENT, async (t) => {
  const session = await (await Daemon.for(t)).client.createSession();
  const values = [
    ...[undefined, null, true, -0, NaN, -Infinity, 0.1, "", "größe 😀\0", Uint8Array.of(0, 255), [], [1n, ["x"]]],
    ...[new Decimal("-12.5"), new Date("2024-02-29T12:34:56Z"), new Date("1850-01-01T06:00:00Z")],
  ];
  for (const value of values) {
    await session.set("x", value);
    const back = await session.get("x");
    assert.deepEqual(Buffer.isBuffer(back) ? Uint8Array.from(back) : back, value);
  }
  await assert.rejects(session.set("x", new Map()), { name: "TypeError", message: /no value for a Map/ });
});

test("a Currency is exact, and an array nests for each dimension", PATIENT, async (t) => {
  const session = await (await Daemon.for(t)).client.createSession("", pb.Preset.VBA);
  const dimensions = [{ lower: "1", upper: "2" }, { upper: "2" }];
  await session.define({ name: "grid", kind: VARIABLE, type: { name: "Long", dimensions } });
  await session.set("grid(2, 1)", 7);
  assert.deepEqual((await session.get("grid"))[1], [0, 7, 0]);
  assert.equal(String(await session.get("-922337203685477.5807@")), "-922337203685477.5807");
  assert.equal(String(await session.get("100@")), "100");
});

test("each failure has its own class, and says what to do", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const session = await daemon.client.createSession();
  await assert.rejects(daemon.client.session("absent").describe(), { name: "Refused", code: Code.NotFound });
  await assert.rejects(session.at(0n).set("x", 1), { name: "TypeError", message: /the past can only be read/ });
  assert.throws(() => operation("listFrames", {}), /cannot be part of a batch/);

  const failureAt = (target) => all(new Client(target).sessions()).catch((error) => error);
  const { address } = daemon.target;
  assert.equal((await failureAt({ address, token: "wrong" })).code, Code.Unauthenticated);
  assert.match((await failureAt({ address, token: "two\nlines" })).message, /`stillframe token` prints/);
  const malformed = await failureAt({ address: "no port" });
  assert.ok(malformed instanceof StillframeError);
  assert.match(malformed.message, /Write HOST:PORT, https:\/\/HOST:PORT or unix:PATH/);
  const absent = await failureAt({ address: `unix:${daemon.home}/nothing` });
  assert.ok(absent instanceof NoDaemon);
  assert.match(absent.message, /stillframe serve/);
});

test("a script finds a Unix socket through STILLFRAME_HOME, and ends without closing", PATIENT, async (t) => {
  const daemon = await Daemon.for(t, "--listen", "unix:$HOME/socket");
  const script = daemon.script(`
    import { Client } from "stillframe";
    const session = await new Client().createSession("socket");
    console.log(await session.get("6 * 7"));`);
  assert.deepEqual([await script.ended, script.stdout, script.stderr], [0, "42\n", ""]);
});

test("leaving a watcher's loop ends it, and `add` and `remove` change what it hears", PATIENT, async (t) => {
  const session = await (await Daemon.for(t)).client.createSession();
  await session.define({ name: "M", kind: MODULE, members: ["f", "g"].map((name) => ({ name, kind: SUB })) });
  const watcher = await session.watch(["M.f"]);
  const [g] = await watcher.add("M.g");
  await watcher.remove([(await session.symbol("M.f")).id]);
  for (const name of ["M.f", "M.g"]) await session.setContent(name, Uint8Array.of(1));
  for await (const { relinks } of watcher) {
    assert.deepEqual([relinks.length, relinks[0].after.symbol], [1, g.symbol]);
    break;
  }
  assert.equal(await watcher.next(), undefined);
});

test("a watcher hears nothing of a site that it has removed", PATIENT, async (t) => {
  const session = await (await Daemon.for(t)).client.createSession();
  await session.define({ name: "M", kind: MODULE });
  const watcher = await session.watch([]);
  t.after(() => watcher.close());
  const plan = async () => (await watcher.planAccess(pb.Through.MODULE, "x", "M")).site;
  const [removed, kept] = [await plan(), await plan()];
  await watcher.remove([], [removed]);
  await session.define({ name: "x", kind: VARIABLE }, "M");
  const { invalidations } = await watcher.next();
  assert.deepEqual(
    invalidations.map(({ site }) => site),
    [kept],
  );
});

test("an import can be ephemeral", PATIENT, async (t) => {
  const { client } = await Daemon.for(t);
  const file = (await client.createSession()).export();
  const copy = await client.importSession(file, "copy", { ephemeral: true });
  assert.equal((await copy.describe()).ephemeral, true);
});

test("one splice can hold more than a full batch", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const session = await daemon.client.createSession();
  const stream = new Stream({ target: { case: "session", value: session.key } }, daemon.target);
  const values = Array.from({ length: 5000 }, (_, index) => 2n ** 62n + BigInt(index));
  const list = stream.batch.create(pb.ObjectKind.LIST);
  stream.batch.splice(list, 0, 0, values);
  stream.batch.splice(list, 1, 2);
  await stream.sync();
  const items = await all(daemon.client.session(stream.session).variables(new Ref(list)));
  stream.close();
  assert.deepEqual(
    items.map(({ value }) => fromValue(value)),
    values.toSpliced(1, 2),
  );
});
