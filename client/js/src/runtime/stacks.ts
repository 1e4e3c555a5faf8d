// The session's stack for each of a program's tasks.

import { operation } from "../rpc.js";
import type { Batch } from "./batch.js";
import type { Task } from "./calls.js";
import { LISTED_WIDTH, clip } from "./text.js";

export class Stacks {
  /** All but the main one, which always exists. */
  readonly #ids = new Map<Task, bigint>();

  constructor(
    private readonly batch: Batch,
    /** The tasks that have frames, the main one first. */
    readonly tasks: () => [Task, ...Task[]],
  ) {}

  /** It creates the stack if the session lacks it. */
  idOf(task: Task): bigint {
    const known = task === this.tasks()[0] ? 0n : this.#ids.get(task);
    if (known !== undefined) return known;
    const id = this.batch.newId();
    this.batch.add(operation("createStack", { id, name: clip(task.name, LISTED_WIDTH) }));
    this.#ids.set(task, id);
    return id;
  }

  taskOf(stack: bigint): Task | undefined {
    return stack === 0n ? this.tasks()[0] : [...this.#ids].find(([, id]) => id === stack)?.[0];
  }

  dropEmpty(): void {
    for (const [task, stack] of this.#ids) {
      if (task.top) continue;
      this.batch.add(operation("destroyStack", { stack }));
      this.#ids.delete(task);
    }
  }
}
