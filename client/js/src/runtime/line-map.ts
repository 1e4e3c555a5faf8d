// Breakpoints are set in a module's present text, and a frame that began before an edit runs an older one.

import { diffArrays } from "diff";

import { Refused } from "../errors.js";
import { toSymbolRef } from "../names.js";
import type { Session } from "../session.js";
import type { Spot } from "./arming.js";

/** For each statement of a frame's text, the one that stands for it now. One that was deleted has none. */
export type LineMap = (spot: Spot) => Spot | undefined;

interface Edition {
  readonly text: string;
  readonly statements: readonly Spot[];
}

export const UNEDITED: LineMap = (spot) => spot;

export async function mapLines(session: Session, frame: bigint, module: bigint): Promise<LineMap> {
  try {
    const [then, now] = await Promise.all([
      session.call("getSource", { of: { case: "frame", value: frame } }),
      session.call("getSource", { of: { case: "symbol", value: toSymbolRef(module) } }),
    ]);
    return then.source && now.source ? between(then.source, now.source) : UNEDITED;
  } catch (error) {
    // The module is gone.
    if (error instanceof Refused) return () => undefined;
    throw error;
  }
}

export function between(then: Edition, now: Edition): LineMap {
  if (then.text === now.text) return UNEDITED;
  const [lines, before, after] = [successors(then.text, now.text), byLine(then), byLine(now)];
  // Unlike its column, a statement's rank on its line outlasts a new indentation.
  const rank = ({ line, column }: Spot) => before.get(line)?.filter((it) => it.column < column).length ?? 0;
  return (spot) => after.get(lines.get(spot.line) ?? 0)?.[rank(spot)];
}

function byLine({ statements }: Edition): Map<number, Spot[]> {
  const lines = new Map<number, Spot[]>();
  for (const spot of statements.toSorted((a, b) => a.column - b.column)) {
    if (!lines.has(spot.line)) lines.set(spot.line, []);
    lines.get(spot.line)?.push(spot);
  }
  return lines;
}

/** As the daemon does in the past, it follows lines that were kept, and pairs those that were rewritten one for one. */
function successors(then: string, now: string): Map<number, number> {
  const lines = new Map<number, number>();
  const trimmed = (text: string) => text.split("\n").map((line) => line.trim());
  let [old, present, rewritten] = [1, 1, 0];
  for (const { added, removed, count } of diffArrays(trimmed(then), trimmed(now))) {
    const paired = removed ? 0 : added ? (count === rewritten ? count : 0) : count;
    const first = added ? old - rewritten : old;
    for (let offset = 0; offset < paired; offset++) lines.set(first + offset, present + offset);
    if (!added) old += count;
    if (!removed) present += count;
    rewritten = removed ? count : 0;
  }
  return lines;
}
