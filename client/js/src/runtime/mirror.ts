// A session that mirrors a running program: its sources, and the life of a stop.

import { writeSync } from "node:fs";

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { StillframeError, messageOf } from "../errors.js";
import { operation } from "../rpc.js";
import type { Call, Task } from "./calls.js";
import { Control, Restart } from "./control.js";
import { clip } from "./description.js";
import type { Heard } from "./line.js";
import { EVALUATED_WIDTH, type Hooks, Snapshot, describeWith } from "./snapshot.js";
import type { Site, Source } from "./source.js";
import type { Stream } from "./stream.js";
import { type Probe, Unable } from "./trigger.js";

const MOST_REJECTIONS = 3;
/** A program that reaches no statement this long after a pause is waiting, and is shown where it waits. */
const WAITING_MS = 100;

export function warn(error: unknown): void {
  writeSync(process.stderr.fd, `stillframe: ${messageOf(error)} The program runs on without a debugger.\n`);
}

export class Mirror {
  readonly control: Control;
  readonly #sources: Source[] = [];
  /** The stacks that the session has, but for the main one. */
  #stacks = new Map<Task, bigint>();
  #rejections = 0;
  /** The program's code that the debugger itself runs never stops. */
  #isProbing = false;
  #callback?: { id: bigint; isCancelled: boolean };

  constructor(
    readonly stream: Stream,
    private readonly hooks: Hooks,
    /** The stacks that have frames, the main one first. */
    private readonly tasks: () => [Task, ...Task[]],
  ) {
    this.control = new Control(stream, ({ watched, trigger }) => {
      if (watched) return "this runtime does not report its stores, so it takes no data breakpoints.";
      const lacksEvaluator = trigger?.condition.trim() && !hooks.evaluate;
      return lacksEvaluator ? "this runtime evaluates no expressions, so it takes no conditions." : undefined;
    });
    const lost = (error: StillframeError) => {
      this.control.disarm();
      warn(error);
    };
    stream.listen({ receive: this.#receive.bind(this), lost });
  }

  /** Adds a source, and waits for its breakpoints if there may be any. */
  define(source: Source): void {
    this.#sources.push(source);
    this.#send(source);
    this.stream.line.poll();
    if (!this.control.arming.wantsSources) return;
    try {
      this.stream.syncBlocking();
    } catch (error) {
      // A rejection and a loss are both dealt with as they are heard.
      if (!(error instanceof StillframeError)) throw error;
    }
  }

  /** Decides whether a statement stops. It gives the target of a goto. */
  reach(call: Call, site: Site, isFirst: boolean): pb.Range | undefined {
    if (this.#isBusy()) return undefined;
    const { arming } = this.control;
    const reached = arming.reached(call, site.source.topLevel.id, site, isFirst);
    let stop;
    try {
      this.#isProbing = true;
      stop = arming.decide(call, site, reached, this.#probe(call));
    } finally {
      this.#isProbing = false;
    }
    return stop && this.stop(stop, call.stack);
  }

  /** Blocks until a debugger lets the program go on, or the daemon is lost. */
  stop(stop: pb.Stop, task: Task): pb.Range | undefined {
    if (this.#isBusy()) return undefined;
    const { control, stream } = this;
    control.beginStop();
    let snapshot = this.#show(stop, task);
    let resume: pb.Resume | undefined;
    while (!resume && stream.isOpen) {
      stream.line.blockUntil(() => control.orders.length > 0);
      const order = control.orders.shift();
      if (order?.case === "callback") this.#answer(order.value, snapshot);
      if (order?.case === "rejected") snapshot = this.#show(stop, task);
      if (order?.case === "resume") resume = order.value;
    }
    this.#rejections = 0;
    stream.batch.add(operation("resetSession", { keepStacks: true }));
    stream.flush();
    const stepping = this.tasks().find((it) => (this.#stacks.get(it) ?? 0n) === resume?.stack);
    return control.endStop(resume, snapshot.frames, stepping?.top);
  }

  /** Ends an evaluation that no one waits for any longer, such as an endless loop. */
  checkCancelled(): void {
    if (this.#callback && (this.#callback.isCancelled || !this.stream.isOpen)) throw new Unable("it was cancelled.");
  }

  #isBusy(): boolean {
    return this.#isProbing || this.control.isStopped;
  }

  #send(source: Source): void {
    source.send(this.stream.batch);
    // Together, several large ones could pass the limit on a message.
    this.stream.flush();
  }

  #show(stop: pb.Stop, stopped: Task): Snapshot {
    const { batch } = this.stream;
    const [main, ...others] = this.tasks();
    const before = this.#stacks;
    for (const [task, stack] of before) if (!others.includes(task)) batch.add(operation("destroyStack", { stack }));
    this.#stacks = new Map(others.map((task) => [task, before.get(task) ?? this.#createStack(task)]));

    const snapshot = new Snapshot(batch, this.hooks, this.#sources);
    const tops = new Map(
      [main, ...others].map((task) => [task, snapshot.sendFrames(task, this.#stacks.get(task) ?? 0n)]),
    );
    // Every debugger asks for these at once.
    const top = tops.get(stopped);
    if (top) snapshot.sendVariables(top);
    const value = { stop: { ...stop, stack: this.#stacks.get(stopped) ?? 0n }, captured: top ? [top] : [] };
    this.stream.send({ case: "stopped", value });
    return snapshot;
  }

  #createStack({ name }: Task): bigint {
    const id = this.stream.batch.newId();
    this.stream.batch.add(operation("createStack", { id, name: clip(name, 200) }));
    return id;
  }

  #answer(callback: pb.Callback, snapshot: Snapshot): void {
    this.#callback = { id: callback.id, isCancelled: false };
    const value = snapshot.answer(callback);
    this.#callback = undefined;
    this.stream.send({ case: "reply", value });
  }

  #probe({ variables }: Call): Probe {
    const evaluate = (expression: string) => {
      if (!this.hooks.evaluate) throw new Unable("this runtime evaluates no expressions.");
      return this.hooks.evaluate(expression, variables, pb.Purpose.WATCH);
    };
    const show = (value: unknown) =>
      typeof value === "string" ? clip(value, EVALUATED_WIDTH) : describeWith(this.hooks, value, EVALUATED_WIDTH).text;
    return { holds: (condition) => Boolean(evaluate(condition)), show: (expression) => show(evaluate(expression)) };
  }

  #receive(heard: Heard): void {
    if (heard.case === "rejected") this.#startAfresh(heard.value);
    if (heard.case === "cancel" && this.#callback?.id === heard.value) this.#callback.isCancelled = true;
    if (heard.case === "pause") setTimeout(this.#pauseIfWaiting.bind(this), WAITING_MS).unref();
    this.control.receive(heard);
  }

  #startAfresh(rejected: pb.Rejected): void {
    // What is refused again and again will be refused for ever.
    if (++this.#rejections > MOST_REJECTIONS) {
      this.stream.line.end(new StillframeError(`the daemon refuses this program's state: ${rejected.message}.`));
      return;
    }
    this.stream.afresh();
    this.#stacks.clear();
    for (const source of this.#sources) this.#send(source);
  }

  #pauseIfWaiting(): void {
    if (!this.control.arming.isPausing) return;
    const tasks = this.tasks();
    try {
      this.stop(create(pb.StopSchema, { reason: pb.StopReason.PAUSE }), tasks.find((task) => task.top) ?? tasks[0]);
    } catch (error) {
      // No frame is running that this could unwind, so the restart ends as a step would.
      if (!(error instanceof Restart)) throw error;
    }
  }
}
