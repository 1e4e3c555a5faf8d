// The bridge from the program's thread to the stream's. It can be waited on by blocking, or with `await`.

import { MessageChannel, type MessagePort, SHARE_ENV, Worker, receiveMessageOnPort } from "node:worker_threads";

import type * as pb from "stillframe/v1";

import { NoDaemon, type ReasonName, Refused, StillframeError } from "../errors.js";
import type { Target } from "../target.js";
import { Standby } from "./standby.js";

// Indexes of the counters that both threads share.
export const NEWS = 0;
export const PASSED = 1;
export const HOLDING = 2;

/** How long a daemon that shows signs of life may take over a welcome. */
export const PATIENCE_MS = 20_000;
/** About how long a batch waits for more. */
export const FLUSH_MS = 20;
const MOST_UNSETTLED = 64;

export interface WorkerData {
  target: Target;
  hello: pb.Hello;
  port: MessagePort;
  counters: Int32Array;
  standby: SharedArrayBuffer;
}

/** An error, in a form that can pass between threads. */
export interface Ending {
  message: string;
  reason?: ReasonName;
  isNoDaemon: boolean;
}

export type Heard = pb.RunResponse["kind"];
export type News = Heard | { case: "end"; value?: Ending } | { case: "presence"; value: Change };

/**
 * Whether a mirror's daemon is worth waiting for. A hosted runtime cannot run on alone, so its daemon is always here.
 *
 * One that is `silent` keeps its connection, and answers nothing. While it is `away`, the program runs without waiting,
 * but still stops. It is `missed` once it has been away for too long to keep a stop.
 */
export type Presence = "here" | "silent" | "away" | "missed";

export interface Change {
  presence: Presence;
  warning?: string;
}

export class Bridge {
  isOpen = true;
  presence: Presence = "here";
  /** Why it ended, unless the program did. */
  failure?: StillframeError;
  readonly standby = new Standby();
  readonly #worker: Worker;
  readonly #port: MessagePort;
  readonly #counters = new Int32Array(new SharedArrayBuffer(12));
  readonly #sleepers = new Set<() => void>();
  #seen = 0;
  #batches = 0;

  /** The functions run only inside `poll` and the waits, or from the event loop. */
  constructor(
    target: Target,
    hello: pb.Hello,
    private readonly receive: (heard: Heard) => void,
    private readonly lost: (error: StillframeError) => void,
    private readonly missed: (error: StillframeError) => void,
  ) {
    const { port1, port2: port } = new MessageChannel();
    const workerData: WorkerData = { target, hello, port, counters: this.#counters, standby: this.standby.memory };
    this.#worker = new Worker(new URL("worker.js", import.meta.url), {
      workerData,
      transferList: [port],
      execArgv: [],
      env: SHARE_ENV,
      // Joining its output to the program's would make those pipes non-blocking.
      stdout: true,
      stderr: true,
    });
    this.#worker.on("error", (error) => {
      this.end(new StillframeError(`the stream's thread failed: ${error.message}`));
    });
    this.#worker.unref();
    this.#port = port1.on("message", (news: News) => {
      this.#take(news);
    });
    this.#port.unref();
  }

  /** Whether a debugger could hear of a stop before long. */
  get canStop(): boolean {
    return this.presence === "here" || this.presence === "away";
  }

  /** It blocks only while the daemon is far behind. After the end it does nothing. */
  send(request: pb.RunRequest): void {
    if (!this.isOpen) return;
    this.#port.postMessage(request);
    if (request.batch) this.#batches++;
    // The counter wraps at 32 bits.
    const hasRoom = () => ((this.#batches - Atomics.load(this.#counters, PASSED)) | 0) < MOST_UNSETTLED;
    this.#block(hasRoom, Infinity);
  }

  /** Ends the standby's offer, and says whether the stream's thread has sent that batch. */
  withdraw(): boolean {
    const wasSent = this.standby.withdraw();
    if (wasSent) this.#batches++;
    return wasSent;
  }

  /** Takes what has come. When nothing has, it costs one read of memory. */
  poll(): void {
    const news = Atomics.load(this.#counters, NEWS);
    if (news === this.#seen) return;
    this.#seen = news;
    for (let next; this.isOpen && (next = receiveMessageOnPort(this.#port));) this.#take(next.message as News);
  }

  /** Blocks the thread, and takes what comes, until `isDone` or the end. */
  blockUntil(isDone: () => boolean, patienceMs = Infinity): void {
    this.#block(() => {
      this.poll();
      return isDone();
    }, patienceMs);
  }

  /** Holds the program for a debugger until `isDone`. It gives false if no debugger can be heard from any longer. */
  holdUntil(isDone: () => boolean): boolean {
    try {
      Atomics.store(this.#counters, HOLDING, 1);
      this.blockUntil(() => isDone() || !this.canStop);
      return isDone();
    } finally {
      Atomics.store(this.#counters, HOLDING, 0);
    }
  }

  /** As `blockUntil`, but the event loop runs meanwhile. */
  async until(isDone: () => boolean): Promise<void> {
    if (!this.isOpen || isDone()) return;
    this.#port.ref();
    await new Promise<void>((resolve) => {
      const check = () => {
        if (this.isOpen && !isDone()) return;
        this.#sleepers.delete(check);
        if (this.#sleepers.size === 0) this.#port.unref();
        resolve();
      };
      this.#sleepers.add(check);
    });
  }

  end(failure?: StillframeError): void {
    if (!this.isOpen) return;
    [this.isOpen, this.failure] = [false, failure];
    this.#port.close();
    void this.#worker.terminate();
    if (failure) this.lost(failure);
    for (const check of this.#sleepers) check();
  }

  #take(news: News): void {
    if (news.case === "end") this.end(news.value && revive(news.value));
    else if (news.case === "presence") this.#change(news.value);
    else this.receive(news);
    for (const check of this.#sleepers) check();
  }

  #change({ presence, warning }: Change): void {
    this.presence = presence;
    if (warning) this.missed(new NoDaemon(warning));
  }

  #block(isDone: () => boolean, patienceMs: number): void {
    for (let news = Atomics.load(this.#counters, NEWS); !isDone() && this.isOpen;) {
      if (Atomics.wait(this.#counters, NEWS, news, patienceMs) === "timed-out") {
        this.end(new NoDaemon("the daemon has stopped answering."));
      }
      news = Atomics.load(this.#counters, NEWS);
    }
  }
}

function revive({ message, reason, isNoDaemon }: Ending): StillframeError {
  return reason ? new Refused(message, reason) : new (isNoDaemon ? NoDaemon : StillframeError)(message);
}
