import { inspect } from "node:util";

export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isName(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}

/** The value at a path of keys, if every step is there. */
export function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((found, key) => (isRecord(found) ? found[key] : undefined), value);
}

/** JSON has `null` where OpenClaw leaves a field out, and default parameters tell the two apart. */
export function withoutNulls(fields: unknown): Fields {
  return Object.fromEntries(Object.entries(fields ?? {}).filter(([, value]) => value !== null));
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** Plugins throw all sorts of things. */
export function messageOf(error: unknown): string {
  if (typeof error === "string") return error;
  const message = at(error, "message");
  return isName(message) ? message : inspect(error, { breakLength: Number.POSITIVE_INFINITY });
}
