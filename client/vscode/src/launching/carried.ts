// Which copy of the Python debugger runs a program: the interpreter's own, or else the one that the extension carries.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

/** Only a package for one platform has the debugger in it. */
const CARRIED = join(__dirname, "../../python");

/** A folder that merely has the package's name gives a spec with no origin. */
const PROBE = `import importlib.machinery as machinery, importlib.util as util
if not getattr(util.find_spec("stillframe"), "origin", None): print("lacks", machinery.EXTENSION_SUFFIXES[0])`;

interface Surroundings {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** The interpreter's arguments that start the debugger, which the program's own follow. */
export async function debuggerFor(python: string, program: string[], surroundings: Surroundings): Promise<string[]> {
  const lacking = await lackingModule(python, surroundings);
  if (!lacking) {
    return ["-m", "stillframe"];
  }
  const problem = `The Python "${python}" does not have the stillframe package`;
  if (program.some((word) => /^--stillframe(-out)?(=|$)/.test(word))) {
    throw new Error(`${problem}, in which pytest finds the option --stillframe. Install it there.`);
  }
  if (!existsSync(join(CARRIED, "stillframe", lacking))) {
    const cure = 'Install it there, select another interpreter, or name one in the setting "stillframe.python".';
    throw new Error(`${problem}, and this extension carries no debugger for it. ${cure}`);
  }
  return [join(CARRIED, "debug.py")];
}

/** The name of the extension module that it needs, if it has no package. Any other failure is the launch's to report. */
function lackingModule(python: string, { cwd, env }: Surroundings): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(python, ["-c", PROBE], { cwd, env: { ...process.env, ...env } }, (_, stdout) => {
      const suffix = /^lacks (\S+)/m.exec(stdout)?.[1];
      resolve(suffix && `_native${suffix}`);
    });
  });
}
