// The tree of a recording's calls, with their arguments and results.

import type { Subscriptions } from "../commands";
import { UNKNOWN, location, plain } from "../words";
import { type Call, ask } from "./protocol";
import { type Row, RowTree, type Rows } from "./rows";
import type { Recording, Stops } from "./stops";

const CALLS_PER_PAGE = 100;
const LONGEST_ARGUMENT = 30;

export function showCalls(stops: Stops): Subscriptions {
  const tree = new RowTree("calls");
  let shown: Recording | undefined;
  const follow = () => {
    if (shown !== stops.recording) {
      shown = stops.recording;
      tree.show(shown?.session, shown && callsOf(shown));
    }
  };
  return [tree, stops.onDidChange(follow)];
}

/** Those that one call made, or else those that nothing called. */
function callsOf(recording: Recording, caller?: Call, start?: string): Rows {
  return async () => {
    const question = caller ? { frame: caller.frame, at: caller.at, levels: 1 } : { levels: 0 };
    const { calls, next, notice } = await ask(recording.session, "calls", {
      ...question,
      start,
      limit: CALLS_PER_PAGE,
    });
    const made = calls.filter(({ frame }) => frame !== caller?.frame);
    const isAlone = !caller && !start && made.length === 1;
    const rows = made.map((call) => ({
      ...row(call, recording),
      children: callsOf(recording, call),
      isExpanded: isAlone,
    }));
    return { rows, notice, more: next ? callsOf(recording, caller, next) : undefined };
  };
}

function row(call: Call, recording: Recording): Row {
  const hasRaised = call.end === "raised";
  return {
    label: signatureOf(call),
    description: outcomeOf(call, recording),
    details: [
      ...call.arguments.map(({ name, value }) => `${name} = ${value ?? UNKNOWN}`),
      ...(call.more_arguments ? [`and ${String(call.more_arguments)} more`] : []),
      location(call),
    ],
    icon: hasRaised ? "error" : call.library ? "library" : "symbol-method",
    colour: hasRaised ? "list.errorForeground" : undefined,
    at: call.at,
  };
}

/** The arguments' names would leave a side bar no room for the result. */
export function signatureOf({ procedure, arguments: given, began_earlier }: Call): string {
  const texts = given.map(({ value }) => plain(value ?? UNKNOWN, LONGEST_ARGUMENT));
  return `${procedure?.split(".").at(-1) ?? "?"}(${began_earlier ? "…" : texts.join(", ")})`;
}

export function outcomeOf({ end, result, exception }: Call, { hasEnded }: Recording): string {
  const ended = result === null ? "" : `→ ${result}`;
  return { ended, raised: `raised ${exception ?? ""}`, open: hasEnded ? "" : "has not returned", unread: "→ …" }[end];
}
