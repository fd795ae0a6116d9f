import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filler } from "./messages";

export const MAIN = "agent:main:main";

/** Writes an invented state directory in OpenClaw's file format. Each call is on disk at once. */
export class OpenClawState {
  readonly dir: string;
  readonly #chats: Chat[] = [];
  #now: number;

  /** Each record is dated a millisecond after the last, starting from `began`. */
  constructor(dir: string, began = Date.now() - 3_600_000) {
    this.dir = dir;
    this.#now = began;
  }

  sessionsDir(agent = "main"): string {
    return join(this.dir, "agents", agent, "sessions");
  }

  /** `entry` adds to the chat's row in sessions.json. */
  chat(key: string, entry: object = {}): Chat {
    const dir = this.sessionsDir(key.split(":")[1]);
    mkdirSync(dir, { recursive: true });
    const chat = new Chat(key, dir, entry, {
      tick: () => ++this.#now,
      saveIndex: () => {
        const rows = this.#chats
          .filter((other) => other.dir === dir)
          .map((other) => [other.key, other.entry]);
        writeFileSync(join(dir, "sessions.json"), JSON.stringify(Object.fromEntries(rows)));
      },
    });
    this.#chats.push(chat);
    return chat.begin();
  }
}

type Store = { tick: () => number; saveIndex: () => void };

export class Chat {
  readonly key: string;
  readonly dir: string;
  readonly sessionId = randomUUID();
  readonly file: string;
  readonly #fields: object;
  readonly #store: Store;
  #events = 0;
  #updatedAt = 0;

  constructor(key: string, dir: string, fields: object, store: Store) {
    this.key = key;
    this.dir = dir;
    this.file = join(dir, `${this.sessionId}.jsonl`);
    this.#fields = fields;
    this.#store = store;
  }

  get entry(): object {
    return { sessionId: this.sessionId, sessionFile: this.file, updatedAt: this.#updatedAt, ...this.#fields };
  }

  begin(): this {
    return this.#write({ type: "session", version: 3, id: this.sessionId, cwd: "/workspace" }).#saved();
  }

  event(event: object): this {
    return this.#append(event).#saved();
  }

  exchange(question: string, answer: string): this {
    return this.#message("user", question).#answer(answer).#saved();
  }

  /** Numbered exchanges: "Question 1." and "Answer 1.", padded to about `characters`. */
  exchanges(count: number, characters = 0): this {
    for (let n = 1; n <= count; n++) {
      this.#message("user", `Question ${n}.`).#answer(`Answer ${n}. ${filler(characters)}`.trim());
    }
    return this.#saved();
  }

  /** A question, an assistant message with one call for each result, the results, and an answer. */
  toolExchange(question: string, results: string[], answer: string): this {
    const ids = results.map((_, n) => `call${this.#events}x${n}`);
    const content = ids.map((id) => ({
      type: "toolCall",
      id,
      name: "read",
      arguments: { path: "tides.txt" },
    }));
    this.#message("user", question).#message("assistant", "", { content, stopReason: "toolUse" });
    for (const [n, result] of results.entries()) {
      this.#message("toolResult", result, { toolCallId: ids[n], toolName: "read", isError: false });
    }
    return this.#answer(answer).#saved();
  }

  #answer(text: string): this {
    return this.#message("assistant", text, { stopReason: "stop" });
  }

  #message(role: string, text: string, fields: object = {}): this {
    const message = { role, content: [{ type: "text", text }], timestamp: this.#store.tick(), ...fields };
    return this.#append({ type: "message", message });
  }

  #append(event: object): this {
    const parentId = this.#events > 0 ? eventId(this.#events) : null;
    return this.#write({ id: eventId(++this.#events), parentId, ...event });
  }

  #write(event: object): this {
    this.#updatedAt = this.#store.tick();
    const timestamp = new Date(this.#updatedAt).toISOString();
    appendFileSync(this.file, `${JSON.stringify({ ...event, timestamp })}\n`);
    return this;
  }

  #saved(): this {
    this.#store.saveIndex();
    return this;
  }
}

function eventId(n: number): string {
  return n.toString(16).padStart(8, "0");
}
