// Matching the files that Stillframe names to those in the editor.

import { realpathSync } from "node:fs";

export function isSameFile(one: string, other: string): boolean {
  return one === other || real(one) === real(other);
}

function real(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return file;
  }
}
