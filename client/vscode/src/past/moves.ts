// The commands that move the debugger through a recording.

import * as vscode from "vscode";

import { type Subscriptions, command } from "../commands";
import { frameEditor } from "./editors";
import { ask } from "./protocol";
import type { Stops } from "./stops";
import { checkLines } from "./texts";

const REMARK_MS = 5000;

export function registerMoves(stops: Stops): Subscriptions {
  return [
    command("present", () => ask(stops.required().recording.session, "present")),
    command("goto", (session: vscode.DebugSession, at: string) => ask(session, "goto", { at })),
    command("previousPass", () => goToPass(stops, true)),
    command("nextPass", () => goToPass(stops, false)),
  ];
}

/** The nearest run of the cursor's line in the selected call. */
async function goToPass(stops: Stops, backwards: boolean): Promise<void> {
  const stop = stops.required();
  const { session } = stop.recording;
  const { document, selection } = frameEditor(stop);
  await checkLines(session, document);
  const line = selection.active.line + 1;
  const question = { file: document.uri.fsPath, line, frameId: stop.frame.id, fromHere: true, backwards, limit: 1 };
  let start: string | null | undefined;
  while (start !== null) {
    const { hits, next } = await ask(session, "trace", { ...question, start });
    if (stop !== stops.current) {
      return;
    }
    if (hits[0]) {
      await ask(session, "goto", { at: hits[0].at });
      return;
    }
    start = next;
  }
  const remark = `Line ${String(line)} has no ${backwards ? "earlier" : "later"} pass in this call.`;
  vscode.window.setStatusBarMessage(remark, REMARK_MS);
}
