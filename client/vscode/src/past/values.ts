// Shows beside each line that the selected call has run what that line assigned.

import * as vscode from "vscode";

import type { Subscriptions } from "../commands";
import { UNKNOWN, plain } from "../words";
import { showsFrame } from "./editors";
import { keepPainted, remembered } from "./painting";
import { type Value, ask } from "./protocol";
import type { Stop, Stops } from "./stops";

const STEPS_PER_PAGE = 200;
const MOST_PAGES = 5;
const LONGEST_VALUE = 60;
const LONGEST_NOTE = 160;

const OLD = { color: new vscode.ThemeColor("editorGhostText.foreground"), fontStyle: "italic" };
const NEW = {
  color: new vscode.ThemeColor("debugTokenExpression.name"),
  backgroundColor: new vscode.ThemeColor("editor.selectionHighlightBackground"),
  fontStyle: "italic",
};

interface Note {
  source: string;
  values: Value[];
  /** A loop has gone round since, or a later line has assigned the same variable. */
  isOld: boolean;
}

export function showInlineValues(stops: Stops): Subscriptions {
  const notesOf = remembered((stop: Stop) => readNotes(stop, () => stop === stops.current));
  const painter = async (stop: Stop, document: vscode.TextDocument) => {
    const notes = showsFrame(stop, document) ? [...(await notesOf(stop))] : [];
    return notes
      .filter(([line, { source }]) => line <= document.lineCount && isSameLine(document.lineAt(line - 1).text, source))
      .map(([line, note]) => ({ range: document.lineAt(line - 1).range, renderOptions: { after: look(note) } }));
  };
  return keepPainted(stops, { after: { margin: "0 0 0 2em" } }, painter, "inlineValues");
}

/** The last that each line assigned, by its number. */
async function readNotes({ recording, frame }: Stop, isWanted: () => boolean): Promise<Map<number, Note>> {
  const notes = new Map<number, Note>();
  const assigned = new Set<string>();
  // Read backwards, the lines of one pass only ever go up the page.
  let top = frame.line;
  let start: string | undefined;
  for (let pages = 0; pages < MOST_PAGES && isWanted(); pages++) {
    const { steps, next } = await ask(recording.session, "steps", { frameId: frame.id, start, limit: STEPS_PER_PAGE });
    for (const { line, source, values } of steps) {
      if (line && source && values.length > 0 && !notes.has(line)) {
        notes.set(line, { source, values, isOld: line >= top || values.some(({ name }) => assigned.has(name)) });
      }
      values.forEach(({ name }) => assigned.add(name));
      top = Math.min(top, line ?? top);
    }
    if (!next) {
      break;
    }
    start = next;
  }
  return notes;
}

/** The line may have been edited since it ran. A long one comes cut short. */
function isSameLine(shown: string, ran: string): boolean {
  return ran.length > 120 ? shown.trim().startsWith(ran.trim()) : shown.trim() === ran.trim();
}

function look({ values, isOld }: Note): vscode.ThemableDecorationAttachmentRenderOptions {
  const texts = values.map(({ name, value }) => `${name} = ${plain(value ?? UNKNOWN, LONGEST_VALUE)}`);
  const contentText = plain(texts.join(", "), LONGEST_NOTE);
  return isOld ? { ...OLD, contentText: `earlier: ${contentText}` } : { ...NEW, contentText };
}
