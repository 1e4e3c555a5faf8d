// Noticing a daemon that vanishes without closing its connection.

import type { Http2Session } from "node:http2";

import { Code, ConnectError } from "@connectrpc/connect";

const KEEPALIVE_MS = 60_000;

/**
 * Pings while calls are open, and drops a connection that has not answered by the next ping.
 *
 * Connect's own pings also hold back the first call after a silence, for ever if the daemon has just hung up.
 */
export function keepAlive(session: Http2Session, hasCalls: () => boolean): void {
  let isAwaited = false;
  const timer = setInterval(() => {
    if (isAwaited) session.destroy(new ConnectError("a ping went unanswered", Code.Unavailable));
    if (session.destroyed || !hasCalls()) return;
    isAwaited = true;
    session.ping(() => (isAwaited = false));
  }, KEEPALIVE_MS).unref();
  session.once("close", () => {
    clearInterval(timer);
  });
}
