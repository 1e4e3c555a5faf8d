// The helper for a runtime that keeps its state in the daemon.

import * as pb from "stillframe/v1";

import { Connection } from "../connection.js";
import { toSymbolRef } from "../names.js";
import { type Request, operation, promised } from "../rpc.js";
import { Session } from "../session.js";
import { Target } from "../target.js";
import type { Watcher } from "../watcher.js";
import type { Activation, Breakpoint, Spot } from "./arming.js";
import type { Batch } from "./batch.js";
import { Control, Restart, type Thrown } from "./control.js";
import { takeVariable } from "./environment.js";
import { type Language, probe } from "./language.js";
import { Lifecycle } from "./lifecycle.js";
import { type LineMap, UNEDITED, mapLines } from "./line-map.js";
import { Stream } from "./stream.js";
import type { Probe } from "./trigger.js";

/** The parts of a `Call` that are the runtime's to give. */
type Call = Pick<
  NonNullable<Request<"createFrame">["call"]>,
  "arguments" | "receiver" | "callSite" | "stack" | "environment"
>;

export interface HostedOptions extends Language {
  /** What the language calls a method's receiver. */
  receiverName?: string;
  /** It calls `raised`. */
  reportsExceptions?: boolean;
  /** It lets `Restart` pass. */
  restartsFrames?: boolean;
  /** It goes where `at` says. */
  jumps?: boolean;
  /** Runs an Initialize, Terminate or event handler. Giving this turns on the session's `lifecycle`. */
  runDue?: (due: pb.Due) => Promise<unknown>;
  target?: Target;
}

/** A frame that `Hosted.call` has pushed. */
export class Frame implements Activation {
  readonly id: bigint;
  readonly procedure: pb.Symbol;
  readonly stack: bigint;
  readonly caller?: Frame;
  /** The version of its procedure that it runs. */
  version = 0;
  /** The statement that it has reached. */
  spot?: Spot;
  /** @internal */
  lines: LineMap = UNEDITED;
  /** The count of edits as of which `lines` is right. @internal */
  edits: number;

  /** @internal */
  constructor(id: bigint, procedure: pb.Symbol, stack: bigint, caller: Frame | undefined, edits: number) {
    [this.id, this.procedure, this.stack, this.caller, this.edits] = [id, procedure, stack, caller, edits];
  }

  get path(): string {
    return this.procedure.path;
  }
}

/** Decides each stop in the program's own process. The daemon evaluates conditions, log messages and watches. */
export class Hosted {
  /** For reads, which wait for a daemon that restarts. Writes go through `apply` or `batch`. */
  readonly session: Session;
  /** Takes writes that need no answer. `settle` before reading what they wrote. */
  readonly batch: Batch;
  readonly #lifecycle?: Lifecycle;
  readonly #control: Control;
  readonly #frames = new Map<bigint, Frame>();
  readonly #tops = new Map<bigint, Frame | undefined>();
  #watcher?: Watcher;
  #edits = 0;
  #settledWrites = 0;

  private constructor(
    private readonly stream: Stream,
    target: Target,
    ignoresCase: boolean,
    private readonly dialect: pb.Dialect | undefined,
    runDue: HostedOptions["runDue"],
  ) {
    this.session = new Session(new Connection(target, stream.welcome.rejoinMs), stream.session);
    this.batch = stream.batch;
    this.#lifecycle = runDue && new Lifecycle(this.session, runDue, (confirmation) => this.apply(confirmation));
    this.#control = new Control(stream, () => undefined, ignoresCase);
    stream.listen({
      receive: (heard) => {
        if (heard.case === "applied") this.#lifecycle?.hear(heard.value.response?.receipt?.due ?? []);
        if (heard.case === "welcome") this.#noteEdit();
        this.#control.receive(heard);
      },
      lost: () => this.#watcher?.close(),
    });
  }

  /** Joins a session as its runtime. There is no running on without a daemon, so this and later calls may fail. */
  static async open(session: string, options: HostedOptions = {}): Promise<Hosted> {
    const { target = Target.fromEnv(), runDue, ...abilities } = options;
    const { id, profile } = await new Session(new Connection(target), session).describe();
    const runtime = { ...abilities, records: true, terminates: true };
    const stream = new Stream({ target: { case: "session", value: id }, runtime }, target);
    const hosted = new Hosted(stream, target, profile?.ignoreCase ?? false, options.dialect, runDue);
    await hosted.apply(operation("configureSession", { settings: { lifecycle: runDue !== undefined } }));
    hosted.#watcher = await hosted.session.watch();
    hosted.#followEdits(hosted.#watcher).catch(() => undefined);
    return hosted;
  }

  /** With `wait` or `STILLFRAME_WAIT=1`, waits until a debugger has set its breakpoints. */
  async start(wait = false): Promise<void> {
    if (takeVariable("STILLFRAME_WAIT") === "1" || wait)
      await this.stream.bridge.until(() => this.#control.arming.isConfigured);
  }

  /**
   * Applies one operation, and then runs what is due. It gives the result, unless a restart lost that.
   *
   * After `close` it does nothing, so a program that unwinds leaves its last state as it was.
   */
  async apply(operation: pb.Operation): Promise<pb.OperationResult["kind"] | undefined> {
    if (!this.stream.isOpen && !this.stream.bridge.failure) return undefined;
    const result = await this.#write(operation);
    await this.#lifecycle?.catchUp();
    return result;
  }

  /** Waits until every write so far is applied. */
  async settle(): Promise<void> {
    if (this.batch.writes !== this.#settledWrites) await this.#sync();
  }

  /**
   * Pushes a frame, runs `body`, and pops it. If a debugger restarts the frame, `body` runs again.
   *
   * With `holdResult`, a function's result stays in a temporary. It gives the frame's id, which is that temporary's.
   */
  async call(
    procedure: pb.Symbol,
    call: Call & { holdResult?: boolean },
    body: (frame: Frame) => Promise<void>,
  ): Promise<bigint> {
    const { stack = 0n, holdResult } = call;
    const frame = new Frame(this.batch.newId(), procedure, stack, this.#tops.get(stack), this.#edits);
    const value = { ...call, procedure: toSymbolRef(procedure.id), id: frame.id };
    const pushed = await this.#write(operation("pushFrame", { frame: { case: "call", value } }));
    this.#frames.set(frame.id, frame);
    this.#tops.set(stack, frame);
    let hasReturned = false;
    try {
      frame.version = pushed?.case === "pushFrame" ? pushed.value.version : await this.#versionOf(frame);
      await this.#runRestarting(frame, body);
      hasReturned = true;
      return frame.id;
    } finally {
      this.#frames.delete(frame.id);
      this.#tops.set(stack, frame.caller);
      this.#control.arming.leave(frame);
      await this.apply(operation("popFrame", { frame: frame.id, holdResult: holdResult && hasReturned }));
    }
  }

  /**
   * Says that a statement is about to run, and waits while the program is stopped there.
   *
   * If it gives a statement, run that one instead. If the frame cannot get there, call `at` again for the same one.
   */
  async at(frame: Frame, spot: Spot): Promise<Spot | undefined> {
    const { arming } = this.#control;
    this.stream.bridge.poll();
    if (this.stream.bridge.failure) throw this.stream.bridge.failure;
    if (arming.isWatching) await this.settle();
    await this.#lifecycle?.catchUp();
    const isFirst = !frame.spot;
    frame.spot = spot;
    this.batch.advance(frame.id, spot.line, spot.column);

    const module = frame.procedure.parent;
    const present = arming.modules.has(module) ? (await this.#linesOf(frame))(spot) : undefined;
    const reached = arming.reached(frame, module, present, isFirst);
    const stop = arming.decide(frame, spot, reached, await this.#probe(frame, reached));
    return stop && this.#stop(stop, frame);
  }

  /** Says that the program has thrown in this frame, and stops if a debugger asks. It gives what `at` gives. */
  async raised(frame: Frame, thrown: Thrown, caught = true): Promise<Spot | undefined> {
    const trace = (top?: Frame): string[] =>
      top ? [`${top.path}:${String(top.spot?.line)}`, ...trace(top.caller)] : [];
    this.batch.raise(frame.id, !caught, thrown.typeName, thrown.message);
    const stop = this.#control.stopFor(thrown, !caught, () => trace(frame));
    return stop && this.#stop(stop, frame);
  }

  /** Shows what the program wrote in the IDE too, and keeps it in history. It prints nothing. */
  output(text: string, { stderr = false } = {}): void {
    this.#control.output(text, stderr, true);
  }

  /** Says that the program has ended. The frames that it still has stay in the session, to be looked at. */
  close(exitCode = 0, cause = ""): void {
    this.#watcher?.close();
    this.stream.close(exitCode, cause);
  }

  async #write(operation: pb.Operation): Promise<pb.OperationResult["kind"] | undefined> {
    // In a batch of its own, so that its rejection takes nothing else with it.
    this.stream.flush();
    this.batch.add(operation);
    return (await this.#sync())?.results[0]?.kind;
  }

  async #sync(): Promise<pb.ApplyResponse | undefined> {
    const { writes } = this.batch;
    const response = await this.stream.sync();
    this.#settledWrites = writes;
    return response;
  }

  async #runRestarting(frame: Frame, body: (frame: Frame) => Promise<void>): Promise<void> {
    for (;;) {
      try {
        await body(frame);
        return;
      } catch (error) {
        if (!(error instanceof Restart && error.activation === frame)) throw error;
      }
      [frame.spot, frame.lines, frame.edits] = [undefined, UNEDITED, this.#edits];
      await this.apply(operation("restartFrame", { frame: frame.id }));
      frame.version = await this.#versionOf(frame);
    }
  }

  async #versionOf({ id }: Frame): Promise<number> {
    return promised((await this.session.call("getFrame", { frame: id })).frame).version;
  }

  async #stop(stop: pb.Stop, frame: Frame): Promise<Spot | undefined> {
    const control = this.#control;
    await this.#sync();
    control.beginStop();
    this.stream.send({ case: "stopped", value: { stop: { ...stop, stack: frame.stack } } });
    const resumption = () => control.orders.find((order) => order.case === "resume")?.value;
    await this.stream.bridge.until(() => resumption() !== undefined);
    if (this.stream.bridge.failure) throw this.stream.bridge.failure;
    // The watcher's news of an edit at this stop may still be on its way.
    this.#noteEdit();
    const resume = resumption();
    return control.endStop(resume, this.#frames.get(resume?.frame ?? 0n), this.#tops.get(resume?.stack ?? 0n));
  }

  async #probe(frame: Frame, reached: Breakpoint[]): Promise<Probe> {
    const triggers = reached.map(({ trigger }) => trigger);
    if (triggers.some(({ condition, shown }) => condition || shown.length > 0)) await this.settle();
    return probe(this.session, frame.id, triggers, this.dialect);
  }

  async #linesOf(frame: Frame): Promise<LineMap> {
    if (frame.edits !== this.#edits) {
      frame.edits = this.#edits;
      frame.lines = await mapLines(this.session, frame.id, frame.procedure.parent);
    }
    return frame.lines;
  }

  async #followEdits(watcher: Watcher): Promise<void> {
    while (await watcher.next()) this.#noteEdit();
  }

  #noteEdit(): void {
    this.#edits++;
    if (this.#lifecycle) this.#lifecycle.mayHaveMissed = true;
  }
}
