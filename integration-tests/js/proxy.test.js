// What a proxy sees of the client: the node of each call, and pings.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { createClient } from "@connectrpc/connect";
import { Client, Refused, all } from "stillframe";
import { SessionService, SymbolKind } from "stillframe/v1";

import { Daemon, PATIENT } from "./support/daemon.js";
import { SQUARES, TINY, go, where } from "./support/debugging.js";
import { Relay } from "./support/relay.js";

for (const node of [undefined, "fallback"]) {
  test(`a call asks for its session's node, or its name's, or else for ${node ?? "none"}`, PATIENT, async (t) => {
    const relay = await Relay.for(t, await Daemon.for(t, "--node", "a"));
    const client = new Client({ ...relay.target, node });
    const file = Buffer.concat(await all((await client.createSession("x")).export()));
    assert.deepEqual(relay.calls.splice(0).flat(), ["CreateSession", node, "ExportSession", "a"]);
    for (const [act, wanted] of [
      [() => all(client.sessions()), node],
      [() => client.session("x").describe(), node],
      [() => client.session("b.1_-/x").describe(), "b.1_-"],
      [() => client.createSession("a/y"), "a"],
      [() => client.importSession(file, "a/z"), "a"],
      [() => client.session("x").fork("a/copy"), "a"],
      [() => client.session("a/x").fork("b/copy"), "a"],
      [() => client.session("x").resolve("b/c"), node],
      [() => createClient(SessionService, client.transport).getSession({ session: "a/x" }), "a"],
      ...["", "é", "a\n", "n".repeat(64)].map((it) => [() => client.session(`${it}/x`).describe(), node]),
    ]) {
      await act().catch((error) => assert.ok(error instanceof Refused, error));
      const asked = relay.calls.splice(0).map(([, it]) => it);
      assert.deepEqual(asked, [wanted], String(act));
    }
    await assert.rejects(new Client({ ...relay.target, node: "a/b" }).createSession(), /`a\/b` is not a node's name/);
  });
}

test("streams that connect again after SIGTERM ask for their session's node", PATIENT, async (t) => {
  const daemon = await Daemon.for(t, "--node", "a", "--grace-ms", "60000");
  const relay = await Relay.for(t, daemon);
  const [client, file] = [new Client(relay.target), daemon.write("main.tiny", SQUARES)];
  const { address, token } = relay.target;
  daemon.node([TINY, file], {
    STILLFRAME_ADDR: address,
    STILLFRAME_TOKEN: token,
    STILLFRAME_NODE: "first",
    STILLFRAME_WAIT: "1",
  });
  const debug = await client.attach("tiny", { wait: true });
  await debug.setBreakpoints(file, 11);
  await debug.configure();
  await where(debug);
  await (await client.createSession("other")).define({ name: "f", kind: SymbolKind.FUNCTION });
  const other = client.session("other");
  const [compiler, watcher] = [await other.compiler(() => Uint8Array.of()), await other.watch()];
  const streams = ["Run", "Attach", "Compile", "Watch"];
  const nodesOf = (wanted) => [...new Set(relay.calls.filter(([method]) => method === wanted).map(([, it]) => it))];
  assert.deepEqual(streams.map(nodesOf), [["first"], [undefined], [undefined], ["a"]]);

  relay.calls.length = 0;
  await daemon.restart("SIGTERM");
  const { revision } = await other.setContent("f", Uint8Array.of(1));
  assert.equal((await watcher.next()).revision, revision);
  while ((await debug.event()).case !== "attached");
  while (nodesOf("Compile").length === 0) await once(relay, "call");
  assert.deepEqual(streams.map(nodesOf), [["a"], ["a"], ["a"], ["a"]]);
  assert.deepEqual([await where(debug), await go(debug)], ["BREAKPOINT main:11", "exit 0"]);
  watcher.close();
  await Promise.all([compiler.close(), debug.detach()]);
});

test("an open call pings each minute, and gives up on a daemon that does not answer", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const relay = await Relay.for(t, daemon);
  t.mock.timers.enable({ apis: ["setInterval"] });
  const watcher = await (await new Client(relay.target).createSession()).watch();
  t.mock.timers.tick(60_000);
  await once(relay, "ping");
  watcher.close();

  const session = await daemon.client.createSession();
  daemon.server.freeze();
  const call = session.describe();
  await new Promise(setImmediate);
  for (let minute = 0; minute < 2; minute++) t.mock.timers.tick(60_000);
  await assert.rejects(call, { name: "NoDaemon" });
});

test("a call goes on through a proxy that holds it until it next hears from the client", PATIENT, async (t) => {
  const relay = await Relay.for(t, await Daemon.for(t));
  // The ping of each minute never comes.
  t.mock.timers.enable({ apis: ["setInterval"] });
  const session = await new Client(relay.target).createSession("held");
  relay.gate = once(relay, "ping");
  assert.equal((await session.describe()).name, "held");
});
