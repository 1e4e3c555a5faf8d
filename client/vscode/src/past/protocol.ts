// What the extension uses of the adapter's messages. docs/adapter-requests.md describes its own requests.

import type * as vscode from "vscode";

import type { Span } from "../../webview/messages";

export interface Message {
  event?: string;
  command?: string;
  arguments?: { configuration?: { session?: string } };
  body?: { category?: string; reason?: string; stackFrames?: Frame[] };
}

export interface Frame {
  id: number;
  name: string;
  line: number;
  source?: { path?: string };
}

/** The body of the event `stillframe/position`. */
export interface Position {
  past: boolean;
  recorded: boolean;
  ended: boolean;
}

export interface Spot {
  at: string;
  procedure: string | null;
  file: string | null;
  line: number | null;
  source: string | null;
  frame: string | null;
  library: boolean;
}

export interface Value {
  name: string;
  value: string | null;
  problem?: string | null;
}

export interface Hit extends Spot {
  names: string[];
  values: string[];
  problem: string | null;
}

export interface Call extends Spot {
  level: number;
  arguments: Value[];
  more_arguments: number;
  result: string | null;
  exception: string | null;
  end: "open" | "ended" | "raised" | "unread";
  time: number;
  end_time: number;
  began_earlier: boolean;
}

export interface Origin {
  steps: (Spot & Value & { passage: "stored" | "passed" | "returned" | "seen" })[];
  end: "made" | "unknown" | "more";
  notice: string | null;
  operands: (Spot & Value & { expression: string })[];
}

export interface Write {
  at: string;
  value: string | null;
  first_sight: boolean;
  since: Pick<Spot, "file" | "line"> | null;
  found: Pick<Spot, "file" | "line"> | null;
  procedure_path: string;
  file: string;
  line: number | null;
}

/** A page may be short or empty though there is more. */
export interface Page {
  next: string | null;
  notice?: string | null;
}

export interface Answers {
  calls: Page & { calls: Call[] };
  goto: unknown;
  history: Page & { writes: Write[] };
  lines: { never_ran: number[] };
  locate: { at: null } | (Spot & { time: number; text: string | null });
  origin: Origin;
  present: unknown;
  source: { content: string };
  steps: Page & { steps: (Spot & { values: Value[] })[] };
  timeline: { end_time: number; spans: Span[] };
  trace: Page & { hits: Hit[] };
}

export async function ask<Name extends keyof Answers>(
  session: vscode.DebugSession,
  name: Name,
  question: object = {},
): Promise<Answers[Name]> {
  return (await session.customRequest(`stillframe/${name}`, question)) as Answers[Name];
}
