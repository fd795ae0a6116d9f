import { formatWithOptions } from "node:util";
import { notify } from "./rpc";
import { messageOf } from "./values";

type Write = (...parts: unknown[]) => void;
export type Logger = Record<"debug" | "info" | "warn" | "error", Write>;

export function createLogger(...prefix: string[]): Logger {
  const writer =
    (level: keyof Logger): Write =>
    (...parts) => {
      const text = formatWithOptions({ breakLength: Number.POSITIVE_INFINITY }, ...parts);
      notify("log", { level, message: [...prefix, text].join(" ") });
    };
  return { debug: writer("debug"), info: writer("info"), warn: writer("warn"), error: writer("error") };
}

export const log = createLogger();

/** Runs a part of a plugin whose failure must not stop the other parts. */
export async function attempt<T>(what: string, work: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await work();
  } catch (error) {
    log.error(`${what} failed: ${messageOf(error)}`);
    return undefined;
  }
}
