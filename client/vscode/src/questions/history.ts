// The writes to a variable, field or item.

import type * as vscode from "vscode";

import { type Write, ask } from "../past/protocol";
import type { Row, Rows } from "../past/rows";
import { listed, location } from "../words";

/** The place is named in terms of one stop, so no later page could be asked for after a move. */
const MOST_WRITES = 1000;

export function historyOf(session: vscode.DebugSession, place: object): Rows {
  return async () => {
    const writes: Write[] = [];
    let start: string | null | undefined;
    while (start !== null && writes.length < MOST_WRITES) {
      const page = await ask(session, "history", { ...place, start, limit: MOST_WRITES - writes.length });
      writes.push(...page.writes);
      start = page.next;
    }
    return { rows: writes.map(row), notice: noticeOf(writes, start !== null) };
  };
}

function row(write: Write): Row {
  const { value, since, found, first_sight, procedure_path, at } = write;
  const label = value ?? "(removed)";
  if (first_sight) {
    return { label, description: "already so when first seen", icon: "eye", at };
  }
  if (since && found) {
    const between = [since, found].map((end) => location(end) || "an unknown line").join(" and ");
    return { label, description: `changed between ${between}`, icon: "eye", at };
  }
  return { label, description: listed([location(write), procedure_path]), icon: "edit", at };
}

function noticeOf(writes: Write[], hasOlder: boolean): string {
  if (hasOlder) {
    return "These are the newest writes. The command stillframe history lists older ones too.";
  }
  if (writes.at(-1)?.first_sight) {
    return "Newest first. Writes from before the recording first saw the value are not known.";
  }
  return writes.length > 0 ? "Every write in the recording, newest first." : "The recording has no write to it.";
}
