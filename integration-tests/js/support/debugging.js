// What the tests do as a debugger.

import assert from "node:assert/strict";

import { all } from "stillframe";
import { Motion, Phase, StopReason } from "stillframe/v1";

import { Daemon, inRepository } from "./daemon.js";

export const TINY = inRepository("integration-tests/js/support/tiny.js");
export const SQUARES = `def square n
  let result = n * n
  result += 0
end
let total = 0
let i = 1
while i <= 3
  let total = total + square(i)
  let i = i + 1
end
print(total)
`;

/** Starts a program that waits, and lets it run once these breakpoints are set. */
export async function debugging(t, text, breakpoints, { flags = [], exceptions, functions = [], env } = {}) {
  const daemon = await Daemon.for(t, ...flags);
  const file = daemon.write("main.tiny", text);
  const program = daemon.node([TINY, file], { ...env, STILLFRAME_WAIT: "1" });
  const debug = await daemon.client.attach("tiny", { wait: true });
  await debug.setBreakpoints(file, ...breakpoints);
  await debug.setFunctionBreakpoints(...functions);
  await debug.configure(exceptions);
  return { daemon, file, program, debug };
}

/** Goes on, and says where the program next stops, as in `BREAKPOINT square:2 < main:9`, or how it ends. */
export async function go(debug, motion = Motion.CONTINUE, how = {}) {
  await debug.resume(motion, how);
  return where(debug);
}

export async function where(debug) {
  const { phase, stop, exitCode } = await debug.wait();
  if (phase === Phase.ENDED) return `exit ${exitCode}`;
  const frames = await all(debug.session.frames(stop.stack));
  const place = ({ path, location }) => `${path.split(".").at(-1)}:${location.line}`;
  return `${StopReason[stop.reason]} ${frames.map(place).join(" < ")}`.trim();
}

export async function topFrame(debug) {
  const [frame] = await all(debug.session.frames(debug.status.stop.stack));
  assert.ok(frame);
  return frame;
}
