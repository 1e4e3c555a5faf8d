// Breakpoints are set in a module's present text, and a frame that began before an edit runs an older one.

import { diffArrays } from "diff";

import { Refused } from "../errors.js";
import { toSymbolRef } from "../names.js";
import type { Session } from "../session.js";

/** For each line of a frame's text, the line that stands for it now. One that was deleted has none. */
export type LineMap = (line: number) => number | undefined;

export const UNEDITED: LineMap = (line) => line;

export async function mapLines(session: Session, frame: bigint, module: bigint): Promise<LineMap> {
  try {
    const [then, now] = await Promise.all([
      session.call("getSource", { of: { case: "frame", value: frame } }),
      session.call("getSource", { of: { case: "symbol", value: toSymbolRef(module) } }),
    ]);
    return between(then.source?.text ?? "", now.source?.text ?? "");
  } catch (error) {
    // The module is gone.
    if (error instanceof Refused) return () => undefined;
    throw error;
  }
}

/** Lines that were kept are followed, and lines that were rewritten are paired in order. */
function between(then: string, now: string): LineMap {
  if (then === now) return UNEDITED;
  const lines = new Map<number, number>();
  let [old, present, rewritten] = [1, 1, 0];
  for (const { added, removed, count } of diffArrays(then.split(/\r?\n/), now.split(/\r?\n/))) {
    const paired = removed ? 0 : added ? Math.min(count, rewritten) : count;
    const first = added ? old - rewritten : old;
    for (let offset = 0; offset < paired; offset++) lines.set(first + offset, present + offset);
    if (!added) old += count;
    if (!removed) present += count;
    rewritten = removed ? count : 0;
  }
  return (line) => lines.get(line);
}
