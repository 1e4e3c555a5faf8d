// Noticing a daemon that vanishes without closing its connection.

import type { ClientHttp2Stream, Http2Session } from "node:http2";

import { Code, ConnectError } from "@connectrpc/connect";
import { Http2SessionManager } from "@connectrpc/connect-node";

const KEEPALIVE_MS = 60_000;

/**
 * Pings while calls are open, and drops a connection that has not answered by the next ping.
 *
 * Connect's own pings also hold back the first call after a silence, for ever if the daemon has just hung up.
 */
export class PingingManager extends Http2SessionManager {
  #pinged?: Http2Session;

  override async request(...call: Parameters<Http2SessionManager["request"]>): Promise<ClientHttp2Stream> {
    const stream = await super.request(...call);
    if (stream.session && stream.session !== this.#pinged) this.#keepAlive(stream.session);
    return stream;
  }

  #keepAlive(session: Http2Session): void {
    this.#pinged = session;
    let isAwaited = false;
    const timer = setInterval(() => {
      if (isAwaited) session.destroy(new ConnectError("a ping went unanswered", Code.Unavailable));
      if (session.destroyed || this.state() !== "open") return;
      isAwaited = true;
      session.ping(() => (isAwaited = false));
    }, KEEPALIVE_MS).unref();
    session.once("close", () => {
      clearInterval(timer);
    });
  }
}
