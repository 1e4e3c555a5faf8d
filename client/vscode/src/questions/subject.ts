// What a question is about: a row of the Variables view, or what the editor's cursor is on.

import type * as vscode from "vscode";

import { activeEditor, frameEditor } from "../past/editors";
import type { Stop } from "../past/stops";
import { checkLines } from "../past/texts";
import { location } from "../words";

const NAME = /[\p{L}_][\p{L}\p{N}_]*/u;
/** What comes before `total` in `orders[0].total`. */
const OWNERS = /(?:[\p{L}_][\p{L}\p{N}_]*(?:\[[^[\]]*\])*\.)*$/u;

/** What a menu gives its command. That of the Variables view has both keys. */
export interface Clicked {
  container?: { variablesReference?: number };
  variable?: { name: string; evaluateName?: string };
}

export interface Line {
  file: string;
  line: number;
  text: string;
  expressions?: string[];
}

/** The place is as the adapter's requests take it. */
export function chosenVariable(stop: Stop, { container, variable }: Clicked = {}): { name: string; place: object } {
  const frameId = stop.frame.id;
  if (variable) {
    const { name, evaluateName: expression = name } = variable;
    const variablesReference = container?.variablesReference;
    return { name: expression, place: variablesReference ? { variablesReference, name } : { expression, frameId } };
  }
  const editor = frameEditor(stop);
  const expression = selected(editor) ?? underCursor(editor);
  return { name: `${expression} in ${stop.frame.name}`, place: { expression, frameId } };
}

/** A selection is taken for the expression to show. */
export async function chosenLine({ recording }: Stop): Promise<{ name: string; line: Line }> {
  const editor = activeEditor();
  const { lineNumber, text } = editor.document.lineAt(editor.selection.start);
  const expression = selected(editor);
  const expressions = expression && expression !== text.trim() ? [expression] : undefined;
  const line = { file: editor.document.uri.fsPath, line: lineNumber + 1, text, expressions };
  await checkLines(recording.session, editor.document);
  return { name: location(line), line };
}

function selected({ document, selection }: vscode.TextEditor): string | undefined {
  return (selection.isSingleLine && document.getText(selection).trim()) || undefined;
}

function underCursor({ document, selection }: vscode.TextEditor): string {
  const word = document.getWordRangeAtPosition(selection.active, NAME);
  const before = word ? document.lineAt(word.start).text.slice(0, word.start.character) : "";
  const owners = OWNERS.exec(before)?.[0] ?? "";
  // In `make().total`, the name alone would mean another variable.
  if (!word || before.slice(0, before.length - owners.length).endsWith(".")) {
    throw new Error("Put the cursor on a variable, or select a variable, field or item.");
  }
  return owners + document.getText(word);
}
