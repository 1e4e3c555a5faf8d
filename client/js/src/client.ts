// A connection to a daemon.

import type { Transport } from "@connectrpc/connect";
import * as pb from "stillframe/v1";

import { Attachment } from "./attachment.js";
import { Connection } from "./connection.js";
import { all } from "./iterables.js";
import { type Request, type Response, type UnaryRpc, promised } from "./rpc.js";
import { Session } from "./session.js";
import { Target } from "./target.js";

const PIECE_BYTES = 1 << 20;

/** Connects when it is first used, and again after its daemon has restarted. An idle one keeps no process alive. */
export class Client {
  readonly #connection: Connection;

  constructor(target: Target = Target.fromEnv()) {
    this.#connection = new Connection(target);
  }

  /** The connection with its token, for any generated stub. */
  get transport(): Transport {
    return this.#connection.transport;
  }

  /** Sends the request of any unary RPC, and gives its response. */
  call<R extends UnaryRpc>(rpc: R, request: Request<R>): Promise<Response<R>> {
    return this.#connection.call(rpc, request);
  }

  /** Newest first. */
  sessions(): AsyncGenerator<pb.Session, void> {
    return this.#connection.items("listSessions", {});
  }

  /** A handle on the session with this name or id. Nothing is sent until it is used. */
  session(key: string): Session {
    return new Session(this.#connection, key);
  }

  /** An ephemeral one is never written to disk. */
  async createSession(name = "", preset = pb.Preset.DYNAMIC, { ephemeral = false } = {}): Promise<Session> {
    const { session } = await this.call("createSession", { name, profile: { preset }, ephemeral });
    return this.session(promised(session).id);
  }

  /** Deletes the session with this name or id. */
  async closeSession(key: string): Promise<void> {
    await this.call("closeSession", { session: key });
  }

  /** Makes a session of what `Session.export` gave. With no name, it takes the one that it was exported with. */
  async importSession(
    file: Uint8Array | AsyncIterable<Uint8Array>,
    name = "",
    { ephemeral = false } = {},
  ): Promise<Session> {
    async function* pieces() {
      yield { name, ephemeral };
      for await (const data of file instanceof Uint8Array ? [file] : file) {
        for (let start = 0; start < data.length; start += PIECE_BYTES) {
          yield { data: data.subarray(start, start + PIECE_BYTES) };
        }
      }
    }
    const [reply] = await all(this.#connection.stream("importSession", pieces()));
    return this.session(promised(reply?.session).id);
  }

  /** Attaches as a debugger. With `wait`, the session need not exist yet. */
  attach(session: string, { wait = false } = {}): Promise<Attachment> {
    return Attachment.open(this.#connection, session, wait);
  }

  /** Drops the connection. Close its watchers, compilers and attachments first, or they connect again. */
  close(): void {
    this.#connection.close();
  }
}
