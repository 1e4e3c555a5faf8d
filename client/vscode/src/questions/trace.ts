// A line's values at every pass.

import type * as vscode from "vscode";

import { type Hit, ask } from "../past/protocol";
import type { Row, Rows } from "../past/rows";
import type { Line } from "./subject";

const HITS_PER_PAGE = 100;

export function passesOf(session: vscode.DebugSession, subject: Line, start?: string, passed = 0): Rows {
  return async () => {
    const { text, ...question } = subject;
    const { hits, next, notice } = await ask(session, "trace", { ...question, start, limit: HITS_PER_PAGE });
    const words = new Set(text.match(/[\p{L}\p{N}_]+/gu));
    return {
      rows: hits.map((hit, index) => row(hit, passed + index + 1, words)),
      notice: notice ?? "The values just before the line ran, oldest first.",
      more: next ? passesOf(session, subject, next, passed + hits.length) : undefined,
    };
  };
}

/** It shows the variables that the line names, and unfolds to all the others. */
function row({ names, values, problem, at }: Hit, count: number, words: Set<string>): Row {
  const all = names.map((name, index) => ({ name, label: `${name} = ${values[index] ?? ""}` }));
  const named = all.filter(({ name }) => words.has(name));
  const shown = named.length > 0 ? named : all;
  return {
    label: `#${String(count)}`,
    description: shown.map(({ label }) => label).join(", "),
    details: [problem],
    icon: problem ? "warning" : undefined,
    at,
    children: all.length > 1 ? () => Promise.resolve({ rows: all }) : undefined,
  };
}
