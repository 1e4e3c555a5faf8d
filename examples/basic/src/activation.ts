// Runs one frame's code. All that it knows is which instruction is next: every value is in the daemon.

import { Refused, operation, toPlace, toValue } from "stillframe";
import type { Frame, Hosted, Spot } from "stillframe/runtime";
import type * as pb from "stillframe/v1";

import { type Code, type Expression, Fault, type Instruction, type Loop, type Reference } from "./code.js";
import { Evaluator, type Invoke, literal } from "./evaluator.js";

export class Activation {
  readonly #evaluator: Evaluator;
  /** For each `For` that has begun, the temporary that holds its last value and its step. */
  readonly #limits = new Map<number, bigint>();
  #counter = 0;

  constructor(
    private readonly runtime: Hosted,
    private readonly frame: Frame,
    private readonly code: Code,
    invoke: Invoke,
  ) {
    this.#evaluator = new Evaluator(runtime, frame, invoke);
  }

  async run(): Promise<void> {
    try {
      for (let instruction; (instruction = this.code[this.#counter]);) {
        const target =
          (instruction.spot && (await this.runtime.at(this.frame, instruction.spot))) ?? (await this.#try(instruction));
        if (target) this.#goTo(target);
      }
    } finally {
      await this.#release([...this.#limits.values()]);
    }
  }

  /** Staying put tells the debugger that this frame has no such statement. */
  #goTo({ line, column }: Spot): void {
    const index = this.code.findIndex(({ spot }) => spot?.line === line && spot.column === column);
    if (index >= 0) this.#counter = index;
  }

  /** At a fault, a debugger may restart a frame or go to another statement, which this then gives. */
  async #try(instruction: Instruction): Promise<Spot | undefined> {
    try {
      this.#counter = (await this.#execute(instruction)) ?? this.#counter + 1;
      return undefined;
    } catch (error) {
      if (!(error instanceof Fault || error instanceof Refused)) throw error;
      const typeName = error instanceof Refused ? error.reason : "Error";
      return (
        (await this.runtime.raised(this.frame, { typeName, message: error.message }, false)) ?? (await this.#die(error))
      );
    } finally {
      await this.#release(this.#evaluator.temporaries.splice(0));
    }
  }

  /** The frames stay in the session, for a post-mortem. */
  async #die({ message }: Error): Promise<never> {
    const { frame } = await this.runtime.session.call("getFrame", { frame: this.frame.id });
    const cause = `${String(frame?.file)}:${String(this.frame.spot?.line)}: ${message}`;
    this.runtime.close(1, cause);
    // No `Fault`, or each caller would report it again.
    throw new Error(cause);
  }

  /** Gives the next instruction, unless it is the one that follows. */
  async #execute(instruction: Instruction): Promise<number | undefined> {
    const evaluator = this.#evaluator;
    switch (instruction.do) {
      case "assign":
        await evaluator.assign(instruction.target, await evaluator.place(instruction.value), instruction.isSet);
        return undefined;
      case "call":
        await evaluator.call(instruction.callee, instruction.arguments);
        return undefined;
      case "print": {
        const line = `${await evaluator.as("CStr", ['"" & (', ...instruction.value, ")"])}\n`;
        process.stdout.write(line);
        this.runtime.output(line);
        return undefined;
      }
      case "resize":
        await this.#resize(instruction.array, instruction.bounds, instruction.preserve);
        return undefined;
      case "jump":
        return instruction.unless && (await evaluator.as("CBool", instruction.unless)) ? undefined : instruction.to;
      case "for":
        return (await this.#begin(instruction)) ? undefined : instruction.to;
      case "next":
        return (await this.#repeat(instruction.counter, instruction.loop)) ? instruction.loop + 1 : undefined;
      case "return":
        return this.code.length;
    }
  }

  async #resize(array: Reference, wanted: [Expression, Expression][], preserve: boolean): Promise<void> {
    const { frame } = await this.runtime.session.call("getFrame", { frame: this.frame.id });
    const bounds = [];
    for (const [first, last] of wanted) {
      const lower = first.length > 0 ? await this.#evaluator.as("CLng", first) : frame?.directives?.base;
      bounds.push({ lower, upper: await this.#evaluator.as("CLng", last) });
    }
    await this.runtime.apply(
      operation("resizeArray", { place: await this.#evaluator.place([array]), bounds, preserve }),
    );
  }

  async #begin({ counter, first, last, step }: Loop): Promise<boolean> {
    const evaluator = this.#evaluator;
    const start = await evaluator.place(first);
    const limits = [await evaluator.value(last), await evaluator.value(step)];
    const [id, earlier] = [this.runtime.batch.newId(), this.#limits.get(this.#counter)];
    await this.runtime.apply(operation("hold", { id, operand: { from: { case: "value", value: toValue(limits) } } }));
    this.#limits.set(this.#counter, id);
    if (earlier) await this.#release([earlier]);
    await evaluator.assign(counter, start);
    return this.#isWithin(counter, limits);
  }

  async #repeat(counter: Reference, loop: number): Promise<boolean> {
    const temporary = this.#limits.get(loop);
    if (!temporary) throw new Fault("this loop's `For` has not run");
    const { kind } = await this.#evaluator.read(toPlace({ origin: { case: "temporary", value: temporary } }));
    const limits = kind.case === "array" ? kind.value.elements : [];
    await this.#evaluator.assign(counter, await this.#evaluator.place([counter, "+", ...limits.slice(1).map(literal)]));
    return this.#isWithin(counter, limits);
  }

  async #isWithin(counter: Reference, limits: pb.Value[]): Promise<boolean> {
    const [last = "", step = ""] = limits.map(literal);
    const now = literal(await this.#evaluator.value([counter]));
    return this.#evaluator.as("CBool", [`${step} >= 0 And ${now} <= ${last} Or ${step} < 0 And ${now} >= ${last}`]);
  }

  /** Letting go of an object may make its Terminate due, which `apply` then runs. */
  async #release(temporaries: bigint[]): Promise<void> {
    for (const temporary of temporaries) await this.runtime.apply(operation("release", { temporary }));
  }
}
