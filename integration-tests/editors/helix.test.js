import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { SHIPPING_LINE, SHOP, documented, eventually, inRepository, sandboxFor } from "./support/sandbox.js";

const HELIX = inRepository(".tools/editors/bin/hx");

/** Opens `shop.py` in Helix, under a tmux of its own, and runs to a breakpoint with this command. */
async function stoppedHelix(sandbox, command) {
  sandbox.write(".config/helix/languages.toml", documented("toml"));
  // A language server that happens to be on PATH would write over the status line.
  sandbox.write(".config/helix/config.toml", "editor.lsp.enable = false\n");
  const socket = path.join(sandbox.home, "tmux");
  const tmux = (...args) => sandbox.run("tmux", ["-S", socket, ...args]);
  const editor = {
    keys: (...keys) => tmux("send-keys", ...keys),
    shows: (pattern) => eventually(() => tmux("capture-pane", "-p"), pattern),
  };
  // In the foreground the server ends with the sandbox, and Helix with it.
  sandbox.start("tmux", ["-S", socket, "-D"]);
  await eventually(() => fs.readdirSync(sandbox.home).join("\n"), /^tmux$/m);
  await tmux("new-session", "-d", "-x", "160", "-y", "50", HELIX, `shop.py:${SHIPPING_LINE}`);
  await editor.shows(/shipping = 12/);
  await editor.keys("Space", "G", "b");
  await editor.shows(/Toggle breakpoint/);
  // Helix reads Escape and a key that follows it closely as Alt and that key.
  await editor.keys("Escape");
  await editor.shows(/^(?![^]*Toggle breakpoint)/);
  await editor.keys("g", "g", command, "Enter");
  await editor.shows(/ 1:1\nThread 1 stopped because of breakpoint/);

  await editor.keys("Space", "G", "s", "t");
  await editor.shows(new RegExp(`▶ +${SHIPPING_LINE} .* ${SHIPPING_LINE}:1$`, "ms"));
  return editor;
}

test("Helix launches a program, stops at a breakpoint and lists the variables", async (t) => {
  const sandbox = await sandboxFor(t);
  sandbox.write("shop.py", SHOP);
  const editor = await stoppedHelix(sandbox, ":debug-start launch shop.py");
  await editor.keys("v");
  await editor.shows(/subtotal: int = 82/);
});

test("Helix attaches, stops at a breakpoint and continues", async (t) => {
  const sandbox = await sandboxFor(t);
  const program = await sandbox.startWaiting("till", sandbox.write("shop.py", SHOP));
  const editor = await stoppedHelix(sandbox, ":debug-start attach till");
  await editor.keys("c");
  assert.match(await program.succeeds(), /Ada pays 87/);
});
