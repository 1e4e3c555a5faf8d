// Makes the past look different from the present, in the editors and in the status bar.

import * as vscode from "vscode";

import type { Subscriptions } from "../commands";
import { keepPainted } from "./painting";
import type { Stops } from "./stops";

const TINT: vscode.DecorationRenderOptions = {
  isWholeLine: true,
  backgroundColor: new vscode.ThemeColor("stillframe.pastBackground"),
};

export function markThePast(stops: Stops): Subscriptions {
  const status = vscode.window.createStatusBarItem("past", vscode.StatusBarAlignment.Left, 1000);
  status.name = "Stillframe";
  return [
    status,
    stops.onDidChange(() => {
      describe(status, stops);
    }),
    ...keepPainted(stops, TINT, ({ isPast }, { lineCount }) =>
      isPast ? [{ range: new vscode.Range(0, 0, lineCount, 0) }] : [],
    ),
  ];
}

function describe(status: vscode.StatusBarItem, { recording, current }: Stops): void {
  if (!recording) {
    status.hide();
    return;
  }
  if (current?.isPast) {
    status.text = "$(history) In the past";
    status.tooltip = recording.hasEnded ? "Return to the end of the recording" : "Return to the present";
    status.command = "stillframe.present";
    status.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  } else {
    status.text = recording.hasEnded ? "$(debug-stop) End of the recording" : "$(record) Recording";
    status.tooltip = "Show the timeline";
    status.command = "stillframe.timeline.focus";
    status.backgroundColor = undefined;
  }
  status.show();
}
