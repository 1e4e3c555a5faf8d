// Dims the lines that a recorded program has not run.

import * as vscode from "vscode";

import type { Subscriptions } from "../commands";
import { keepPainted, remembered } from "./painting";
import { ask } from "./protocol";
import type { Recording, Stop, Stops } from "./stops";
import { hasText, newestText } from "./texts";

const REMARK = { color: new vscode.ThemeColor("editorGhostText.foreground"), fontStyle: "italic", margin: "0 0 0 2em" };

export function markUnrunLines(stops: Stops): Subscriptions {
  const unrunOf = remembered((recording: Recording) =>
    remembered((document: vscode.TextDocument) => readUnrun(recording, document.uri.fsPath)),
  );
  const painter = async ({ recording }: Stop, document: vscode.TextDocument) => {
    const { lines, text } = await unrunOf(recording)(document);
    if (text === undefined || !hasText(document, text)) {
      return [];
    }
    const after = { ...REMARK, contentText: recording.hasEnded ? "never ran" : "has not run" };
    // One remark serves a block of them.
    return [...lines].map((line) => ({
      range: document.lineAt(line - 1).range,
      renderOptions: lines.has(line - 1) ? undefined : { after },
    }));
  };
  return keepPainted(stops, { opacity: "0.55" }, painter, "markUnrunLines");
}

/** Also gives the text that the numbers belong to. It fails for a file that is not the program's. */
async function readUnrun({ session }: Recording, file: string): Promise<{ lines: Set<number>; text?: string }> {
  const lines = new Set((await ask(session, "lines", { file })).never_ran);
  return { lines, text: lines.size > 0 ? await newestText(session, file) : undefined };
}
