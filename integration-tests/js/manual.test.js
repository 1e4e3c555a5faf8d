// The code in the pages about JavaScript prints what they say.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Daemon, PATIENT, inRepository } from "./support/daemon.js";

function blocksOf(page, language) {
  const text = fs.readFileSync(inRepository(page), "utf8");
  return [...text.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(([, block]) => block);
}

for (const [page, count] of [
  ["docs/javascript.md", 3],
  ["client/js/README.md", 1],
]) {
  test(`each example in ${page} prints what its comments say`, PATIENT, async (t) => {
    const daemon = await Daemon.for(t);
    const examples = blocksOf(page, "js");
    assert.equal(examples.length, count);
    for (const source of examples) {
      const script = daemon.script(source);
      const printed = [...source.matchAll(/\/\/ prints (.*\n)/g)].map(([, line]) => line).join("");
      assert.deepEqual([await script.ended, script.stdout, script.stderr], [0, printed, ""]);
    }
  });
}

test("the page about the stubs needs no more than them, and prints what it shows", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const [source, shown] = ["js", "text"].map((language) => blocksOf("docs/javascript-stubs.md", language).join(""));
  const imported = [...source.matchAll(/^import .* from "(.*)";$/gm)].map(([, module]) => module);
  assert.deepEqual(imported, ["@connectrpc/connect", "@connectrpc/connect-node", "stillframe/v1"]);

  const token = daemon.cli("token");
  assert.equal(await token.ended, 0);
  const env = { STILLFRAME_ADDR: daemon.target.address, STILLFRAME_TOKEN: token.stdout.trim() };
  const script = daemon.script(source, env);
  assert.deepEqual([await script.ended, script.stdout, script.stderr], [0, shown, ""]);
});
