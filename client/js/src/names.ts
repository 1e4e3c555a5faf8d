// The short ways to give a symbol, a place, a position and a content.

import { type MessageInitShape, create, isMessage } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { Ref } from "./values.js";

/** A path such as `Ledger.Post`, or an id. */
export type SymbolName = string | bigint;

/** An expression, an object, a frame, or any place. */
export type Where = string | Ref | pb.Frame | MessageInitShape<typeof pb.PlaceSchema>;

/** A revision, or a position within one. */
export type When = bigint | pb.Position;

type Content = MessageInitShape<typeof pb.ContentSchema>;

/** Any bytes, alone or with the names that they use. */
export type Code = Uint8Array | Content;

export function toSymbolRef(symbol: SymbolName): pb.SymbolRef;
export function toSymbolRef(symbol?: SymbolName): pb.SymbolRef | undefined;
export function toSymbolRef(symbol?: SymbolName): pb.SymbolRef | undefined {
  if (symbol === undefined) return undefined;
  const by =
    typeof symbol === "string" ? { case: "path" as const, value: symbol } : { case: "id" as const, value: symbol };
  return create(pb.SymbolRefSchema, { by });
}

export function toPlace(where: Where): pb.Place {
  if (typeof where === "string") return create(pb.PlaceSchema, { expression: where });
  if (where instanceof Ref) return create(pb.PlaceSchema, { origin: { case: "object", value: where.id } });
  return isMessage(where, pb.FrameSchema) ? inFrame(where.id) : create(pb.PlaceSchema, where);
}

/** An expression whose names are looked up from a frame, or with no expression the frame itself. */
export function inFrame(frame: bigint, expression = ""): pb.Place {
  return create(pb.PlaceSchema, { origin: { case: "frame", value: frame }, expression });
}

export function toPosition(when: When): pb.Position {
  return typeof when === "bigint" ? create(pb.PositionSchema, { revision: when }) : when;
}

export function toContent(code: Code): Content {
  return code instanceof Uint8Array ? { data: code } : code;
}
