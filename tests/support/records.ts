import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MAIN } from "./openclaw";

// Transcripts record by record, for the states that no orderly writer would produce.

export type Event = { type: string; id?: string; parentId?: string | null; [field: string]: unknown };

export const BEGAN = Date.now() - 3_600_000;

export function header(id = "s1", version = 3): Event {
  return { type: "session", version, id, timestamp: new Date(BEGAN).toISOString() };
}

/** The number in the id sets the time, and whose turn it is: odd ones are the user's. */
export function message(id: string, parentId: string | null, text = id, role?: string): Event {
  const n = Number(id.replace(/\D/g, ""));
  const content = [{ type: "text", text }];
  const timestamp = new Date(BEGAN + n * 1000).toISOString();
  const speaker = role ?? (n % 2 ? "user" : "assistant");
  return { type: "message", id, parentId, timestamp, message: { role: speaker, content } };
}

/** "a1" to "a4", for `names("a", 1, 4)`. */
export function names(prefix: string, first: number, last: number): string[] {
  return Array.from({ length: last - first + 1 }, (_, n) => `${prefix}${first + n}`);
}

/** Messages that follow one another, each with its id for its text unless `text` gives another. */
export function chain(ids: string[], parentId: string | null = null, text = (id: string) => id): Event[] {
  return ids.map((id, n) => message(id, ids[n - 1] ?? parentId, text(id)));
}

/** As header version 1 has them. */
export function withoutIds(events: Event[]): Event[] {
  return events.map(({ id: _id, parentId: _parentId, ...rest }) => rest);
}

export function torn(event: Event): string {
  return JSON.stringify(event).slice(0, 50);
}

export function jsonl(lines: (object | string)[]): string {
  return lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");
}

export function put(path: string, content: string | Buffer): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** The main agent's files in a state directory. */
export class LegacyFolder {
  constructor(readonly dir: string) {}

  path(name: string): string {
    return join(this.dir, "agents/main/sessions", name);
  }

  write(name: string, lines: (object | string)[]): this {
    put(this.path(name), jsonl(lines));
    return this;
  }

  /** The main chat's transcript, under its header. */
  transcript(...events: (Event | string)[]): this {
    return this.write("s1.jsonl", [header(), ...events]);
  }

  index(updatedAt = BEGAN + 100_000): this {
    return this.write("sessions.json", [{ [MAIN]: { sessionId: "s1", updatedAt } }]);
  }
}
