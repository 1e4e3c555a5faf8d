// An export that is cut short never passes for a whole one.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";

import { StillframeError, all } from "stillframe";

import { Daemon, PATIENT } from "./support/daemon.js";

const ENDINGS = {
  "a killed daemon": (daemon) => daemon.server.kill(),
  "a stopped daemon": (daemon) => daemon.server.kill("SIGTERM"),
  "a closed client": (daemon) => daemon.client.close(),
};

for (const [ending, end] of Object.entries(ENDINGS)) {
  test(`${ending} fails an export`, PATIENT, async (t) => {
    const daemon = await Daemon.for(t, "--drain-ms", "0");
    const session = await daemon.client.createSession();
    await session.set("text", randomBytes(30_000_000).toString("base64")); // Noise keeps the export large.
    const pieces = session.export();
    await pieces.next();
    await end(daemon);
    await assert.rejects(all(pieces), StillframeError);
  });
}
