// Every RPC by its name in camel case, with the types that go with it.

import { type MessageInitShape, type MessageShape, create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

export const METHODS = {
  ...pb.SessionService.method,
  ...pb.SymbolService.method,
  ...pb.FrameService.method,
  ...pb.HeapService.method,
  ...pb.LinkService.method,
  ...pb.HistoryService.method,
  ...pb.DebugService.method,
};

type Methods = typeof METHODS;
type Rpc = keyof Methods;

/** The fields of an RPC's request. All are optional. */
export type Request<R extends Rpc> = MessageInitShape<Methods[R]["input"]>;
export type Response<R extends Rpc> = MessageShape<Methods[R]["output"]>;

export type UnaryRpc = { [R in Rpc]: Methods[R]["methodKind"] extends "unary" ? R : never }[Rpc];
export type StreamingRpc = Exclude<Rpc, UnaryRpc>;
export type PagedRpc = Extract<Rpc, `list${string}` | "suggestMoves" | "traceLine">;

/** What a paged RPC lists. */
export type Item<R extends PagedRpc> = ElementOf<Omit<Response<R>, "$unknown">[keyof Omit<Response<R>, "$unknown">]>;
type ElementOf<Field> = Field extends (infer Element)[] ? Element : never;

/** A read takes a position, changes nothing, and so can be sent twice. */
export function isRead(rpc: Rpc): boolean {
  return "at" in METHODS[rpc].input.field;
}

/** The RPCs that can be part of a batch. */
type OperationRpc = NonNullable<pb.Operation["kind"]["case"]>;

/** The operation of a batch that does what this request does. */
export function operation<R extends OperationRpc>(rpc: R, request: Request<R>): pb.Operation {
  if (!(rpc in pb.OperationSchema.field)) throw new TypeError(`${rpc} cannot be part of a batch`);
  return create(pb.OperationSchema, { kind: { case: rpc, value: request } as pb.Operation["kind"] });
}

/** A part of a reply that the contract promises. */
export function promised<Part>(part: Part | undefined): Part {
  if (part === undefined) throw new TypeError("the daemon's reply is incomplete");
  return part;
}
