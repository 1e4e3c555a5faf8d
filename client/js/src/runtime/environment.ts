// The variables with which an IDE launches a program. They are meant for this process, so its children get none.

export function takeVariable(name: `STILLFRAME_${"WAIT" | "SESSION" | "RECORD"}`): string | undefined {
  const value = process.env[name];
  Reflect.deleteProperty(process.env, name);
  return value || undefined;
}
