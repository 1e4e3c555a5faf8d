import assert from "node:assert/strict";
import { test } from "node:test";

import { SHIPPING_LINE, SHOP, documented, inRepository, sandboxFor } from "./support/sandbox.js";

const STOPPED = new RegExp(`Stopped in \\S*checkout at line ${SHIPPING_LINE}, with subtotal 82`);

function emacs(sandbox, file, start) {
  const script = inRepository("integration-tests/editors/emacs.el");
  const init = sandbox.write("init.el", documented("elisp"));
  return sandbox.run("emacs", ["--batch", "--load", script, init, file, `${SHIPPING_LINE}`, start]);
}

test("Emacs launches a program, stops at a breakpoint and evaluates", async (t) => {
  const sandbox = await sandboxFor(t);
  assert.match(await emacs(sandbox, sandbox.write("shop.py", SHOP), "(stillframe-launch)"), STOPPED);
});

test("Emacs attaches, stops at a breakpoint and continues", async (t) => {
  const sandbox = await sandboxFor(t);
  const file = sandbox.write("shop.py", SHOP);
  const program = await sandbox.startWaiting("till", file);
  assert.match(await emacs(sandbox, file, '(stillframe-attach "till")'), STOPPED);
  assert.match(await program.succeeds(), /Ada pays 87/);
});
