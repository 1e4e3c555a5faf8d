// One HTTP/2 connection to a target: over TCP, TLS or a Unix socket.

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import type { SecureClientSessionOptions } from "node:http2";
import { connect } from "node:net";

import type { Transport } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";

import { StillframeError, messageOf } from "./errors.js";
import { addHeaders } from "./headers.js";
import { PingingManager } from "./keepalive.js";
import { type Target, describeTarget } from "./target.js";

const UNIX_PREFIX = "unix:";
const TLS_PREFIX = "https://";
// HTTP/2's own 64 KiB would make a large reply take many round trips.
const WINDOW_BYTES = 4 << 20;

export interface Channel {
  manager: PingingManager;
  transport: Transport;
}

/** It connects when it is first used. */
export function openChannel(target: Target): Channel {
  const [baseUrl, options] = dial(target);
  const manager = new PingingManager(baseUrl, undefined, { ...options, settings: { initialWindowSize: WINDOW_BYTES } });
  const transport = createGrpcTransport({ baseUrl, sessionManager: manager, interceptors: [addHeaders(target)] });
  return { manager, transport };
}

function dial(target: Target): [url: string, options: SecureClientSessionOptions] {
  const { address, ca } = target;
  if (address.startsWith(UNIX_PREFIX)) {
    // HTTP/2 wants an authority, and a socket's path is not one.
    return ["http://localhost", { createConnection: () => connect(address.slice(UNIX_PREFIX.length)) }];
  }
  const isTls = address.startsWith(TLS_PREFIX);
  const url = isTls ? address : `http://${address}`;
  if (!/^https?:\/\/[^/@?#]+:\d+$/.test(url) || !URL.canParse(url)) {
    const cure = "Write HOST:PORT, https://HOST:PORT or unix:PATH.";
    throw new StillframeError(`${describeTarget(target)} is not an address. ${cure}`);
  }
  return [url, { ca: isTls && ca ? readRoots(ca) : undefined }];
}

function readRoots(file: string): string {
  let pem;
  try {
    pem = readFileSync(file, "utf8");
    // Node would pass over a file that it cannot parse.
    new X509Certificate(pem);
    return pem;
  } catch (cause) {
    if (pem !== undefined) throw new StillframeError(`the CA file ${file} holds no PEM certificate.`, { cause });
    throw new StillframeError(`cannot read the CA file ${file}: ${messageOf(cause)}.`, { cause });
  }
}
