// The lines in a question or an answer are those of the session's newest text of a file, which an editor may not show.

import type * as vscode from "vscode";

import { ask } from "./protocol";

/** Nothing if the session has no text for the file. */
export function newestText(session: vscode.DebugSession, path: string): Promise<string | undefined> {
  return ask(session, "source", { source: { path } }).then(
    ({ content }) => content,
    () => undefined,
  );
}

/** Leaves out of account what a file's encoding and line ends decide. */
export function hasText(document: vscode.TextDocument, text: string): boolean {
  const bare = (it: string) => it.replace(/[^\n -~]/g, "");
  return bare(document.getText()) === bare(text);
}

export async function checkLines(session: vscode.DebugSession, document: vscode.TextDocument): Promise<void> {
  const text = await newestText(session, document.uri.fsPath);
  if (text !== undefined && !hasText(document, text)) {
    throw new Error(
      "This is not the program's newest text of the file, so its lines may differ. Undo the edits, or run it again.",
    );
  }
}
