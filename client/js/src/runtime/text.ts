// Texts and names that fit a session.

export const LISTED_WIDTH = 200;
/** A value that was asked for by name gets more room than one of a list. */
export const EVALUATED_WIDTH = 10_000;
/** A person who copies a value wants all of it. */
export const COPIED_WIDTH = 4 << 20;
/** The most text in one `Output`. */
export const LONGEST_OUTPUT = 1 << 16;

/** The text, or as much of it as fits with an ellipsis. */
export function clip(text: string, width: number): string {
  return text.length <= width ? text : `${text.slice(0, width - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

/** Output in pieces that each fit a message, with no character split. */
export function* piecesOf(text: string): Generator<string> {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + LONGEST_OUTPUT;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    yield text.slice(start, end);
  }
}

/** Tells repeats apart: `f`, `f (2)`, `f (3)`. */
export function namer(): (name: string) => string {
  const counts = new Map<string, number>();
  return (wanted) => {
    // Three bytes a character still fit the longest name that a session takes.
    const name = clip(wanted, LISTED_WIDTH) || "?";
    let unique = name;
    while (counts.has(unique)) {
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      unique = `${name} (${String(count)})`;
    }
    counts.set(unique, 1);
    return unique;
  };
}
