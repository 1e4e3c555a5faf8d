// The calls that the timeline draws.

import type { Bar } from "../../webview/messages";
import { outcomeOf, signatureOf } from "../past/calls";
import { type Call, ask } from "../past/protocol";
import type { Recording } from "../past/stops";
import { plain } from "../words";

const MOST_ROWS = 4;
const MOST_BARS = 500;
/** Bounds the daemon's work on a long recording. */
const MOST_PAGES = 10;

/** The top of the call tree, with one more level each time. A level that is too large to draw whole ends it. */
export async function* deeperBars(recording: Recording, isWanted: () => boolean): AsyncGenerator<Bar[]> {
  for (let levels = 0; levels < MOST_ROWS; levels++) {
    const calls = await wholeTree(recording, levels, isWanted);
    if (!isWanted() || !calls?.some(({ level }) => level === levels)) {
      return;
    }
    yield calls.map((call) => bar(call, recording));
  }
}

async function wholeTree({ session }: Recording, levels: number, isWanted: () => boolean): Promise<Call[] | undefined> {
  const calls: Call[] = [];
  let start: string | undefined;
  for (let pages = 0; pages < MOST_PAGES && calls.length < MOST_BARS && isWanted(); pages++) {
    const page = await ask(session, "calls", { levels, start, limit: MOST_BARS - calls.length });
    calls.push(...page.calls);
    if (!page.next) {
      return calls;
    }
    start = page.next;
  }
  return undefined;
}

function bar(call: Call, recording: Recording): Bar {
  const { at, level, time, end_time, end } = call;
  const label = plain(`${signatureOf(call)} ${outcomeOf(call, recording)}`.trim(), 200);
  return { at, row: level, time, endTime: end_time, label, hasRaised: end === "raised" };
}
