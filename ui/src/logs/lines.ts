import type { LogTail } from "../api/generated";
import { head } from "../lib/format";
import { hasWords } from "../lib/words";

export const KEPT_LINES = 5000;
const MAX_CHARS = 4000;

export type Level = "info" | "warn" | "error";
export type Line = { id: number; time: number; level: Level; subsystem: string; message: string };
export type Log = { file: string; cursor: number; lines: Line[] };

export const FILTERS = ["all", "warnings", "errors"] as const;
export type Filter = (typeof FILTERS)[number];

const LEVELS: Record<string, Level> = { warn: "warn", error: "error", fatal: "error" };

function fieldsOf(raw: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(raw) };
  } catch {
    return {};
  }
}

const text = (value: unknown) => (typeof value === "string" ? value : "");

/** OpenClaw has the level under `_meta`. A line in no known form is shown as it is. */
function parse(raw: string, id: number): Line {
  const { time, level, subsystem, message, _meta } = fieldsOf(raw);
  const levelName = text(level) || text(Object(_meta).logLevelName);
  return {
    id,
    time: Date.parse(text(time)),
    level: LEVELS[levelName.toLowerCase()] ?? "info",
    subsystem: text(subsystem),
    message: head(text(message) || raw, MAX_CHARS),
  };
}

/** Adds what was written since, and drops the oldest lines. */
export function extend(log: Log | undefined, { file, cursor, lines, reset, truncated }: LogTail): Log {
  if (log?.cursor === cursor && lines.length === 0) return log;
  const gap = log && (reset || truncated) ? ["Some lines may have been missed here."] : [];
  const next = (log?.lines.at(-1)?.id ?? -1) + 1;
  const added = [...gap, ...lines].map((raw, index) => parse(raw, next + index));
  return { file, cursor, lines: [...(log?.lines ?? []), ...added].slice(-KEPT_LINES) };
}

export function passes({ level, subsystem, message }: Line, filter: Filter, words: string): boolean {
  const isLoudEnough = filter === "all" || level === "error" || (filter === "warnings" && level === "warn");
  return isLoudEnough && hasWords(`${subsystem} ${message}`, words);
}
