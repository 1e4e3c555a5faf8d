// A call of `DebugService.Run` that outlasts a restart of the daemon. It lives on the stream's own thread.

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import type { Connection } from "../connection.js";
import { NoDaemon } from "../errors.js";
import { Feed, type Opened, greeted } from "../feed.js";
import { Queue } from "../iterables.js";
import { isTransient } from "../retry.js";
import { promised } from "../rpc.js";
import { LONGEST_OUTPUT } from "./bridge.js";

/** Batches are kept until they are confirmed, so this often one asks to be. */
const CONFIRM_EVERY = 16;

type Said = pb.RunRequest["kind"];

export class Link {
  /** How many batches the daemon has applied or rejected. */
  settled = 0;
  readonly #feed = new Feed((signal) => this.#join(signal));
  #outbox?: Queue<pb.RunRequest>;
  #graceMs = 0;
  // What a daemon that comes back must hear again.
  readonly #names: string[] = [];
  readonly #unconfirmed: pb.StreamBatch[] = [];
  #stopped?: Said;
  #exited?: Said;
  #namesSent = 0;

  constructor(
    private readonly connection: Connection,
    private hello: pb.Hello,
  ) {}

  /** The daemon's messages until the program has ended. Each `Welcome` but the first says that it has joined again. */
  async *responses(): AsyncGenerator<pb.RunResponse, void> {
    for (let response: pb.RunResponse | undefined = await this.#feed.open(); response; response = await this.#next()) {
      const { kind } = response;
      if (kind.case === "applied" || kind.case === "rejected") {
        this.#settle(this.#unconfirmed.findIndex((batch) => batch.sequence === kind.value.sequence) + 1);
      }
      if (kind.case === "resume") this.#stopped = undefined;
      yield response;
    }
    if (!this.#exited) throw new NoDaemon("the daemon ended the stream.");
  }

  send(request: pb.RunRequest): void {
    const { batch, kind } = request;
    if (batch) {
      for (const name of batch.names) this.#names.push(name);
      batch.acknowledge ||= (this.settled + this.#unconfirmed.length + 1) % CONFIRM_EVERY === 0;
      this.#unconfirmed.push(batch);
    }
    if (kind.case === "stopped") this.#stopped = kind;
    if (kind.case === "exited") this.#exited = kind;
    this.#transmit(request);
  }

  async #next(): Promise<pb.RunResponse | undefined> {
    try {
      return await this.#feed.next(this.#graceMs);
    } catch (error) {
      throw isTransient(error) ? new NoDaemon(`lost the daemon at ${this.connection.target.address}.`) : error;
    }
  }

  async #join(signal: AbortSignal): Promise<Opened<pb.RunResponse>> {
    this.#outbox?.end();
    this.#outbox = undefined;
    const outbox = new Queue(create(pb.RunRequestSchema, { kind: { case: "hello", value: this.hello } }));
    const opened = await greeted(this.connection.stream("run", outbox, signal));
    const { kind } = opened.first;
    const { session, writer, sequence, graceMs } = promised(kind.case === "welcome" ? kind.value : undefined);
    this.hello = create(pb.HelloSchema, { ...this.hello, target: { case: "session", value: session }, writer });
    [this.#outbox, this.#graceMs, this.#namesSent] = [outbox, graceMs, 0];

    this.#settle(this.#unconfirmed.findLastIndex((batch) => batch.sequence <= sequence) + 1);
    for (const batch of this.#unconfirmed) this.#transmit(create(pb.RunRequestSchema, { batch }));
    for (const kind of [this.#stopped, this.#exited]) if (kind) this.#transmit(create(pb.RunRequestSchema, { kind }));
    return opened;
  }

  #settle(count: number): void {
    this.settled += this.#unconfirmed.splice(0, count).length;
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
