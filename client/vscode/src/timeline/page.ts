// Keeps the timeline's page up to date, and makes the moves that it asks for.

import * as vscode from "vscode";

import type { FromPage, Goal, Key, Mark, ToPage } from "../../webview/messages";
import { command, setContext } from "../commands";
import { ask } from "../past/protocol";
import type { Recording, Stops } from "../past/stops";
import { location, plain, sentence } from "../words";
import { deeperBars } from "./bars";

export class TimelinePage implements vscode.Disposable {
  private drawn?: Recording;
  /** A drag asks for many moves, and only its latest waits for the one that is under way. */
  private waiting?: { move: number; goal: Goal };
  private isMoving = false;
  private lastMove = 0;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly view: vscode.WebviewView,
    private readonly stops: Stops,
  ) {
    this.subscriptions = vscode.Disposable.from(
      view.webview.onDidReceiveMessage(this.hear.bind(this)),
      stops.onDidChange(this.follow.bind(this)),
      // During a hold, the manifest binds the keys that land in the editor to this.
      command("timelineKey", this.press.bind(this)),
      // A hidden page is gone, and cannot end its hold.
      view.onDidChangeVisibility(() => {
        hold(false);
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
    hold(false);
  }

  private hear(message: FromPage): void {
    if (message.kind === "ready") {
      // The page starts afresh each time that it shows.
      [this.drawn, this.lastMove] = [undefined, 0];
      this.follow();
    } else if (message.kind === "peek") {
      this.attempt(this.peek(message.mark));
    } else if (message.kind === "key") {
      this.press(message.key);
    } else if (message.kind === "hold") {
      hold(message.isHeld && this.view.visible);
    } else {
      this.waiting = message;
      void this.move();
    }
  }

  private press(key: Key): void {
    this.tell({ kind: "key", key });
  }

  private follow(): void {
    const { recording } = this.stops;
    if (this.view.visible && recording) {
      this.attempt(this.locate());
      this.attempt(this.draw(recording));
    }
  }

  private async draw(recording: Recording): Promise<void> {
    if (recording === this.drawn) {
      return;
    }
    this.drawn = recording;
    const { end_time, spans } = await ask(recording.session, "timeline");
    if (recording !== this.drawn) {
      return;
    }
    this.tell({ kind: "outline", endTime: end_time, spans });
    for await (const bars of deeperBars(recording, () => recording === this.drawn)) {
      this.tell({ kind: "bars", bars });
    }
  }

  private async locate(): Promise<void> {
    const [stop, move] = [this.stops.current, this.lastMove];
    const spot = stop && (await ask(stop.recording.session, "locate"));
    if (spot?.at && stop && stop === this.stops.current) {
      const [place, source] = [plain(location(spot)), plain(spot.source?.trim() ?? "")];
      this.tell({ kind: "position", move, time: spot.time, isPast: stop.isPast, place, source });
    }
  }

  private async peek(mark: Mark): Promise<void> {
    const spot = this.drawn && (await ask(this.drawn.session, "locate", mark));
    if (spot?.at) {
      this.tell({ kind: "peeked", mark, text: plain(spot.text?.trimEnd() ?? "") });
    }
  }

  private async move(): Promise<void> {
    if (this.isMoving) {
      return;
    }
    this.isMoving = true;
    for (let next = this.waiting; next && this.drawn; next = this.waiting) {
      this.waiting = undefined;
      await go(this.drawn.session, next.goal).catch(this.complain.bind(this));
      this.lastMove = next.move;
    }
    this.isMoving = false;
    // A move that failed brings no stop.
    this.attempt(this.locate());
  }

  private attempt(work: Promise<void>): void {
    work.catch(this.complain.bind(this));
  }

  private complain(failure: unknown): void {
    this.tell({ kind: "notice", text: plain(sentence(failure)) });
  }

  private tell(message: ToPage): void {
    void this.view.webview.postMessage(message);
  }
}

function hold(isHeld: boolean): void {
  setContext("timelineHoldsKeys", isHeld);
}

async function go(session: vscode.DebugSession, goal: Goal): Promise<void> {
  if (goal === "present") {
    await ask(session, "present");
  } else if ("event" in goal) {
    const { at } = await ask(session, "locate", goal);
    await ask(session, "goto", at ? { at } : { time: goal.time });
  } else {
    await ask(session, "goto", goal);
  }
}
