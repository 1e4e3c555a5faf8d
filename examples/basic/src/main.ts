// The command line.

import { parseArgs } from "node:util";

import { run } from "./machine.js";

try {
  const { values, positionals } = parseArgs({ options: { wait: { type: "boolean" } }, allowPositionals: true });
  const [session, entry = "Main"] = positionals;
  if (!session) throw new Error("usage: node examples/basic [--wait] SESSION [SUB]");
  await run(session, entry, values.wait ?? false);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
