// Telling a daemon that is busy from one that is frozen, by asking about its health on another connection.

import { Code } from "@connectrpc/connect";

import { type Channel, openChannel } from "./channel.js";
import { NoDaemon } from "./errors.js";
import type { Target } from "./target.js";

/** How long a wait lasts before each question. */
export const INTERVAL_MS = 1000;
/** How long the daemon has to answer. */
const PATIENCE_MS = 3000;
/** That time is counted in ticks, as a busy program may be deaf for longer. */
const TICK_MS = 100;
const EMPTY_MESSAGE = new Uint8Array(5);

/** A daemon that is stopping refuses connections, and still finishes its calls. */
export type Sign = "answer" | "refusal" | "silence";

export async function takePulse(target: Target, node = target.node, patienceMs = PATIENCE_MS): Promise<Sign> {
  let channel: Channel | undefined;
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<Sign>((resolve) => {
    const tick = (left: number) => {
      if (left > 0) timer = setTimeout(tick, TICK_MS, left - TICK_MS);
      else resolve("silence");
    };
    tick(patienceMs);
  });
  try {
    channel = openChannel(target);
    return await Promise.race([silence, ask(channel, node)]);
  } catch {
    return "refusal";
  } finally {
    clearTimeout(timer);
    channel?.destroy();
  }
}

async function ask({ manager }: Channel, node?: string): Promise<Sign> {
  const headers = { "content-type": "application/grpc", te: "trailers", ...(node && { "stillframe-node": node }) };
  const call = await manager.request("POST", "/grpc.health.v1.Health/Check", headers, {});
  return new Promise((resolve, reject) => {
    call.on("error", reject).on("close", reject).end(EMPTY_MESSAGE);
    call.on("response", (fields) => {
      const isUnavailable = fields[":status"] !== 200 || fields["grpc-status"] === String(Code.Unavailable);
      resolve(isUnavailable ? "refusal" : "answer");
    });
  });
}

export function silent({ address }: Target): NoDaemon {
  return new NoDaemon(`the daemon at ${address} does not answer. It may be frozen, or its machine overloaded.`);
}

/** Fails calls if their daemon falls silent. Those that wait at the same time share a question. */
export class Watchdog {
  readonly #questions = new Map<string | undefined, Promise<Sign>>();

  /** `node` is asked only once the work has taken long. */
  watch<T>(work: Promise<T>, target: Target, node: () => string | undefined, channel?: Channel): Promise<T> {
    return new Promise((resolve, reject) => {
      let isDone = false;
      const timer = setTimeout(() => {
        channel?.nudge();
        void this.#ask(target, node()).then((sign) => {
          if (isDone) return;
          if (sign !== "silence") return void timer.refresh();
          reject(silent(target));
          // Its calls would keep the process alive.
          channel?.destroy();
        });
      }, INTERVAL_MS).unref();
      void work.then(resolve, reject).finally(() => {
        isDone = true;
        clearTimeout(timer);
      });
    });
  }

  #ask(target: Target, node: string | undefined): Promise<Sign> {
    const question = this.#questions.get(node) ?? takePulse(target, node).finally(() => this.#questions.delete(node));
    this.#questions.set(node, question);
    return question;
  }
}
