// A runtime's stream of batches.

import { randomBytes } from "node:crypto";

import { type MessageInitShape, create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { NoDaemon, type ReasonName, Refused, type StillframeError } from "../errors.js";
import type { Request } from "../rpc.js";
import { Target } from "../target.js";
import { Batch } from "./batch.js";
import { Bridge, FLUSH_MS, type Heard, PATIENCE_MS } from "./bridge.js";
import { piecesOf } from "./text.js";

/** After this many messages that are no batch, an empty batch lets a slow daemon hold the program back. */
const MOST_BETWEEN_BATCHES = 256;

export interface Listener {
  /** Takes each message of the daemon's: from the event loop, or while the stream waits. */
  receive?: (heard: Heard) => void;
  /** Hears that the daemon is gone, and did not come back within its `--rejoin-ms`. */
  lost?: (error: StillframeError) => void;
  /** Hears that a mirror goes on without a daemon that may yet return. */
  missed?: (error: StillframeError) => void;
}

/** A batch whose answer someone waits for. */
interface Awaited {
  sequence: bigint;
  outcome?: { response?: pb.ApplyResponse } | Refused;
}

/**
 * Sends its `batch` when that is full, on a timer, or when asked. No operation waits for an answer.
 *
 * If the daemon restarts, it joins again and sends what was lost. Once the daemon is gone for good, it drops all.
 * A mirror does not wait for one that is lost or frozen. If too much piles up, it is dropped, and a batch is rejected.
 */
export class Stream {
  /** @internal */
  readonly welcome: pb.Welcome;
  readonly batch: Batch;
  /** @internal */
  readonly bridge: Bridge;
  /** What came before anyone listened. */
  readonly #early: Heard[] = [];
  #listener: Listener = { receive: (heard) => heard.case !== "applied" && this.#early.push(heard) };
  #awaited: Awaited[] = [];
  #sent = 0n;
  #sinceBatch = 0;
  #isAfresh = false;
  /** The batches that were on their way when one was rejected. They fail too, which is no news. */
  #doomed = 0;
  #rejection?: Refused;
  #timer?: NodeJS.Timeout;
  #sentAt = 0;

  /** Joins a session, or throws. It blocks until then. */
  constructor(hello: MessageInitShape<typeof pb.HelloSchema>, target: Target = Target.fromEnv()) {
    const receive = (heard: Heard) => {
      this.#receive(heard);
    };
    this.bridge = new Bridge(
      target,
      { ...create(pb.HelloSchema, hello), key: hello.key?.length ? hello.key : randomBytes(32) },
      receive,
      (error) => this.#listener.lost?.(error),
      (error) => this.#listener.missed?.(error),
    );
    this.bridge.blockUntil(() => this.#early.length > 0, PATIENCE_MS);
    const first = this.#early.shift();
    if (first?.case !== "welcome") throw this.#ended();
    this.welcome = first.value;
    this.batch = new Batch(first.value.firstId, (isFull) => {
      if (isFull) this.flush();
      else this.#timer = this.#timer?.refresh() ?? setTimeout(this.flush.bind(this), FLUSH_MS).unref();
    });
  }

  /** The session's id. */
  get session(): string {
    return this.welcome.session;
  }

  get isOpen(): boolean {
    return this.bridge.isOpen;
  }

  /** Passes on the daemon's messages, from the first `Armed` on. */
  listen(listener: Listener): void {
    this.#listener = listener;
    for (const heard of this.#early.splice(0)) listener.receive?.(heard);
  }

  /** Sends a message, after all that came before it. */
  send(kind: Request<"run">["kind"]): void {
    const needsBatch = !this.batch.isEmpty || ++this.#sinceBatch > MOST_BETWEEN_BATCHES;
    this.bridge.send(create(pb.RunRequestSchema, { batch: needsBatch ? this.#takeBatch(false) : undefined, kind }));
  }

  /** Reports the program's output. */
  write(channel: pb.Channel, text: string, breakpoint = 0n): void {
    for (const piece of piecesOf(text)) this.send({ case: "output", value: { channel, text: piece, breakpoint } });
  }

  flush(): void {
    if (!this.batch.isEmpty) this.#sendBatch(false);
  }

  /** Sees that the batch goes soon, even if the program now blocks or never yields to the event loop. @internal */
  flushSoon(): void {
    const { batch, bridge } = this;
    if (batch.isEmpty) return;
    const canWait = performance.now() - this.#sentAt < FLUSH_MS && !this.#isAfresh && !this.#rejection;
    if (canWait && batch.copyTo(bridge.standby)) {
      batch.beforeUse = this.#withdraw;
      bridge.standby.offer(this.#sent + 1n);
    } else {
      this.flush();
    }
  }

  /**
   * Waits until all so far is applied, and gives what the last batch did, unless a restart lost that answer.
   *
   * After a rejection it throws `Refused`, once. All that was added since the rejected batch is then dropped.
   */
  async sync(): Promise<pb.ApplyResponse | undefined> {
    const awaited = this.#ask();
    await this.bridge.until(() => awaited.outcome !== undefined);
    return this.#answer(awaited);
  }

  /** The same, for a program that cannot `await`. @internal */
  syncBlocking(): pb.ApplyResponse | undefined {
    const isAbsent = () => this.bridge.presence !== "here";
    this.bridge.poll();
    if (isAbsent()) throw new NoDaemon("the daemon is away.");
    const awaited = this.#ask();
    this.bridge.blockUntil(() => awaited.outcome !== undefined || isAbsent());
    return this.#answer(awaited);
  }

  /** Says that the program no longer waits for a debugger. The answer shows when the daemon is back. @internal */
  ranOn(): void {
    this.bridge.send(create(pb.RunRequestSchema, { batch: this.#takeBatch(true), kind: { case: "ranOn", value: {} } }));
  }

  /** For a mirror, after a rejection: has the next batch empty the session, of its symbols too. */
  afresh(): void {
    this.batch.clear();
    [this.#isAfresh, this.#rejection] = [true, undefined];
  }

  /** Says that the program has ended, and blocks until the daemon has taken everything. */
  close(exitCode = 0, cause = ""): void {
    this.send({ case: "exited", value: { code: exitCode, cause } });
    const { bridge } = this;
    while (bridge.isOpen && bridge.presence !== "silent") {
      const { presence } = bridge;
      bridge.blockUntil(() => bridge.presence !== presence, presence === "here" ? Infinity : this.welcome.graceMs);
    }
    bridge.end(new NoDaemon("the daemon has stopped answering."));
  }

  readonly #withdraw = (): void => {
    this.batch.beforeUse = undefined;
    if (!this.bridge.withdraw()) return;
    this.batch.take();
    this.#sent++;
  };

  #sendBatch(acknowledge: boolean): void {
    const batch = this.#takeBatch(acknowledge);
    if (batch) this.bridge.send(create(pb.RunRequestSchema, { batch }));
  }

  #takeBatch(acknowledge: boolean): pb.StreamBatch | undefined {
    // What follows a rejected batch may depend on it.
    if (this.#rejection) {
      this.batch.clear();
      return undefined;
    }
    const batch = { ...this.batch.take(), sequence: ++this.#sent, afresh: this.#isAfresh, acknowledge };
    [this.#isAfresh, this.#sinceBatch, this.#sentAt] = [false, 0, performance.now()];
    return batch;
  }

  #ask(): Awaited {
    this.#sendBatch(true);
    const awaited = { sequence: this.#sent, outcome: this.#rejection };
    if (!awaited.outcome) this.#awaited.push(awaited);
    return awaited;
  }

  #answer({ outcome }: Awaited): pb.ApplyResponse | undefined {
    if (!outcome) throw this.#ended();
    if (!(outcome instanceof Refused)) return outcome.response;
    if (outcome === this.#rejection) {
      this.batch.clear();
      this.#rejection = undefined;
    }
    throw outcome;
  }

  #ended(): StillframeError {
    return this.bridge.failure ?? new NoDaemon("the stream has ended.");
  }

  #receive(heard: Heard): void {
    if (heard.case === "applied") this.#settle(heard.value.sequence, { response: heard.value.response });
    if (heard.case === "welcome") this.#settle(heard.value.sequence, {});
    if (heard.case === "rejected") {
      this.batch.beforeUse?.();
      if (this.#doomed-- > 0) return;
      const { sequence, message, reason, operation } = heard.value;
      this.#rejection = new Refused(message, pb.Reason[reason] as ReasonName, operation);
      this.#settle(this.#sent, this.#rejection);
      [this.#doomed, this.#sent] = [Number(this.#sent - sequence), sequence - 1n];
    }
    this.#listener.receive?.(heard);
  }

  #settle(through: bigint, outcome: Awaited["outcome"]): void {
    for (const awaited of this.#awaited) if (awaited.sequence <= through) awaited.outcome = outcome;
    this.#awaited = this.#awaited.filter((awaited) => !awaited.outcome);
  }
}
