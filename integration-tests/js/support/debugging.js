// What the tests do as a debugger.

import assert from "node:assert/strict";

import { all } from "stillframe";
import { Motion, Phase, StopReason } from "stillframe/v1";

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
