import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface Summary {
  text: string;
  /** The last entry that the text covers. Ids are stable, whereas two messages may read the same. */
  through: string;
}

/** One file for each session, so that summaries outlive a restart. */
export class Summaries {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
    mkdirSync(folder, { recursive: true });
  }

  read(sessionId: string): Summary | undefined {
    const file = this.#file(sessionId);
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  }

  write(sessionId: string, summary: Summary): void {
    const file = this.#file(sessionId);
    writeFileSync(`${file}.new`, JSON.stringify(summary));
    renameSync(`${file}.new`, file);
  }

  #file(sessionId: string): string {
    return join(this.#folder, `${encodeURIComponent(sessionId)}.json`);
  }
}
