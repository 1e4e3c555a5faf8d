// A debugger for an interpreter that keeps its own state, and says which statement and which call it is in.

import { AsyncLocalStorage } from "node:async_hooks";
import { parse } from "node:path";

import * as pb from "stillframe/v1";

import { StillframeError, messageOf } from "../errors.js";
import type { Target } from "../target.js";
import type { Spot } from "./arming.js";
import { PATIENCE_MS } from "./bridge.js";
import { Call, Task } from "./calls.js";
import { Restart } from "./control.js";
import type { Hooks } from "./description.js";
import { Environment, takeVariable } from "./environment.js";
import type { Language } from "./language.js";
import { Mirror, warn } from "./mirror.js";
import type { Variables } from "./parts.js";
import type { Recording } from "./recorder.js";
import { type Procedure, type Site, Source } from "./source.js";
import { Stream } from "./stream.js";
import { namer } from "./text.js";

const DEFAULT_RECORD_LIMIT = 1000;

export interface Options<V extends Variables> extends Hooks<V>, Language {
  /** `connect` returns once an IDE has attached and set its breakpoints. */
  wait?: boolean;
  /** Records every statement and every change, for stepping back and data breakpoints. */
  record?: boolean;
  /** How many variables, fields and items a recorded statement compares. The rest show as not captured. */
  recordLimit?: number;
  /** Withholds no secret from the session, and so none from the disk. */
  recordSecrets?: boolean;
  /** The session is never written to disk. */
  ephemeral?: boolean;
  /** The interpreter makes its calls with `frame`, and lets `Restart` pass. */
  restartsFrames?: boolean;
  /** The interpreter goes where `at` says. */
  jumps?: boolean;
  target?: Target;
}

/**
 * Creates a session for a program. With no daemon it warns once, and the debugger's calls do nothing.
 *
 * `STILLFRAME_SESSION` overrides the name. `STILLFRAME_WAIT=1`, `STILLFRAME_RECORD=1` and
 * `STILLFRAME_RECORD_SECRETS=1` turn on those options.
 */
export function connect<V extends Variables = Variables>(name: string, options: Options<V> = {}): Debugger<V> {
  const { language, dialect, words, restartsFrames, jumps, recordLimit: limit = DEFAULT_RECORD_LIMIT } = options;
  const [evaluates, assigns] = ["evaluate" in options, "evaluate" in options && "assign" in options];
  const records = takeVariable("STILLFRAME_RECORD") === "1" || options.record === true;
  const recordSecrets = takeVariable("STILLFRAME_RECORD_SECRETS") === "1" || options.recordSecrets === true;
  const always = { completes: true, reportsExceptions: true, terminates: true };
  const abilities = { ...always, evaluates, assigns, restartsFrames, jumps, records, captures: !records };
  const value = {
    name: takeVariable("STILLFRAME_SESSION") ?? name,
    program: name,
    profile: { preset: pb.Preset.DYNAMIC },
    takeName: true,
    ephemeral: options.ephemeral,
  };
  const wait = takeVariable("STILLFRAME_WAIT") === "1" || options.wait === true;
  const environment = recordSecrets ? undefined : new Environment();
  const runtime = { language, dialect, words, ...abilities };
  const hello = { mirror: true, runtime, recordSecrets, environment: environment?.news() };
  try {
    const stream = new Stream({ ...hello, target: { case: "create", value } }, options.target);
    stream.batch.environment = environment?.news;
    return new Debugger(options, stream, wait, records ? { limit, environment } : undefined);
  } catch (error) {
    if (!(error instanceof StillframeError)) throw error;
    warn(error);
    return new Debugger(options);
  }
}

/** What `connect` gives. No call needs `await`: a stop blocks the thread, and so holds every coroutine too. */
export class Debugger<V extends Variables = Variables> {
  readonly #mirror?: Mirror;
  readonly #main = new Task("main");
  readonly #tasks = new WeakMap<object, Task>();
  /** The coroutines that have frames. */
  readonly #live = new Set<Task>();
  readonly #current = new AsyncLocalStorage<Task>();
  readonly #nameModule = namer();
  /** An uncaught exception that is on its way out. The record keeps the frames that it was thrown in. */
  #fatal?: string;

  /** @internal */
  constructor(hooks: Hooks<V>, stream?: Stream, wait = false, recording?: Recording) {
    if (!stream) return;
    const mirror = (this.#mirror = new Mirror(stream, hooks, () => [this.#main, ...this.#live], recording));
    process.once("exit", this.close);
    if (!wait) stream.bridge.blockUntil(() => mirror.control.arming.isKnown, PATIENCE_MS);
    else if (!stream.bridge.holdUntil(() => mirror.control.arming.isConfigured)) stream.ranOn();
  }

  /** Declares a file each time that it is loaded. A statement is a line, or a line and a column, counted from 1. */
  source(
    path: string,
    text: string,
    statements: Iterable<number | Spot>,
    procedures: Procedure[] = [],
    { isLibrary = false } = {},
  ): Source {
    const source = new Source(this.#nameModule(parse(path).name), path, text, statements, procedures, isLibrary);
    this.#mirror?.define(source);
    return source;
  }

  /**
   * Says that a statement of the present frame is about to run. It returns at once, unless the program stops here.
   *
   * If it gives a site, run that one instead. If the frame cannot get there, call `at` again for the same one.
   */
  at(site: Site): Site | undefined {
    const [mirror, call] = [this.#mirror, this.#task().top];
    if (!mirror || !call) return undefined;
    const isFirst = !call.site;
    mirror.stream.bridge.poll();
    mirror.record(call.stack, site);
    call.site = site;
    this.#fatal = undefined;
    mirror.checkCancelled();
    const { arming } = mirror.control;
    const spot = arming.lines.size > 0 ? site.source.inNewest(site) : undefined;
    const mayBreak = (spot && arming.lines.has(spot.line)) || (isFirst && arming.functions.length > 0);
    return arming.isAlert || mayBreak ? siteAt(mirror.reach(call, site, spot, isFirst), site) : undefined;
  }

  /**
   * Surrounds a call, or with no name a module's top level. If a debugger restarts it, `body` runs again.
   *
   * `line` tells procedures of one name apart.
   */
  frame<T>(source: Source, name: string | undefined, variables: V, body: () => T, options: { line?: number } = {}): T {
    const call = this.enter(source, name, variables, options);
    try {
      for (; ; call.site = undefined) {
        try {
          return body();
        } catch (error) {
          if (!(error instanceof Restart && error.activation === call)) throw error;
        }
      }
    } finally {
      this.leave(call);
    }
  }

  /** As `frame`, for a call that spans an `await` or a `yield`. It lasts until `leave`. */
  enter(source: Source, name: string | undefined, variables: V, { line }: { line?: number } = {}): Call {
    if (name === undefined) source.variables = variables;
    const task = this.#task();
    if (!task.top && task !== this.#main) this.#live.add(task);
    return (task.top = new Call(name === undefined ? source.topLevel : source.routine(name, line), variables, task));
  }

  /** Says what the present call gives back, just before it ends. A record keeps that. */
  returned(value: unknown): void {
    const call = this.#task().top;
    if (call) call.result = { value };
  }

  leave(call: Call): void {
    if (!this.#fatal) this.#mirror?.record(call.stack);
    call.stack.top = call.caller;
    if (!call.caller) this.#live.delete(call.stack);
    this.#mirror?.control.arming.leave(call);
  }

  /** Runs a stretch of a coroutine, or an async function, on a stack of its own. Its frames show between stretches. */
  task<T>(key: object, name: string, body: () => T): T {
    const task = this.#tasks.get(key) ?? new Task(name);
    this.#tasks.set(key, task);
    return this.#current.run(task, body);
  }

  /** Says that the program has thrown, while its frames are still there. It gives what `at` gives. */
  raised(error: unknown, caught = true): Site | undefined {
    const task = this.#task();
    const thrown = { typeName: error instanceof Error ? error.name : typeof error, message: messageOf(error) };
    const trace = () => task.calls().map((call) => `${call.path} (${call.routine.source.path}:${String(call.line)})`);
    this.#mirror?.recordThrow(task, thrown, !caught);
    this.#fatal = caught ? undefined : `${thrown.typeName}: ${thrown.message}`;
    const stop = this.#mirror?.control.stopFor(thrown, !caught, trace);
    const target = stop && this.#mirror?.stop(stop, task);
    return task.top?.site && siteAt(target, task.top.site);
  }

  /** Shows what the program wrote in the IDE too, and a record keeps it. It prints nothing. */
  output(text: string, { stderr = false } = {}): void {
    // The record may still have the frames of calls that have returned within this statement.
    if (!this.#fatal) this.#mirror?.record(this.#task());
    this.#mirror?.output(text, stderr);
  }

  /** Says that the program has ended. An uncaught exception is its cause. The process's own exit does so too. */
  readonly close = (exitCode = 0, cause = this.#fatal ?? ""): void => {
    process.off("exit", this.close);
    if (!this.#fatal) this.#mirror?.record(this.#main);
    this.#mirror?.stream.close(exitCode, cause);
    this.#mirror?.control.disarm();
  };

  #task(): Task {
    return this.#current.getStore() ?? this.#main;
  }
}

function siteAt(target: pb.Range | undefined, from: Site): Site | undefined {
  return (
    target && (from.source.sites.find(({ line, column }) => line === target.line && column === target.column) ?? from)
  );
}
