// Starts a client's runner, and gives a scenario its commands as async methods.
//
// A runner reads one JSON array a line: a command and its arguments. It answers `{"gives": [MESSAGE...]}`, or
// `{"reason", "operation", "message"}` for a failure, whose reason is null if no daemon answered. Messages travel both
// ways as arrays of protobuf bytes. A runner turns each `Value` into its language's own and back.

import fs from "node:fs";
import { createInterface } from "node:readline";

import { fromBinary, isMessage, toBinary } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { inRepository } from "../js/support/daemon.js";

export const RUNNERS = {
  JavaScript: [process.execPath, inRepository("integration-tests/scenarios/runner.js")],
  Python: [inRepository(".tools/venv/bin/python"), inRepository("integration-tests/scenarios/runner.py")],
  Rust: [inRepository("target/debug/scenario-runner")],
};

/** What each command gives: one message, a list of them, or nothing. */
const COMMANDS = {
  ...{ create: null, use: null, sessions: ["Session"], describe: "Session", delete: null, fork: null, copy: null },
  ...{ define: null, replace: "Receipt", members: ["Symbol"], resolve: "Resolution", apply: "ApplyResponse" },
  ...{ get: "Value", set: "Receipt", variables: ["Variable"], new: "Receipt", recall: "Value", writes: ["Write"] },
  ...{ push: null, advance: null, frames: ["Frame"], restart: null, pop: "Value" },
  ...{ content: "GetContentResponse", install: "Receipt", force: "ForceResponse", compiler: null, watch: null },
  ...{ news: "WatchResponse", plan: "Plan", users: ["User"], filize: "RescopeResponse" },
  ...{ attach: null, breakAt: ["Breakpoint"], configure: null, wait: "Status", resume: null, evaluate: "Value" },
  ...{ detach: null, run: null },
};

const schemaOf = (name) => pb[`${name.split(".").at(-1)}Schema`];
const encode = (argument) => (isMessage(argument) ? [...toBinary(schemaOf(argument.$typeName), argument)] : argument);

export function startRunner(daemon, [command, ...args], env) {
  if (!fs.existsSync(command)) throw new Error(`${command} is missing. \`integration-tests/run\` makes it.`);
  const child = daemon.spawn(command, args, env);
  const answers = createInterface(child.process.stdout)[Symbol.asyncIterator]();

  async function send(name, ...given) {
    child.process.stdin.write(`${JSON.stringify([name, ...given.map(encode)])}\n`);
    const { value: line } = await answers.next();
    if (!line) throw new Error(`the runner ended with ${await child.ended} at \`${name}\`:\n${child.stderr}`);
    const { gives, ...failure } = JSON.parse(line);
    if (!gives) throw Object.assign(new Error(), failure);
    const type = COMMANDS[name];
    const messages = gives.map((bytes) => fromBinary(schemaOf(String(type)), Uint8Array.from(bytes)));
    return Array.isArray(type) ? messages : messages[0];
  }
  return { child, ...Object.fromEntries(Object.keys(COMMANDS).map((name) => [name, send.bind(null, name)])) };
}
