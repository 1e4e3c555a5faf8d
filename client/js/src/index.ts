// The Stillframe client. `stillframe/runtime` gives an interpreter a debugger, and `stillframe/v1` holds the stubs.

export type { Attachment } from "./attachment.js";
export { Client } from "./client.js";
export type { Compile, Compiler } from "./compiler.js";
export { NoDaemon, type ReasonName, Refused, StillframeError } from "./errors.js";
export { all } from "./iterables.js";
export { type Code, type SymbolName, type When, type Where, inFrame, toPlace, toSymbolRef } from "./names.js";
export { type Request, type Response, operation } from "./rpc.js";
export type { Moves, Session } from "./session.js";
export { Target } from "./target.js";
export { Decimal, Ref, fromValue, toValue } from "./values.js";
export type { Watcher } from "./watcher.js";
