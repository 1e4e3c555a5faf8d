// Where the debugger is in a recorded program, for everything that shows it.

import * as vscode from "vscode";

import { DEBUGGER } from "../binary";
import { setContext } from "../commands";
import type { Frame, Message, Position } from "./protocol";

/** A new one stands for each change, so an answer is stale if its recording is no longer the present one. */
export interface Recording {
  session: vscode.DebugSession;
  hasEnded: boolean;
}

/** The same holds for a stop, of which there is a new one for each frame that is selected. */
export interface Stop {
  recording: Recording;
  frame: Frame;
  isPast: boolean;
  isException: boolean;
}

/** What one adapter has said. */
class Overheard implements vscode.DebugAdapterTracker {
  recording?: Recording;
  isPast = false;
  isException = false;
  readonly frames = new Map<number, Frame>();

  constructor(private readonly session: vscode.DebugSession) {}

  onDidSendMessage({ event, command, body }: Message): void {
    if (event === "stillframe/position") {
      const { past, recorded, ended } = body as Position;
      // Only a move to the present of a live program can follow more of its run.
      const isSame = this.recording?.hasEnded === ended && (past || ended);
      this.recording = isSame ? this.recording : recorded ? { session: this.session, hasEnded: ended } : undefined;
      this.isPast = past;
      this.frames.clear();
    } else if (event === "stopped") {
      this.isException = body?.reason === "exception";
    } else if (command === "stackTrace") {
      body?.stackFrames?.forEach((frame) => this.frames.set(frame.id, frame));
    }
  }
}

export class Stops implements vscode.Disposable {
  /** That of the active debug session, even while its program runs. */
  recording?: Recording;
  current?: Stop;
  private readonly adapters = new WeakMap<vscode.DebugSession, Overheard>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  private readonly subscriptions = vscode.Disposable.from(
    this.changed,
    vscode.debug.registerDebugAdapterTrackerFactory(DEBUGGER, {
      createDebugAdapterTracker: (session) => this.adapters.set(session, new Overheard(session)).get(session),
    }),
    vscode.debug.onDidChangeActiveStackItem(this.update.bind(this)),
    vscode.debug.onDidChangeActiveDebugSession(this.update.bind(this)),
  );

  /** For a command that needs one. */
  required(): Stop {
    if (!this.current) {
      throw new Error("This needs a recorded program that has stopped. Start one with Record and Debug.");
    }
    return this.current;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private update(): void {
    const { activeDebugSession: session, activeStackItem: item } = vscode.debug;
    const { recording, frames, isPast = false, isException = false } = (session && this.adapters.get(session)) ?? {};
    const isFrame = item instanceof vscode.DebugStackFrame && item.session === session;
    const frame = isFrame ? frames?.get(item.frameId) : undefined;
    if (recording === this.recording && frame === this.current?.frame) {
      return;
    }
    this.recording = recording;
    this.current = recording && frame && { recording, frame, isPast, isException };
    setContext("recorded", recording !== undefined);
    setContext("past", this.current?.isPast ?? false);
    this.changed.fire();
  }
}
