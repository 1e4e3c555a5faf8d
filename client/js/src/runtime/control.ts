// What mirrored and hosted runtimes do alike with the daemon's messages.

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { type Activation, Arming } from "./arming.js";
import type { Heard } from "./bridge.js";
import type { Stream } from "./stream.js";

/** The status of a program that SIGTERM ended. */
const TERMINATED = 143;

/** Thrown from a stop to restart a frame. An interpreter lets it pass through whatever its program catches. */
export class Restart extends Error {
  /** @internal */
  readonly activation: Activation;

  /** @internal */
  constructor(activation: Activation) {
    super("a debugger restarts a frame");
    this.activation = activation;
  }
}

/** An exception, in the program's own words. */
export interface Thrown {
  typeName: string;
  message: string;
}

/** What only a stopped program can act on. */
type Order = Extract<Heard, { case: "resume" | "callback" | "rejected" | "welcome" }>;

export class Control {
  readonly arming: Arming;
  /** What has come for the present stop. */
  readonly orders: Order[] = [];
  isStopped = false;

  constructor(
    private readonly stream: Stream,
    objection: (armed: pb.ArmedBreakpoint) => string | undefined,
    ignoresCase = false,
  ) {
    const log = (text: string, breakpoint: bigint) => {
      stream.write(pb.Channel.CONSOLE, text, breakpoint);
    };
    this.arming = new Arming(objection, log, ignoresCase);
  }

  receive(heard: Heard): void {
    if (heard.case === "armed") this.stream.send({ case: "armed", value: this.arming.arm(heard.value) });
    if (heard.case === "pause") this.arming.pause();
    if (heard.case === "written") this.arming.written(heard.value.breakpoints);
    if (heard.case === "terminate") {
      this.stream.close(TERMINATED);
      process.exit(TERMINATED);
    }
    const isOrder =
      heard.case === "resume" || heard.case === "callback" || heard.case === "rejected" || heard.case === "welcome";
    if (isOrder && this.isStopped) this.orders.push(heard);
  }

  disarm(): void {
    this.arming.arm(create(pb.ArmedSchema));
  }

  /** Shows what the program wrote to any debugger. With `isKept`, the record keeps it too. */
  output(text: string, stderr: boolean, isKept: boolean): void {
    const channel = stderr ? pb.Channel.STDERR : pb.Channel.STDOUT;
    if (isKept && this.stream.isOpen) this.stream.batch.output(channel, text);
    if (this.arming.isAttached) this.stream.write(channel, text);
  }

  /** The stop for an exception, if a debugger asks for this one. `trace` names the frames, top first. */
  stopFor(thrown: Thrown, uncaught: boolean, trace: () => string[]): pb.Stop | undefined {
    const { exceptions } = this.arming;
    if (!exceptions.raised && !(exceptions.uncaught && uncaught)) return undefined;
    const lines = trace().map((frame) => `  at ${frame}\n`);
    const exception = { typeName: thrown.typeName, message: thrown.message, trace: lines.join(""), uncaught };
    return create(pb.StopSchema, { reason: pb.StopReason.EXCEPTION, exception });
  }

  beginStop(): void {
    this.arming.stop();
    [this.isStopped, this.orders.length] = [true, 0];
  }

  /**
   * Leaves a stop as told, or with no `resume` runs on. It gives the target of a goto, and throws to restart a frame.
   *
   * `named` is the frame that it names, and `top` is the top one of the stack that steps.
   */
  endStop(resume: pb.Resume | undefined, named?: Activation, top?: Activation): pb.Range | undefined {
    this.isStopped = false;
    if (!resume) return undefined;
    const isRestart = resume.motion === pb.Motion.RESTART_FRAME;
    const activation = (isRestart && named) || top;
    this.arming.resume(resume, activation);
    if (isRestart && activation) throw new Restart(activation);
    return resume.motion === pb.Motion.GOTO ? resume.statement : undefined;
  }
}
