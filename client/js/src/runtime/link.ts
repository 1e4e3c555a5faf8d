// A call of `DebugService.Run` that outlasts a restart of the daemon. It lives on the stream's own thread.

import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { create, toBinary } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import type { Connection } from "../connection.js";
import { NoDaemon } from "../errors.js";
import { Feed, type Opened, greeted } from "../feed.js";
import { nodeOf } from "../headers.js";
import { Queue } from "../iterables.js";
import { INTERVAL_MS, silent, takePulse } from "../pulse.js";
import { isTransient } from "../retry.js";
import { promised } from "../rpc.js";
import type { Presence } from "./bridge.js";
import { LONGEST_OUTPUT } from "./text.js";

/** Batches are kept until they are confirmed, so this often one asks to be. */
const CONFIRM_EVERY = 16;
/** So much is kept for an absent daemon. It rejects the batch after a gap, and the mirror then starts afresh. */
const MOST_BYTES_ABSENT = 32 << 20;
/** A stop is kept for this many grace periods while the daemon is away, which is time to restart it by hand. */
const GRACES_OF_A_STOP = 5;
const LAPSE = create(pb.LapseSchema, { cause: "the daemon was away" });

type Said = pb.RunRequest["kind"];

export class Link {
  /** How many batches the daemon has applied or rejected, or will never see. */
  #settled = 0;
  #presence: Presence = "here";
  #missing?: NodeJS.Timeout;
  #bytesAbsent = 0;
  /** The newest of the batches that there was no room for. */
  #spilt?: pb.StreamBatch;
  #heard = 0;
  readonly #feed = new Feed((signal, isAgain) => this.#join(signal, isAgain));
  #outbox?: Queue<pb.RunRequest>;
  #graceMs = 0;
  // What a daemon that comes back must hear again.
  readonly #names: string[] = [];
  readonly #unconfirmed: pb.StreamBatch[] = [];
  #stopped?: Said;
  #exited?: Said;
  #namesSent = 0;

  /** `report` hears of each change in a mirror's presence, and of what the user should be told. */
  constructor(
    private readonly connection: Connection,
    private hello: pb.Hello,
    private readonly report: (presence: Presence, warning?: string) => void,
    /** Whether the program is held for a debugger. */
    private readonly isHolding: () => boolean,
  ) {}

  /** How many batches need not hold the program back. */
  get passed(): number {
    return this.#settled + (this.#presence === "here" ? 0 : this.#unconfirmed.length);
  }

  /** The daemon's messages until the program has ended. Each `Welcome` but the first says that it has joined again. */
  async *responses(): AsyncGenerator<pb.RunResponse, void> {
    for (let response: pb.RunResponse | undefined = await this.#feed.open(); response; response = await this.#next()) {
      const { kind } = response;
      if (this.#heard++ === 0 && this.hello.mirror) void this.#watch();
      this.#note("here");
      if (kind.case === "applied" || kind.case === "rejected") {
        this.#settle(this.#unconfirmed.findIndex((batch) => batch.sequence === kind.value.sequence) + 1);
      }
      // It may come as the program ends, when its own thread hears nothing more.
      if (kind.case === "notice") tell(kind.value.text);
      if (kind.case === "resume") this.#stopped = undefined;
      yield response;
    }
    if (!this.#exited) throw new NoDaemon("the daemon ended the stream.");
  }

  send(request: pb.RunRequest): void {
    const { batch, kind } = request;
    for (const name of batch?.names ?? []) this.#names.push(name);
    // A daemon that comes back lacks the values that were captured with the stop.
    if (kind.case === "stopped") this.#stopped = { ...kind, value: { ...kind.value, captured: [] } };
    if (kind.case === "ranOn") this.#stopped = undefined;
    if (kind.case === "exited") this.#exited = kind;
    if (this.#hasRoomFor(request)) {
      if (batch) this.#keep(batch);
      this.#transmit(request);
      return;
    }
    if (batch && this.#spilt) {
      batch.environment = { ...this.#spilt.environment, ...batch.environment };
      this.#settled++;
    }
    this.#spilt = batch ?? this.#spilt;
    if (kind.case && kind.case !== "output") this.#transmit({ ...request, batch: undefined });
  }

  #hasRoomFor(request: pb.RunRequest): boolean {
    if (this.#presence === "here") return true;
    if (this.#bytesAbsent > MOST_BYTES_ABSENT) return false;
    this.#bytesAbsent += toBinary(pb.RunRequestSchema, request).length;
    if (this.#bytesAbsent > MOST_BYTES_ABSENT) this.report(this.#presence, this.#lost().message);
    return true;
  }

  #keep(batch: pb.StreamBatch): void {
    batch.acknowledge ||= (this.#settled + this.#unconfirmed.length + 1) % CONFIRM_EVERY === 0;
    this.#unconfirmed.push(batch);
  }

  /** It shows the daemon the gap before it, if there is one. */
  #sendSpilt(): void {
    const batch = this.#spilt;
    [this.#spilt, this.#bytesAbsent] = [undefined, 0];
    if (!batch) return;
    this.#keep(batch);
    this.#transmit(create(pb.RunRequestSchema, { batch }));
  }

  #note(presence: Presence, warning?: string): void {
    if (presence === this.#presence || !this.hello.mirror) return;
    this.#presence = presence;
    clearTimeout(this.#missing);
    if (presence === "here") this.#sendSpilt();
    if (presence === "away") {
      const miss = this.#note.bind(this, "missed", this.#lost().message);
      this.#missing = setTimeout(miss, Math.min(this.#graceMs * GRACES_OF_A_STOP, 2 ** 31 - 1));
    }
    this.report(presence, warning);
  }

  /** Frees the program from a daemon that it waits for, and that gives no sign of life. */
  async #watch(): Promise<never> {
    for (;;) {
      const heard = this.#heard;
      const isOwed = () => this.#exited !== undefined || this.#unconfirmed.some((batch) => batch.acknowledge);
      const isOverdue = () => this.#presence === "here" && heard === this.#heard && (this.isHolding() || isOwed());
      await sleep(this.isHolding() ? INTERVAL_MS : INTERVAL_MS / 2);
      if (!isOverdue() || (await this.#showsLife())) continue;
      // A daemon that has just died ends the call by itself.
      await sleep(INTERVAL_MS / 10);
      if (isOverdue()) this.#note("silent", silent(this.connection.target).message);
    }
  }

  /** A stop is worth the daemon's grace period more. */
  async #showsLife(): Promise<boolean> {
    const node = nodeOf(create(pb.RunRequestSchema, { kind: { case: "hello", value: this.hello } }));
    const ask = (patienceMs?: number) => takePulse(this.connection.target, node, patienceMs);
    const sign = await ask();
    return this.isHolding() ? sign !== "silence" || (await ask(this.#graceMs)) === "answer" : sign === "answer";
  }

  #lost(): NoDaemon {
    return new NoDaemon(`lost the daemon at ${this.connection.target.address}.`);
  }

  async #next(): Promise<pb.RunResponse | undefined> {
    try {
      return await this.#feed.next(this.connection.rejoinMs);
    } catch (error) {
      throw isTransient(error) ? this.#lost() : error;
    }
  }

  async #join(signal: AbortSignal, isAgain: boolean): Promise<Opened<pb.RunResponse>> {
    if (isAgain && this.#presence !== "missed") this.#note("away");
    this.#outbox?.end();
    this.#outbox = undefined;
    // What has since been unset may live on in the program's values.
    if (isAgain && Object.keys(this.hello.environment).length > 0) Object.assign(this.hello.environment, process.env);
    const outbox = new Queue(create(pb.RunRequestSchema, { kind: { case: "hello", value: this.hello } }));
    const opened = await greeted(this.connection.stream("run", outbox, signal));
    const { kind } = opened.first;
    const { session, writer, sequence, graceMs } = promised(kind.case === "welcome" ? kind.value : undefined);
    this.hello = create(pb.HelloSchema, { ...this.hello, target: { case: "session", value: session }, writer });
    [this.#outbox, this.#graceMs, this.#namesSent] = [outbox, graceMs, 0];

    this.#settle(this.#unconfirmed.findLastIndex((batch) => batch.sequence <= sequence) + 1);
    for (const batch of this.#unconfirmed) this.#transmit(create(pb.RunRequestSchema, { batch }));
    const lapse: Said | undefined = this.#exited && this.#spilt && { case: "lapse", value: LAPSE };
    this.#sendSpilt();
    for (const kind of [this.#stopped, lapse, this.#exited]) {
      if (kind) this.#transmit(create(pb.RunRequestSchema, { kind }));
    }
    return opened;
  }

  #settle(count: number): void {
    this.#settled += this.#unconfirmed.splice(0, count).length;
  }

  #transmit(request: pb.RunRequest): void {
    const [outbox, { batch, kind }] = [this.#outbox, request];
    if (!outbox || (!batch && absorbs(outbox.waiting.at(-1)?.kind, kind))) return;
    outbox.push({ ...request, batch: batch && { ...batch, names: this.#names.slice(this.#namesSent) } });
    if (batch) this.#namesSent = this.#names.length;
    if (kind.case === "exited") outbox.end();
  }
}

/** Writes that follow one another travel as one. */
function absorbs(waiting: Said | undefined, next: Said): boolean {
  if (waiting?.case !== "output" || next.case !== "output") return false;
  const [first, second] = [waiting.value, next.value];
  const isAlike = first.channel === second.channel && first.breakpoint === second.breakpoint;
  if (!isAlike || first.text.length + second.text.length > LONGEST_OUTPUT) return false;
  first.text += second.text;
  return true;
}

function tell(text: string): void {
  try {
    writeSync(2, `stillframe: ${text}\n`);
  } catch {
    // The program has closed its standard error.
  }
}
