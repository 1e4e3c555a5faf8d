// Finding the daemon.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

import { StillframeError, messageOf } from "./errors.js";

const DEFAULT_ADDRESS = "127.0.0.1:7410";

/** Where a daemon listens, and the token that it wants. */
export interface Target {
  /** `HOST:PORT`, `https://HOST:PORT` or `unix:PATH`. */
  readonly address: string;
  /** A daemon started with `--no-auth` needs none. */
  readonly token?: string;
  /** A PEM file of the only roots to trust over TLS. Without one, Node's are trusted. */
  readonly ca?: string;
  /** Behind a proxy, the node for a call that names none. */
  readonly node?: string;
  /** Where the address came from, for the person who finds no daemon there. @internal */
  readonly origin?: string;
  /** The files to read again before each new connection, since a daemon may come back on another port. @internal */
  readonly files?: { readonly address?: string; readonly token?: string };
}

export const Target = {
  /** What `STILLFRAME_ADDR`, `_TOKEN`, `_CA` and `_NODE` say, else the state folder's files, else the default. */
  fromEnv(): Target {
    const { STILLFRAME_ADDR, STILLFRAME_TOKEN, STILLFRAME_CA, STILLFRAME_NODE } = process.env;
    // The program may change its folder before it connects again.
    const ca = STILLFRAME_CA ? resolve(STILLFRAME_CA) : undefined;
    return { ...find(defaultHome(), STILLFRAME_ADDR, STILLFRAME_TOKEN), ca, node: STILLFRAME_NODE || undefined };
  },
  /** The daemon of this state folder, whatever the environment says. */
  fromHome: (home: string): Target => find(home),
};

/** The target as its files now give it. A daemon that has left none is awaited where it was. */
export function findAgain(target: Target): Target {
  const address = readLine(target.files?.address);
  const found = address && { address, origin: `from ${String(target.files?.address)}` };
  return { ...target, ...found, token: readLine(target.files?.token) ?? target.token };
}

export function describeTarget(target: Target): string {
  const { address, origin = "as given" } = target;
  return `${address} (${origin})`;
}

function find(home: string, address?: string, token?: string): Target {
  const files = {
    address: address ? undefined : join(home, "address"),
    token: token ? undefined : join(home, "token"),
  };
  const origin = files.address ? `the default, as ${files.address} names none` : "from STILLFRAME_ADDR";
  return findAgain({ address: address || DEFAULT_ADDRESS, token, origin, files });
}

function defaultHome(): string {
  const { STILLFRAME_HOME, LOCALAPPDATA, XDG_STATE_HOME = "" } = process.env;
  if (STILLFRAME_HOME) return STILLFRAME_HOME;
  if (process.platform === "win32") return join(LOCALAPPDATA || join(homedir(), "AppData/Local"), "stillframe");
  if (process.platform === "darwin") return join(homedir(), "Library/Application Support/stillframe");
  return join(isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(homedir(), ".local/state"), "stillframe");
}

function readLine(file: string | undefined): string | undefined {
  try {
    return (file && readFileSync(file, "utf8").trim()) || undefined;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw new StillframeError(`cannot read ${String(file)}: ${messageOf(cause)}`, { cause });
  }
}
