import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { Database } from "./database";
import { filesIn } from "./files";

const ZSTD = Buffer.from("28b52ffd", "hex");
const SHARD = 24;

export function unpack(bytes: Buffer): Buffer {
  // Whatever follows the last frame makes zstd fail, but only after it has written the frames.
  return spawnSync("zstd", ["-dcq", "--no-check"], { input: bytes, maxBuffer: 1 << 28 }).stdout;
}

function* framesIn(bytes: Buffer): Generator<Buffer> {
  for (let at = bytes.indexOf(ZSTD); at >= 0; at = bytes.indexOf(ZSTD, at + 1)) yield bytes.subarray(at);
}

/** Every compressed value in a database. In its file, a long one is cut up over several pages. */
async function valuesIn(path: string): Promise<Buffer[]> {
  const copy = join(mkdtempSync(join(tmpdir(), "creel-")), "copy");
  for (const end of ["", "-wal"]) if (existsSync(path + end)) copyFileSync(path + end, copy + end);
  const database = new Database(copy);
  const columns = await database.run(
    "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.rootpage AND c.type = 'BLOB'",
  );
  const values: Buffer[] = [];
  for (const [table, column] of columns) {
    const rows = await database.run(`SELECT hex("${column}") FROM "${table}"`);
    values.push(...rows.map(([hex]) => Buffer.from(String(hex), "hex")));
  }
  await database.close();
  rmSync(join(copy, ".."), { recursive: true });
  return values.filter((value) => value.includes(ZSTD));
}

/** Looks for one word in every byte of a folder, as someone who had taken the disk would. */
export class Remains {
  /** The search index stores only what a word adds to the one before it, so this is the word's end. */
  readonly #needle: string;
  /** Pieces of the compressed values that held the word. They give away a part that no longer unpacks. */
  readonly #shards: Buffer[] = [];

  constructor(word: string) {
    this.#needle = word.slice(4);
  }

  /** The files that hold the word, plain or compressed, or a piece of what held it at an earlier look. */
  async in(dir: string): Promise<string[]> {
    const found: string[] = [];
    for (const path of filesIn(dir)) {
      const bytes = readFileSync(path);
      const values = path.endsWith(".sqlite") ? await valuesIn(path) : [];
      const holders = values.filter((value) => this.#isIn(value));
      for (const holder of holders) this.#remember(holder);
      if (holders.length || this.#shards.some((shard) => bytes.includes(shard)) || this.#isIn(bytes)) {
        found.push(relative(dir, path));
      }
    }
    return found;
  }

  #isIn(bytes: Buffer): boolean {
    if (bytes.includes(this.#needle)) return true;
    for (const frame of framesIn(bytes)) if (unpack(frame).includes(this.#needle)) return true;
    return false;
  }

  #remember(value: Buffer): void {
    // The start of a frame, and any plain text in it, may be the same in another chat's.
    for (let at = 200; at + SHARD <= value.length; at += 500) {
      const shard = value.subarray(at, at + SHARD);
      if (shard.filter((byte) => byte > 0x7f).length >= 6) this.#shards.push(shard);
    }
  }
}
