// A mirrored program's stacks, as its interpreter reports them.

import type { Activation } from "./arming.js";
import type { Variables } from "./description.js";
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

export class Call implements Activation {
  /** The statement that it has reached. */
  site?: Site;
  readonly caller?: Call;
  /** Its place on its stack, counting from 1 at the bottom. */
  readonly depth: number;

  constructor(
    readonly routine: Routine,
    readonly variables: Variables,
    readonly stack: Task,
  ) {
    this.caller = stack.top;
    this.depth = (stack.top?.depth ?? 0) + 1;
  }

  get path(): string {
    return this.routine.path;
  }

  get isLibrary(): boolean {
    return this.routine.source.isLibrary;
  }

  get line(): number {
    return this.site?.line ?? this.routine.procedure.firstLine;
  }
}
