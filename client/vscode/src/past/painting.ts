// Keeps the decorations of the visible editors in step with the debugger.

import * as vscode from "vscode";

import type { Subscriptions } from "../commands";
import { sourceEditors } from "./editors";
import type { Stop, Stops } from "./stops";

/** Gives a document's decorations. It is called often, so it must remember what it has asked. */
type Painter = (
  stop: Stop,
  document: vscode.TextDocument,
) => vscode.DecorationOptions[] | Promise<vscode.DecorationOptions[]>;

/** `setting` names the one that switches them off. */
export function keepPainted(
  stops: Stops,
  style: vscode.DecorationRenderOptions,
  painter: Painter,
  setting?: string,
): Subscriptions {
  const type = vscode.window.createTextEditorDecorationType(style);
  const isOn = () => !setting || vscode.workspace.getConfiguration("stillframe").get<boolean>(setting);
  const paint = async (editor: vscode.TextEditor) => {
    const [stop, { document }, version] = [stops.current, editor, editor.document.version];
    if (!stop || !isOn()) {
      editor.setDecorations(type, []);
      return;
    }
    // What is known already comes first, and so replaces the old decorations with no flicker.
    const clearing = setTimeout(() => {
      editor.setDecorations(type, []);
    });
    const decorations = await Promise.resolve(painter(stop, document)).catch(() => []);
    clearTimeout(clearing);
    if (stop === stops.current && version === document.version && isOn()) {
      editor.setDecorations(type, decorations);
    }
  };
  const paintAll = () => Promise.all(sourceEditors().map(paint));
  return [
    type,
    stops.onDidChange(paintAll),
    vscode.window.onDidChangeVisibleTextEditors(paintAll),
    vscode.workspace.onDidChangeConfiguration(paintAll),
    vscode.workspace.onDidChangeTextDocument(() => stops.current && paintAll()),
  ];
}

/** Asks once for each key, for as long as that is in use. */
export function remembered<Key extends object, Answer>(ask: (key: Key) => Answer): (key: Key) => Answer {
  const answers = new WeakMap<Key, Answer>();
  return (key) => {
    const answer = answers.get(key) ?? ask(key);
    answers.set(key, answer);
    return answer;
  };
}
