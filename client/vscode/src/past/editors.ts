// Finding the editors that show the program.

import * as vscode from "vscode";

import { isSameFile } from "../files";
import type { Stop } from "./stops";

/** Those that show a file, or a text that the adapter has served. */
export function sourceEditors(): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(({ document }) => ["file", "debug"].includes(document.uri.scheme));
}

export function showsFrame({ frame }: Stop, document: vscode.TextDocument): boolean {
  return frame.source?.path !== undefined && isSameFile(frame.source.path, document.uri.fsPath);
}

export function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    throw new Error("Open a file of the program first, and put the cursor on what you mean.");
  }
  return editor;
}

/** The active editor, for a command that is about the selected frame. */
export function frameEditor(stop: Stop): vscode.TextEditor {
  const editor = activeEditor();
  if (!showsFrame(stop, editor.document)) {
    throw new Error("The selected frame is in another file. Select one of this file's in the Call Stack view first.");
  }
  return editor;
}
