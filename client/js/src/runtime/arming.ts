// What debuggers have armed, and whether it stops the program here.

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { messageOf } from "../errors.js";
import { type Probe, Trigger } from "./trigger.js";

/** One call. Steps follow it by identity, so recursion and coroutines cannot mislead them. */
export interface Activation {
  /** Its procedure's path, for function breakpoints. */
  readonly path: string;
  /** The same for every call on one stack. */
  readonly stack: unknown;
  readonly caller?: Activation;
  readonly isLibrary?: boolean;
}

/** Where a statement starts. A column of zero is unknown. */
export interface Spot {
  readonly line: number;
  readonly column: number;
}

export interface Breakpoint {
  readonly armed: pb.ArmedBreakpoint;
  readonly trigger: Trigger;
}

interface Step {
  motion: pb.Motion;
  /** Unset once its own stack has emptied, when any will do. */
  stack?: unknown;
  activation?: Activation;
  /** Where a goto was meant to end. */
  target?: Spot;
}

export class Arming {
  /** The first `Armed` has come. */
  isKnown = false;
  isAttached = false;
  isConfigured = false;
  /** Any statement may stop: the program is stepping or pausing, or has written to what is watched. */
  isAlert = false;
  isPausing = false;
  /** There are data breakpoints. */
  isWatching = false;
  /** Some breakpoints wait for their module. */
  wantsSources = false;
  exceptions = create(pb.ExceptionFiltersSchema);
  /** The line breakpoints of every module, by line. */
  lines = new Map<number, Breakpoint[]>();
  modules = new Set<bigint>();
  functions: Breakpoint[] = [];
  #byId = new Map<bigint, Breakpoint>();
  #written: Breakpoint[] = [];
  #step?: Step;
  #justMyCode = false;

  constructor(
    /** Why the runtime cannot honour a breakpoint, if it cannot. */
    private readonly objection: (armed: pb.ArmedBreakpoint) => string | undefined,
    private readonly log: (text: string, breakpoint: bigint) => void,
    private readonly ignoresCase = false,
  ) {}

  /** Puts a new `Armed` in force. A breakpoint that stays keeps its hit count. */
  arm(armed: pb.Armed): pb.ArmedAck {
    const ack = create(pb.ArmedAckSchema, { version: armed.version });
    const before = this.#byId;
    this.#byId = new Map();
    this.lines = new Map();
    [this.modules, this.functions, this.isWatching] = [new Set(), [], false];
    for (const wanted of armed.breakpoints) {
      try {
        const objection = this.objection(wanted);
        if (objection) throw new Error(objection);
        this.#add({ armed: wanted, trigger: before.get(wanted.id)?.trigger ?? new Trigger(wanted.trigger) });
      } catch (error) {
        ack.refused[String(wanted.id)] = messageOf(error);
      }
    }
    [this.isKnown, this.isAttached, this.isConfigured] = [true, armed.attached, armed.configured];
    this.wantsSources = armed.wanted.length > 0;
    this.exceptions = create(pb.ExceptionFiltersSchema, armed.exceptions);
    if (!armed.attached) this.stop();
    return ack;
  }

  pause(): void {
    this.isAlert = this.isPausing = true;
  }

  /** Notes the data breakpoints that a batch has hit. They are checked at the next statement. */
  written(ids: bigint[]): void {
    const hit = ids.flatMap((id) => this.#byId.get(id) ?? []);
    this.#written = [...new Set([...this.#written, ...hit])];
    this.#update();
  }

  /** Notes a stop, which ends any step or pause. */
  stop(): void {
    [this.#step, this.isPausing, this.#written] = [undefined, false, []];
    this.#update();
  }

  /** Starts a motion from an activation: the top one of the stack that steps, or the one that restarts. */
  resume({ motion, justMyCode, statement }: pb.Resume, activation?: Activation): void {
    const step = activation ? { motion, stack: activation.stack, activation, target: statement } : anywhere();
    [this.#step, this.#justMyCode] = [motion === pb.Motion.CONTINUE ? undefined : step, justMyCode];
    // What a debugger assigned at the stop is not the program's doing.
    this.#written = [];
    this.#update();
  }

  /** Notes that an activation has returned or thrown. */
  leave(activation: Activation): void {
    if (this.#step?.activation !== activation) return;
    const [{ motion, stack }, { caller }] = [this.#step, activation];
    if (!caller) this.#step = anywhere();
    // A library may call back many times before it returns, as an event loop does.
    else if (this.#passesOver(caller))
      this.#step = { motion: motion === pb.Motion.STEP_OUT ? motion : pb.Motion.STEP_IN, stack, activation: caller };
    else this.#step = { motion: motion === pb.Motion.STEP_IN ? motion : pb.Motion.NEXT, stack, activation: caller };
  }

  /** The breakpoints that a statement reaches. `spot` is where it is in the module's present text, if anywhere. */
  reached(activation: Activation, module: bigint, spot: Spot | undefined, isFirst: boolean): Breakpoint[] {
    const isHere = ({ armed }: Breakpoint) => armed.module === module && armed.statement?.column === spot?.column;
    const isCalled = ({ armed }: Breakpoint) =>
      this.#fold(`.${activation.path}`).endsWith(this.#fold(`.${armed.function}`));
    const onLine = spot && this.lines.get(spot.line);
    const reached = [
      ...this.#written,
      ...(onLine?.filter(isHere) ?? []),
      ...(isFirst ? this.functions.filter(isCalled) : []),
    ];
    this.#written = [];
    this.#update();
    return reached;
  }

  /** Why the program stops before this statement, if it does. */
  decide(activation: Activation, spot: Spot, reached: Breakpoint[], probe: Probe): pb.Stop | undefined {
    const stop = this.#endOfJump(activation, spot) ?? this.#hit(reached, probe);
    if (stop) return stop;
    if (this.isPausing) return create(pb.StopSchema, { reason: pb.StopReason.PAUSE });
    return this.#endsStep(activation) ? create(pb.StopSchema, { reason: pb.StopReason.STEP }) : undefined;
  }

  #add(breakpoint: Breakpoint): void {
    const { id, module, statement, watched, function: name } = breakpoint.armed;
    this.#byId.set(id, breakpoint);
    if (watched) this.isWatching = true;
    if (name) this.functions.push(breakpoint);
    if (statement) {
      this.lines.set(statement.line, [...(this.lines.get(statement.line) ?? []), breakpoint]);
      this.modules.add(module);
    }
  }

  #endOfJump(activation: Activation, spot: Spot): pb.Stop | undefined {
    if (this.#step?.activation !== activation) return undefined;
    const { motion, target } = this.#step;
    if (motion === pb.Motion.RESTART_FRAME) return create(pb.StopSchema, { reason: pb.StopReason.RESTART });
    if (motion !== pb.Motion.GOTO) return undefined;
    const hasArrived = target?.line === spot.line && target.column === spot.column;
    const description = hasArrived ? "" : `This frame cannot go to line ${String(target?.line)} from here.`;
    return create(pb.StopSchema, { reason: pb.StopReason.GOTO, description });
  }

  #hit(reached: Breakpoint[], probe: Probe): pb.Stop | undefined {
    let stop: pb.Stop | undefined;
    for (const { armed, trigger } of reached) {
      const { stops, log, failure = "" } = trigger.fire(probe);
      if (log !== undefined) this.log(`${log}\n`, armed.id);
      if (!stops) continue;
      stop ??= create(pb.StopSchema, { reason: reasonOf(armed) });
      stop.breakpoints.push(armed.id);
      stop.description ||= failure;
    }
    return stop;
  }

  #endsStep(activation: Activation): boolean {
    const step = this.#step;
    if (!step) return false;
    if (step.motion !== pb.Motion.STEP_IN) return step.motion === pb.Motion.NEXT && step.activation === activation;
    return (step.stack ?? activation.stack) === activation.stack && !this.#passesOver(activation);
  }

  #passesOver(activation: Activation): boolean {
    return this.#justMyCode && activation.isLibrary === true;
  }

  #fold(name: string): string {
    return this.ignoresCase ? name.toLowerCase() : name;
  }

  #update(): void {
    this.isAlert = this.isPausing || this.#step !== undefined || this.#written.length > 0;
  }
}

function anywhere(): Step {
  return { motion: pb.Motion.STEP_IN };
}

function reasonOf({ watched, statement }: pb.ArmedBreakpoint): pb.StopReason {
  if (watched) return pb.StopReason.DATA_BREAKPOINT;
  return statement ? pb.StopReason.BREAKPOINT : pb.StopReason.FUNCTION_BREAKPOINT;
}
