// What the timeline's page and the extension say to each other. A time counts statements, from 1.

export interface Span {
  time: number;
  statements: number;
  calls: number;
  outputs: number;
  exceptions: number;
}

/** One call. */
export interface Bar {
  at: string;
  row: number;
  time: number;
  endTime: number;
  label: string;
  hasRaised: boolean;
}

export interface Mark {
  time: number;
  event: "output" | "exception";
}

export type Goal = { time: number } | { at: string } | Mark | "present";

/** The manifest binds the same. */
export type Key = "ArrowLeft" | "ArrowRight" | "PageUp" | "PageDown" | "Home" | "End";

/** The page numbers its moves, and so knows a position that a later move has overtaken. */
export type FromPage =
  | { kind: "ready" }
  | { kind: "go"; move: number; goal: Goal }
  | { kind: "peek"; mark: Mark }
  | { kind: "key"; key: Key }
  | { kind: "hold"; isHeld: boolean };

export type ToPage =
  | { kind: "outline"; endTime: number; spans: Span[] }
  | { kind: "bars"; bars: Bar[] }
  | { kind: "position"; move: number; time: number; isPast: boolean; place: string; source: string }
  | { kind: "peeked"; mark: Mark; text: string }
  | { kind: "key"; key: Key }
  | { kind: "notice"; text: string };
