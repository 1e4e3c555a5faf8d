// Log points write to the Debug Console, which a program in the terminal leaves hidden.

import * as vscode from "vscode";

import { DEBUGGER } from "../binary";
import { type Subscriptions, reveal } from "../commands";
import type { Message } from "../past/protocol";

/** It opens once for each program, so that one can go back to the terminal. */
export function revealLogPoints(): Subscriptions {
  const createDebugAdapterTracker = (): vscode.DebugAdapterTracker => {
    let isDue = false;
    return {
      onDidSendMessage({ event, command, body }: Message) {
        // Before that, the terminal has yet to open over it.
        isDue ||= command === "launch" || command === "attach";
        if (isDue && event === "output" && body?.category === "console" && hasLogPoints()) {
          isDue = false;
          reveal("workbench.panel.repl.view");
        }
      },
    };
  };
  return [vscode.debug.registerDebugAdapterTrackerFactory(DEBUGGER, { createDebugAdapterTracker })];
}

function hasLogPoints(): boolean {
  return vscode.debug.breakpoints.some((breakpoint) => breakpoint.enabled && breakpoint.logMessage);
}
