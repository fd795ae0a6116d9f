import { appendFileSync } from "node:fs";
import type { Random } from "../support/random";
import { BEGAN, type Event, header, jsonl, LegacyFolder, message } from "../support/records";
import { times } from "./harness";

/** Makes text of any length quickly, which packs and indexes about as prose does. */
export function writer(random: Random): (characters: number) => string {
  const letters = random.noise(60_000).replace(/[^a-z]/g, "");
  const words = times(4000, (n) => letters.slice(n * 5, n * 5 + 3 + (n % 6)));
  const pool = times(30_000, () => words[random.between(0, random.between(0, 3999))]).join(" ");
  return (characters) => {
    const start = random.between(0, pool.length);
    return pool.repeat(Math.ceil((start + characters) / pool.length)).slice(start, start + characters);
  };
}

/** A chain of messages m1, m2 and so on. With `compactEvery`, it was compacted as it grew. */
export function* conversation(count: number, text: (n: number) => string, compactEvery = Infinity) {
  let parentId: string | null = null;
  for (let n = 1; n <= count; n++) {
    yield { ...message(`m${n}`, parentId, text(n)), timestamp: new Date(BEGAN + n).toISOString() };
    parentId = `m${n}`;
    if (n % compactEvery !== 0) continue;
    yield { type: "compaction", id: `c${n}`, parentId, summary: "So far.", firstKeptEntryId: `m${n - 1}` };
    parentId = `c${n}`;
  }
}

/** Writes an OpenClaw state, one chat for each key, without holding a transcript in memory. */
export function writeState(dir: string, keys: string[], events: (n: number) => Iterable<Event>): string {
  const folder = new LegacyFolder(dir);
  const rows = keys.map((key, n) => {
    const sessionId = key.replaceAll(":", "-");
    folder.write(`${sessionId}.jsonl`, [header(sessionId)]);
    let batch: Event[] = [];
    const flush = () => appendFileSync(folder.path(`${sessionId}.jsonl`), jsonl(batch));
    for (const event of events(n)) {
      if (batch.push(event) < 500) continue;
      flush();
      batch = [];
    }
    flush();
    return [key, { sessionId, updatedAt: BEGAN + n }];
  });
  return folder.write("sessions.json", [Object.fromEntries(rows)]).dir;
}
