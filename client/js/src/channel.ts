// One HTTP/2 connection to a target: over TCP, TLS or a Unix socket.

import type { ClientHttp2Stream, Http2Session } from "node:http2";
import { type Socket, connect, isIP } from "node:net";
import { connect as connectTls } from "node:tls";

import type { Transport } from "@connectrpc/connect";
import { Http2SessionManager, createGrpcTransport } from "@connectrpc/connect-node";

import { StillframeError } from "./errors.js";
import { addHeaders } from "./headers.js";
import { UNIX_PREFIX, socketAddress, socketPath } from "./home.js";
import { keepAlive } from "./keepalive.js";
import { roots } from "./roots.js";
import { type Target, describeTarget } from "./target.js";
import { noDaemon } from "./translation.js";

const TLS_PREFIX = "https://";
// HTTP/2's own 64 KiB would make a large reply take many round trips.
const STREAM_WINDOW_BYTES = 4 << 20;
// The most there can be, as the streams' windows bound memory.
const CONNECTION_WINDOW_BYTES = 2 ** 31 - 1;

export interface Channel {
  manager: Http2SessionManager;
  transport: Transport;
  /** When one stream's window fills, HAProxy 2.6 may leave the others waiting until it next hears from the client. */
  nudge(): void;
  /** Ends it at once, even while it connects. */
  destroy(): void;
}

/** Connect shows a connection only through its calls, so the first call sets it up. */
class Manager extends Http2SessionManager {
  #session?: Http2Session;
  #isNudging = false;

  override async request(...call: Parameters<Http2SessionManager["request"]>): Promise<ClientHttp2Stream> {
    const stream = await super.request(...call);
    if (stream.session && stream.session !== this.#session) {
      this.#session = stream.session;
      this.#session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
      keepAlive(this.#session, () => this.state() === "open");
    }
    return stream;
  }

  nudge(): void {
    // Node allows only a few pings at a time.
    if (this.#isNudging || !this.#session || this.#session.destroyed) return;
    this.#isNudging = true;
    this.#session.ping(() => (this.#isNudging = false));
  }
}

/** It connects when it is first used. */
export function openChannel(target: Target): Channel {
  const url = urlOf(target);
  const ca = url.protocol === "https:" ? roots(target.ca) : undefined;
  let socket: Socket | undefined;
  const createConnection = () => (socket = dial(target, url, ca));
  const baseUrl = url.origin;
  const manager = new Manager(baseUrl, undefined, {
    createConnection,
    settings: { initialWindowSize: STREAM_WINDOW_BYTES },
  });
  const transport = createGrpcTransport({ baseUrl, sessionManager: manager, interceptors: [addHeaders(target)] });
  const destroy = () => {
    manager.abort();
    socket?.destroy();
  };
  return { manager, transport, nudge: manager.nudge.bind(manager), destroy };
}

function urlOf(target: Target): URL {
  const { address } = target;
  // HTTP/2 wants an authority, and a socket's path is not one.
  if (address.startsWith(UNIX_PREFIX)) return new URL("http://localhost");
  const url = address.startsWith(TLS_PREFIX) ? address : `http://${address}`;
  if (!/^https?:\/\/[^/@?#]+:\d+$/.test(url) || !URL.canParse(url)) {
    const cure = "Write HOST:PORT, https://HOST:PORT or unix:PATH.";
    throw new StillframeError(`${describeTarget(target)} is not an address. ${cure}`);
  }
  return new URL(url);
}

/** A name is resolved anew each time, and a state folder asked anew for its socket. */
function dial(target: Target, url: URL, ca?: string[]): Socket {
  const way = target.home ? socketAddress(target.home) : target.address.replace(TLS_PREFIX, "");
  if (!way) throw noDaemon(describeTarget(target));
  const [, host = "", port] = /^\[?(.*?)\]?:(\d+)$/.exec(way) ?? [];
  const socket = connect(way.startsWith(UNIX_PREFIX) ? { path: socketPath(way) } : { host, port: Number(port) });
  if (!ca) return socket;
  const name = url.hostname.replace(/^\[|\]$/g, "");
  return connectTls({ socket, host: name, servername: isIP(name) ? undefined : name, ca, ALPNProtocols: ["h2"] });
}
