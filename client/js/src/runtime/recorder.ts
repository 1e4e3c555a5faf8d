// The picture of a program that is recorded. It is brought up to date at every statement, so the session has a past.

import type * as pb from "stillframe/v1";

import { toValue } from "../values.js";
import type { Picture } from "./answers.js";
import type { Spot } from "./arming.js";
import type { Batch } from "./batch.js";
import type { Call, Task } from "./calls.js";
import { Classes } from "./classes.js";
import { Comparer } from "./comparer.js";
import type { Thrown } from "./control.js";
import { Copy, WITHHELD } from "./copy.js";
import { type Hooks, describe, opaque } from "./description.js";
import type { Environment } from "./environment.js";
import { Loan } from "./loan.js";
import type { Parts } from "./parts.js";
import type { Source } from "./source.js";
import type { Stacks } from "./stacks.js";
import { EVALUATED_WIDTH } from "./text.js";

export interface Recording {
  /** How many variables, fields and items each statement compares. */
  readonly limit: number;
  /** It is left out of the record. There is none if secrets are recorded. */
  readonly environment?: Environment;
}

interface Pushed {
  readonly id: bigint;
  readonly call: Call;
  readonly copy: Copy;
}

export class Recorder implements Picture {
  readonly frames = new Map<bigint, Call>();
  readonly #pushed = new Map<Task, Pushed[]>();
  readonly #modules = new Map<Source, Copy>();
  readonly #comparer: Comparer;
  readonly #loan: Loan;
  #current?: Task;

  constructor(
    private readonly batch: Batch,
    hooks: Hooks,
    private readonly stacks: Stacks,
    private readonly sources: Source[],
    private readonly recording: Recording,
  ) {
    const [classes, { environment }] = [new Classes(batch), recording];
    this.#comparer = new Comparer(batch, hooks, classes, {
      instead: (value, parts) => environment?.is(value, parts) && WITHHELD,
      hidesStrings: environment !== undefined,
    });
    const instead = (value: unknown, parts?: Parts) =>
      // As fields, the names of the environment's variables would be stored.
      this.#comparer.copyOf(value)?.ref ??
      (environment?.is(value, parts) && opaque(describe(hooks, value, EVALUATED_WIDTH)));
    this.#loan = new Loan(batch, new Comparer(batch, hooks, classes, { instead, hidesStrings: false }));
  }

  /** Records what has changed since the last scan. A thorough one also visits the frames that are past the bound. */
  scan(current: Task, isThorough = false): void {
    const comparer = this.#comparer;
    this.#current = current;
    const tasks = new Set([current, ...this.#pushed.keys(), ...this.stacks.tasks()]);
    for (const task of tasks) this.#follow(task);
    this.stacks.dropEmpty();

    comparer.begin(this.recording.limit);
    for (const task of tasks) {
      const pushed = this.#pushed.get(task) ?? [];
      // Below a frame that the bound had left out already, all are left out.
      pushed.findLast(({ call, copy }) => !comparer.update(copy, call.variables, isThorough));
    }
    for (const source of this.sources) comparer.update(this.#copyOf(source), source.variables, isThorough);
    const top = this.#pushed.get(current)?.at(-1);
    const result = top?.call.result && comparer.take(top.call.result.value);
    comparer.finish();
    // Its parts are there by now.
    if (top?.call.result) this.batch.result(top.id, result);
  }

  /** Records that a task's top frame has reached a statement. */
  advance(task: Task, { line, column }: Spot): void {
    const top = this.#pushed.get(task)?.at(-1);
    if (top) this.batch.advance(top.id, line, column);
  }

  /** Records that a task's top frame has thrown. */
  raise(task: Task, { typeName, message }: Thrown, isUncaught: boolean): void {
    const top = this.#pushed.get(task)?.at(-1);
    if (top) this.batch.raise(top.id, isUncaught, typeName, message);
  }

  show(stopped: Task): bigint[] {
    this.#current = stopped;
    this.refresh();
    return [];
  }

  partsOf(object: bigint): Parts | undefined {
    return this.#comparer.partsOf(object) ?? this.#loan.comparer.partsOf(object);
  }

  send(value: unknown): pb.Value {
    this.#loan.evaluated.push(value);
    return toValue(this.refresh());
  }

  refresh(): unknown {
    this.scan(this.#current ?? this.stacks.tasks()[0], true);
    return this.#loan.renew(this.#comparer.gaps());
  }

  resend(): void {
    this.#loan.end();
    this.refresh();
  }

  resume(): void {
    this.#loan.end();
  }

  #copyOf(source: Source): Copy {
    const copy = this.#modules.get(source) ?? new Copy(this.batch, source.topLevel.id);
    this.#modules.set(source, copy);
    return copy;
  }

  /** Pops the frames that a task has left, and pushes those that it has entered. */
  #follow(task: Task): void {
    const pushed = this.#pushed.get(task) ?? [];
    const entered = [];
    let kept = task.top;
    for (; kept && pushed[kept.depth - 1]?.call !== kept; kept = kept.caller) entered.push(kept);
    for (const { id } of pushed.splice(kept?.depth ?? 0).reverse()) {
      this.batch.pop(id);
      this.frames.delete(id);
    }
    for (const call of entered.reverse()) {
      const stack = this.stacks.idOf(task);
      const id = this.batch.push(call.routine.symbol(this.batch), stack);
      // A session that has started afresh missed how these frames got where they are.
      if (call.site) this.batch.advance(id, call.line, call.site.column);
      // The variables of a module's frame are the module's own.
      const { source } = call.routine;
      const copy = call.routine === source.topLevel ? this.#copyOf(source) : new Copy(this.batch, id);
      // A call that has only just begun has written its arguments.
      if (call.routine !== source.topLevel && !call.site) copy.variables = call.variables;
      pushed.push({ id, call, copy });
      this.frames.set(id, call);
    }
    if (task.top) this.#pushed.set(task, pushed);
    else this.#pushed.delete(task);
  }
}
