// A mirrored program's stacks, as its interpreter reports them.

import type { Variables } from "./parts.js";
import type { Routine, Site } from "./source.js";

/** The main stack, or that of a coroutine. */
export class Task {
  top?: Call;

  constructor(readonly name: string) {}

  /** Top first. */
  calls(): Call[] {
    const calls = [];
    for (let call = this.top; call; call = call.caller) calls.push(call);
    return calls;
  }
}

/** A call that has been entered. */
export class Call {
  /** @internal */
  readonly routine: Routine;
  /** @internal */
  readonly variables: Variables;
  /** @internal */
  readonly stack: Task;
  /** The statement that it has reached. @internal */
  site?: Site;
  /** What it is about to give back. @internal */
  result?: { value: unknown };
  /** @internal */
  readonly caller?: Call;
  /** Its place on its stack, counting from 1 at the bottom. @internal */
  readonly depth: number;

  /** @internal */
  constructor(routine: Routine, variables: Variables, stack: Task) {
    [this.routine, this.variables, this.stack] = [routine, variables, stack];
    this.caller = stack.top;
    this.depth = (stack.top?.depth ?? 0) + 1;
  }

  get path(): string {
    return this.routine.path;
  }

  /** @internal */
  get isLibrary(): boolean {
    return this.routine.source.isLibrary;
  }

  get line(): number {
    return this.site?.line ?? this.routine.procedure.firstLine;
  }
}
