import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { BEGAN, type Event } from "./records";

// Node 20 has no SQLite of its own, and Python's needs no compiler.
const SERVE = `
import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=60)
for line in sys.stdin:
    sql, values = json.loads(line)
    values = [bytes(v["data"]) if isinstance(v, dict) else v for v in values]
    try:
        print(json.dumps({"rows": db.execute(sql, values).fetchall()}), flush=True)
    except sqlite3.Error as error:
        print(json.dumps({"error": str(error)}), flush=True)
db.close()
`;

type Value = string | number | Buffer | null;

/** A connection that stays open, as a running program's does. */
export class Database {
  readonly #process;
  readonly #answers;

  constructor(readonly path: string) {
    mkdirSync(dirname(path), { recursive: true });
    this.#process = spawn("python3", ["-c", SERVE, path], { stdio: ["pipe", "pipe", "inherit"] });
    this.#answers = createInterface({ input: this.#process.stdout })[Symbol.asyncIterator]();
    onTestFinished(() => this.close());
  }

  async run(sql: string, ...values: Value[]): Promise<Value[][]> {
    this.#process.stdin.write(`${JSON.stringify([sql, values])}\n`);
    const { rows, error } = JSON.parse((await this.#answers.next()).value);
    if (error) throw new Error(`${sql}: ${error}`);
    return rows;
  }

  async close(): Promise<void> {
    if (this.#process.stdin.writableEnded) return;
    this.#process.stdin.end();
    await once(this.#process, "exit");
  }
}

export function openClawDatabasePath(stateDir: string): string {
  return join(stateDir, "agents/main/agent/openclaw-agent.sqlite");
}

const TABLES = [
  "session_nodes(session_key PRIMARY KEY, current_session_id, entry_json, updated_at, entry_valid)",
  "session_windows(session_id PRIMARY KEY, session_key, created_at, updated_at, previous_session_id)",
  "transcript_events(session_id, seq, event_json, created_at, event_zstd, event_utf8_bytes)",
  `session_transcript_cold_archives(session_id PRIMARY KEY, archive_name, archive_sha256, event_count,
     archive_bytes, storage, archive_blob)`,
];

/** The tables of OpenClaw's schema 23 that hold chats. What is written stays in the log until `close`. */
export class OpenClawDatabase extends Database {
  static async create(path: string): Promise<OpenClawDatabase> {
    const database = new OpenClawDatabase(path);
    await database.run("PRAGMA journal_mode = WAL");
    await database.run("PRAGMA user_version = 23");
    for (const table of TABLES) await database.run(`CREATE TABLE ${table}`);
    await database.run("PRAGMA wal_checkpoint(TRUNCATE)");
    return database;
  }

  async append(key: string, sessionId: string, events: Event[]): Promise<void> {
    await this.run("BEGIN");
    const [[held]] = await this.run("SELECT count(*) FROM transcript_events WHERE session_id = ?", sessionId);
    let seq = Number(held);
    for (const event of events) {
      const row = [sessionId, seq++, JSON.stringify(event), BEGAN];
      await this.run("INSERT INTO transcript_events VALUES (?, ?, ?, ?, NULL, NULL)", ...row);
    }
    const updatedAt = BEGAN + seq * 1000;
    const node = [key, sessionId, JSON.stringify({ sessionId, updatedAt }), updatedAt];
    await this.run("REPLACE INTO session_nodes VALUES (?, ?, ?, ?, 1)", ...node);
    await this.run(
      "REPLACE INTO session_windows VALUES (?, ?, ?, ?, NULL)",
      sessionId,
      key,
      BEGAN,
      updatedAt,
    );
    await this.run("COMMIT");
  }
}
