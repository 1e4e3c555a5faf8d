// Text for people. A program's text passes through here, so that VS Code reads no markup in it.

import { basename } from "node:path";

/** In place of a value that an answer lacks. */
export const UNKNOWN = "<not captured>";

/** Control characters, and those that reorder text or show as nothing. */
const UNSEEN = /[\p{Cc}\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/gu;
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** One line, of about this length at most. */
export function plain(text: string, most = 1000): string {
  const escape = (it: string) => ESCAPES[it] ?? `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const cut = text.length > most ? `${text.slice(0, most).replace(/[\ud800-\udbff]$/, "")}…` : text;
  return cut.replace(UNSEEN, escape);
}

/** For a picker or the status bar, where `$(name)` is an icon. */
export function withoutIcons(text: string): string {
  return plain(text).replace(/\$\([\w~-]+\)/g, "\\$&");
}

/** For a notification, where `[text](command:name)` is a link that runs a command. */
export function withoutLinks(text: string): string {
  return plain(text).replaceAll("](", "]\u200b(");
}

/** A failure as a sentence, which begins with a capital. */
export function sentence(failure: unknown): string {
  const text = (failure instanceof Error ? failure.message : String(failure)).replace(/^error: /, "");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Such as `shop.py:15`. */
export function location({ file, line }: { file: string | null; line: number | null }): string {
  return file ? [basename(file), line].filter(Boolean).join(":") : "";
}

/** Leaves out the parts that are missing. */
export function listed(parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
