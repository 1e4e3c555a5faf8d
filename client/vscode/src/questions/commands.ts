// The questions that a person asks about a variable or a line, and the view of the latest answer.

import * as vscode from "vscode";

import { type Subscriptions, command, reveal, setContext } from "../commands";
import { RowTree, type Rows } from "../past/rows";
import type { Stops } from "../past/stops";
import { withoutIcons } from "../words";
import { historyOf } from "./history";
import { originOf } from "./origin";
import { type Clicked, chosenLine, chosenVariable } from "./subject";
import { passesOf } from "./trace";

export function registerQuestions(stops: Stops): Subscriptions {
  const tree = new RowTree("answer");
  const answer = (title: string, subject: string, rows: (session: vscode.DebugSession) => Rows) => {
    const { session } = stops.required().recording;
    [tree.view.title, tree.view.description] = [title, withoutIcons(subject)];
    tree.show(session, rows(session));
    setContext("asked", true);
    reveal("stillframe.answer");
  };
  const close = () => {
    tree.show();
    setContext("asked", false);
  };
  return [
    tree,
    command("origin", (clicked?: Clicked) => {
      const { name, place } = chosenVariable(stops.required(), clicked);
      answer("Origin", name, (session) => originOf(session, place));
    }),
    command("history", (clicked?: Clicked) => {
      const { name, place } = chosenVariable(stops.required(), clicked);
      answer("History", name, (session) => historyOf(session, place));
    }),
    command("trace", async () => {
      const { name, line } = await chosenLine(stops.required());
      answer("Passes", name, (session) => passesOf(session, line));
    }),
    command("closeAnswer", close),
    vscode.debug.onDidTerminateDebugSession((session) => {
      if (session === tree.session) {
        close();
      }
    }),
  ];
}
