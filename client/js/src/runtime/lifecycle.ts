// Running Initialize, Terminate and event handlers when the session says that they are due.

import * as pb from "stillframe/v1";

import { operation } from "../rpc.js";
import type { Session } from "../session.js";

export class Lifecycle {
  /** Something may be due that no receipt of ours told of, since an editor or a debugger caused it. */
  mayHaveMissed = false;
  #heard: pb.Due[] = [];
  /** The objects whose turn has come or is about to. */
  readonly #claimed = new Set<bigint>();

  constructor(
    private readonly session: Session,
    private readonly run: (due: pb.Due) => Promise<unknown>,
    private readonly apply: (operation: pb.Operation) => Promise<unknown>,
  ) {}

  hear(due: pb.Due[]): void {
    this.#heard.push(...due);
  }

  /** Runs all that is due. What becomes due meanwhile runs before the rest, since `apply` comes back here. */
  async catchUp(): Promise<void> {
    if (this.#heard.length === 0 && !this.mayHaveMissed) return;
    const list = this.#heard.splice(0);
    for (const due of list) this.#claimed.add(due.object);
    if (this.mayHaveMissed) list.push(...(await this.#missed()));
    try {
      for (const due of list) await this.#runOne(due);
    } catch (error) {
      this.mayHaveMissed = true;
      throw error;
    } finally {
      for (const due of list) this.#claimed.delete(due.object);
    }
  }

  async #missed(): Promise<pb.Due[]> {
    this.mayHaveMissed = false;
    const missed = [];
    for await (const due of this.session.items("listDue", {})) {
      if (!this.#claimed.has(due.object)) missed.push(due);
      this.#claimed.add(due.object);
    }
    return missed;
  }

  async #runOne(due: pb.Due): Promise<void> {
    let failed = true;
    try {
      await this.run(due);
      failed = false;
    } finally {
      if (due.kind !== pb.DueKind.HANDLER) await this.apply(operation("confirm", { object: due.object, failed }));
    }
  }
}
