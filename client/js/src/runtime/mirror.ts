// A session that mirrors a running program: its sources, and the life of a stop.

import { writeSync } from "node:fs";

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { StillframeError, messageOf } from "../errors.js";
import { Answers, type Picture, evaluate } from "./answers.js";
import type { Spot } from "./arming.js";
import type { Heard } from "./bridge.js";
import type { Call, Task } from "./calls.js";
import { Control, Restart, type Thrown } from "./control.js";
import { type Hooks, describe } from "./description.js";
import { Recorder, type Recording } from "./recorder.js";
import { Snapshot } from "./snapshot.js";
import type { Site, Source } from "./source.js";
import { Stacks } from "./stacks.js";
import type { Stream } from "./stream.js";
import { EVALUATED_WIDTH, clip } from "./text.js";
import type { Probe } from "./trigger.js";

const MOST_REJECTIONS = 3;
/** A program that reaches no statement this long after a pause is waiting, and is shown where it waits. */
const WAITING_MS = 100;

export function warn(error: unknown): void {
  writeSync(process.stderr.fd, `stillframe: ${messageOf(error)} The program runs on without a debugger.\n`);
}

export class Mirror {
  readonly control: Control;
  readonly #sources: Source[] = [];
  readonly #byPath = new Map<string, Source>();
  #view: { stacks: Stacks; picture: Picture; recorder?: Recorder };
  #rejections = 0;
  /** The program's code that the debugger itself runs never stops. */
  #isProbing = false;
  #callback?: { id: bigint; isCancelled: boolean };

  constructor(
    readonly stream: Stream,
    private readonly hooks: Hooks,
    /** The stacks that have frames, the main one first. */
    private readonly tasks: () => [Task, ...Task[]],
    private readonly recording?: Recording,
  ) {
    this.#view = this.#newView();
    this.control = new Control(stream, ({ watched, trigger }) => {
      if (watched && !this.#view.recorder) return "this program is not recorded, so it takes no data breakpoints.";
      const lacksEvaluator = trigger?.condition.trim() && !hooks.evaluate;
      return lacksEvaluator ? "this runtime evaluates no expressions, so it takes no conditions." : undefined;
    });
    let hasWarned = false;
    const missed = (error: StillframeError) => {
      if (!hasWarned) warn(error);
      hasWarned = true;
    };
    const lost = (error: StillframeError) => {
      this.control.disarm();
      missed(error);
    };
    stream.listen({ receive: this.#receive.bind(this), lost, missed });
  }

  /** Adds a source, and waits for its breakpoints if there may be any. */
  define(source: Source): void {
    const earlier = this.#byPath.get(source.path);
    this.#sources.push(source);
    this.#byPath.set(source.path, source);
    for (const changed of [source, ...(earlier ? source.succeed(earlier) : [])]) this.#send(changed);
    this.stream.bridge.poll();
    const { wantsSources, isAttached } = this.control.arming;
    // A breakpoint that found no statement in one text may find one in the next.
    if (wantsSources || (earlier && isAttached)) this.#sync();
  }

  /** If the program is recorded, records what it has changed, and then that it is at `site`. */
  record(task: Task, site?: Site): void {
    const { recorder } = this.#view;
    if (!recorder || this.#isBusy() || !this.stream.isOpen) return;
    const { writes } = this.stream.batch;
    this.#probing(() => {
      recorder.scan(task);
    });
    if (site) recorder.advance(task, site);
    // The daemon says which data breakpoints were hit before it confirms.
    if (this.control.arming.isWatching && this.stream.batch.writes !== writes) this.#sync();
    else this.stream.flushSoon();
  }

  /** The same, where the program has thrown. */
  recordThrow(task: Task, thrown: Thrown, isUncaught: boolean): void {
    this.record(task);
    if (!this.#isBusy() && this.stream.isOpen) this.#view.recorder?.raise(task, thrown, isUncaught);
    this.stream.flush();
  }

  /** What the debugger's own evaluations write is no part of the record. */
  output(text: string, stderr: boolean): void {
    this.control.output(text, stderr, this.#view.recorder !== undefined && !this.#isBusy());
    this.stream.flush();
  }

  /** Decides whether a statement stops, and gives the target of a goto. `spot` is its place in the newest text. */
  reach(call: Call, site: Site, spot: Spot | undefined, isFirst: boolean): pb.Range | undefined {
    if (this.#isBusy()) return undefined;
    const { arming } = this.control;
    const reached = arming.reached(call, site.source.newest.topLevel.id, spot, isFirst);
    const stop = this.#probing(() => arming.decide(call, site, reached, this.#probe(call)));
    return stop && this.stop(stop, call.stack);
  }

  /** Blocks until a debugger lets the program go on, or the daemon is lost. */
  stop(stop: pb.Stop, task: Task): pb.Range | undefined {
    if (this.#isBusy() || !this.stream.bridge.canStop) return undefined;
    const { control, stream } = this;
    control.beginStop();
    this.#show(stop, task);
    let resume: pb.Resume | undefined;
    while (!resume && stream.bridge.holdUntil(() => control.orders.length > 0)) {
      const order = control.orders.shift();
      if (order?.case === "callback") this.#answer(order.value);
      if (order?.case === "rejected") this.#show(stop, task);
      if (order?.case === "welcome") this.#view.picture.resend?.();
      if (order?.case === "resume") resume = order.value;
    }
    if (!resume) stream.ranOn();
    resume ??= create(pb.ResumeSchema, { motion: pb.Motion.CONTINUE });
    this.#rejections = 0;
    const { stacks, picture } = this.#view;
    const restarted = picture.frames.get(resume.frame);
    picture.resume();
    stream.flush();
    return control.endStop(resume, restarted, stacks.taskOf(resume.stack)?.top);
  }

  /** Ends an evaluation that no one waits for any longer, such as an endless loop. */
  checkCancelled(): void {
    if (this.#callback && (this.#callback.isCancelled || !this.stream.isOpen)) throw new Error("it was cancelled.");
  }

  #isBusy(): boolean {
    return this.#isProbing || this.control.isStopped;
  }

  #send(source: Source): void {
    source.send(this.stream.batch);
    // Together, several large ones could pass the limit on a message.
    this.stream.flush();
  }

  #newView() {
    const { batch } = this.stream;
    const stacks = new Stacks(batch, this.tasks);
    const recorder = this.recording && new Recorder(batch, this.hooks, stacks, this.#sources, this.recording);
    return { stacks, recorder, picture: recorder ?? new Snapshot(batch, this.hooks, stacks) };
  }

  #sync(): void {
    try {
      this.stream.syncBlocking();
    } catch (error) {
      // A rejection and a loss are both dealt with as they are heard.
      if (!(error instanceof StillframeError)) throw error;
    }
  }

  #probing<T>(look: () => T): T {
    try {
      this.#isProbing = true;
      return look();
    } finally {
      this.#isProbing = false;
    }
  }

  #show(stop: pb.Stop, stopped: Task): void {
    const { stacks, picture } = this.#view;
    const captured = picture.show(stopped);
    this.stream.send({ case: "stopped", value: { stop: { ...stop, stack: stacks.idOf(stopped) }, captured } });
  }

  #answer(callback: pb.Callback): void {
    this.#callback = { id: callback.id, isCancelled: false };
    const value = new Answers(this.#view.picture, this.hooks, this.#sources).to(callback);
    this.#callback = undefined;
    this.stream.send({ case: "reply", value });
  }

  #probe({ variables }: Call): Probe {
    const valueOf = (expression: string) => evaluate(this.hooks, expression, variables);
    const show = (value: unknown) =>
      typeof value === "string" ? clip(value, EVALUATED_WIDTH) : describe(this.hooks, value, EVALUATED_WIDTH).text;
    return { holds: (condition) => Boolean(valueOf(condition)), show: (expression) => show(valueOf(expression)) };
  }

  #receive(heard: Heard): void {
    if (heard.case === "rejected") this.#startAfresh(heard.value);
    if (heard.case === "cancel" && this.#callback?.id === heard.value.callback) this.#callback.isCancelled = true;
    if (heard.case === "pause") setTimeout(this.#pauseIfWaiting.bind(this), WAITING_MS).unref();
    this.control.receive(heard);
  }

  #startAfresh(rejected: pb.Rejected): void {
    // What is refused again and again will be refused for ever.
    if (++this.#rejections > MOST_REJECTIONS) {
      this.stream.bridge.end(new StillframeError(`the daemon refuses this program's state: ${rejected.message}.`));
      return;
    }
    this.stream.afresh();
    this.#view = this.#newView();
    for (const source of this.#sources) {
      source.topLevel.forget();
      this.#send(source);
    }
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
