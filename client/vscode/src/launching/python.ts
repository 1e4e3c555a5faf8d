// Which Python runs a program.

import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import * as vscode from "vscode";

import { debuggerFor } from "./carried";

type Folder = vscode.WorkspaceFolder | undefined;

const IS_WINDOWS = process.platform === "win32";
export const PYTHON_ON_PATH = IS_WINDOWS ? "python" : "python3";
const ENVIRONMENTS = [".venv", "venv", ".env", "env", ".conda"];
const INTERPRETERS = IS_WINDOWS ? ["Scripts/python.exe", "python.exe"] : ["bin/python"];

/** What is used of the API of Microsoft's Python extension. */
interface PythonExtension {
  environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): unknown;
    resolveEnvironment(environment: unknown): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  };
}

/** Gives a launch of `python -m stillframe` the project's interpreter if it names none, and that a debugger. */
export async function withPython(folder: Folder, given: vscode.DebugConfiguration): Promise<vscode.DebugConfiguration> {
  const [program = "", flag, module, ...rest] = Array.isArray(given.command) ? given.command.map(String) : [];
  if (!/^python[\d.]*$/.test(basename(program)) || flag !== "-m" || module !== "stillframe") {
    return given;
  }
  const script = rest.find((word) => isAbsolute(word) && existsSync(word));
  const python = (["python", "python3"].includes(program) && (await preferred(folder, script))) || program;
  const { cwd = folder?.uri.fsPath, env } = given as { cwd?: string; env?: NodeJS.ProcessEnv };
  return { ...given, command: [python, ...(await debuggerFor(python, rest, { cwd, env })), ...rest] };
}

async function preferred(folder: Folder, script: string | undefined): Promise<string | undefined> {
  const chosen = vscode.workspace.getConfiguration("stillframe", folder).get<string>("python");
  return chosen || (await selected(folder)) || ofProject(folder, script);
}

async function selected(folder: Folder): Promise<string | undefined> {
  try {
    const api = await vscode.extensions.getExtension<PythonExtension>("ms-python.python")?.activate();
    const environment = await api?.environments.resolveEnvironment(
      api.environments.getActiveEnvironmentPath(folder?.uri),
    );
    return environment?.executable.uri?.fsPath;
  } catch {
    // That extension reports its own failures.
    return undefined;
  }
}

/** That of the environment nearest to the script. None is looked for above the workspace, where others may write. */
function ofProject(folder: Folder, script: string | undefined): string | undefined {
  const root = folder?.uri.fsPath ?? (script && dirname(script));
  if (!root) {
    return undefined;
  }
  const steps = script ? relative(root, dirname(script)).split(/[\\/]/) : [];
  const within = steps.includes("..") ? [] : steps.map((_, index) => join(root, ...steps.slice(0, index + 1)));
  return [...within.reverse(), root]
    .flatMap((place) => ENVIRONMENTS.flatMap((name) => INTERPRETERS.map((file) => join(place, name, file))))
    .find((python) => existsSync(python));
}
