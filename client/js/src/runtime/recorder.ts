// The picture of a program that is recorded. It is brought up to date at every statement, so the session has a past.

import type * as pb from "stillframe/v1";

import { toValue } from "../values.js";
import type { Picture } from "./answers.js";
import type { Spot } from "./arming.js";
import type { Batch } from "./batch.js";
import type { Call, Task } from "./calls.js";
import { Comparer, Copy } from "./comparer.js";
import type { Hooks } from "./description.js";
import type { Parts } from "./parts.js";
import type { Source } from "./source.js";
import type { Stacks } from "./stacks.js";

/** A person is waiting at a stop, and wants to see more than each statement can afford. */
const PARTS_AT_A_STOP = 100_000;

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
  /** What debuggers have evaluated at this stop, which nothing else may hold. */
  #evaluated: unknown[] = [];
  #current?: Task;

  constructor(
    private readonly batch: Batch,
    hooks: Hooks,
    private readonly stacks: Stacks,
    private readonly sources: Source[],
    private readonly recordLimit: number,
  ) {
    this.#comparer = new Comparer(batch, hooks);
  }

  /** Records what has changed since the last scan. It gives what stands for the value that was last evaluated. */
  scan(current: Task, limit = this.recordLimit): unknown {
    const comparer = this.#comparer;
    this.#current = current;
    const tasks = new Set([current, ...this.#pushed.keys(), ...this.stacks.tasks()]);
    for (const task of tasks) this.#follow(task);
    this.stacks.dropEmpty();

    comparer.begin(limit);
    const evaluated = this.#evaluated.map((value) => comparer.take(value));
    for (const task of tasks) {
      const pushed = this.#pushed.get(task) ?? [];
      // Below a frame that the bound had left out already, all are left out.
      pushed.findLast(({ call, copy }) => !comparer.update(copy, call.variables));
    }
    for (const source of this.sources) comparer.update(this.#copyOf(source), source.variables);
    comparer.finish();
    return evaluated.at(-1);
  }

  /** Records that a task's top frame has reached a statement. */
  advance(task: Task, { line, column }: Spot): void {
    const top = this.#pushed.get(task)?.at(-1);
    if (top) this.batch.advance(top.id, line, column);
  }

  show(stopped: Task): bigint[] {
    this.#current = stopped;
    this.refresh();
    return [];
  }

  partsOf(object: bigint): Parts | undefined {
    return this.#comparer.partsOf(object);
  }

  send(value: unknown): pb.Value {
    this.#evaluated.push(value);
    return toValue(this.refresh());
  }

  refresh(): unknown {
    return this.scan(this.#current ?? this.stacks.tasks()[0], Math.max(PARTS_AT_A_STOP, this.recordLimit));
  }

  resume(): void {
    this.#evaluated = [];
  }

  #copyOf(source: Source): Copy {
    const copy = this.#modules.get(source) ?? new Copy(source.topLevel.id);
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
      pushed.push({ id, call, copy: call.routine === source.topLevel ? this.#copyOf(source) : new Copy(id) });
      this.frames.set(id, call);
    }
    if (task.top) this.#pushed.set(task, pushed);
    else this.#pushed.delete(task);
  }
}
