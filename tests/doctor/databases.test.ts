import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { OpenClawDatabase, openClawDatabasePath } from "../support/database";
import { issuesOf, Patient } from "../support/doctor";
import { MAIN } from "../support/openclaw";
import { chain, header, jsonl, names, put } from "../support/records";

const TEXTS = names("a", 1, 6);
const EVENTS = [header(), ...chain(TEXTS)];

async function setUp(place = openClawDatabasePath) {
  const creel = new Patient();
  const from = creel.path("openclaw");
  const database = await OpenClawDatabase.create(place(from));
  await database.append(MAIN, "s1", EVENTS);
  return { creel, from, database };
}

describe("turns that are only in the write-ahead log are read", () => {
  test("when the database is a link to another folder", async () => {
    const { creel, from, database } = await setUp((dir) => join(dir, "../elsewhere/real.sqlite"));
    mkdirSync(dirname(openClawDatabasePath(from)), { recursive: true });
    symlinkSync(database.path, openClawDatabasePath(from));
    await creel.copy(from);
    expect(await creel.texts()).toEqual(TEXTS);
  });

  test("when the writer is gone, as after a crash", async () => {
    const { creel, from } = await setUp();
    cpSync(from, creel.path("crashed"), { recursive: true });
    await creel.copy(creel.path("crashed"));
    expect(await creel.texts()).toEqual(TEXTS);
  });
});

describe("cold storage", () => {
  const rows = EVENTS.map((event, seq) => ({
    kind: "event",
    row: { seq, event_json: JSON.stringify(event) },
  }));
  const pack = () =>
    execFileSync("zstd", ["-qc"], { input: jsonl([{ kind: "header" }, ...rows, { kind: "fts", row: {} }]) });
  const coldFile = (from: string) => join(from, "agents/main/sessions/cold/s1.zst");

  async function freeze(database: OpenClawDatabase, archive: Buffer, storage: string) {
    const sha256 = createHash("sha256").update(archive).digest("hex");
    const row = [sha256, EVENTS.length, archive.length, storage, storage === "sqlite" ? archive : null];
    await database.run(
      "INSERT INTO session_transcript_cold_archives VALUES ('s1', 's1.zst', ?, ?, ?, ?, ?)",
      ...row,
    );
    await database.run("DELETE FROM transcript_events");
  }

  test.each(["file", "sqlite"])(
    "kept as %s is read, and doubles nothing that came before",
    async (storage) => {
      const { creel, from, database } = await setUp();
      await creel.copy(from);
      await freeze(database, pack(), storage);
      if (storage === "file") put(coldFile(from), pack());
      expect((await creel.copy(from)).totals).toMatchObject({ importedTranscriptEvents: 0, issues: 0 });
      const fresh = new Patient();
      expect(issuesOf(await fresh.copy(from))).toEqual([]);
      for (const either of [creel, fresh]) expect(await either.chats()).toEqual({ [MAIN]: TEXTS });
    },
  );

  test("that is missing or cut short is reported, and read once it is whole", async () => {
    const { creel, from, database } = await setUp();
    const archive = pack();
    await freeze(database, archive, "file");
    const named = expect.objectContaining({ file: coldFile(from) });
    expect(issuesOf(await creel.copy(from))).toContainEqual(named);
    put(coldFile(from), archive.subarray(0, archive.length / 2));
    expect(issuesOf(await creel.copy(from))).toContainEqual(named);
    put(coldFile(from), archive);
    expect(issuesOf(await creel.copy(from))).toEqual([]);
    expect(await creel.chats()).toEqual({ [MAIN]: TEXTS });
  });
});

test.each([false, true])(
  "an edit of the same length is imported (marked by OpenClaw: %s)",
  async (isMarked) => {
    const { creel, from, database } = await setUp();
    if (isMarked) {
      await database.run("CREATE TABLE transcript_rewrite_watermarks(session_id PRIMARY KEY, generation)");
      await database.run("INSERT INTO transcript_rewrite_watermarks VALUES ('s1', 'first')");
    }
    await creel.copy(from);
    const edited = JSON.stringify(EVENTS[3]).replace(/("(?:text|content)":")a3/, "$1b3");
    await database.run("UPDATE transcript_events SET event_json = ? WHERE seq = 3", edited);
    if (isMarked) await database.run("UPDATE transcript_rewrite_watermarks SET generation = 'second'");
    await creel.copy(from);
    expect(await creel.texts()).toEqual(TEXTS.with(2, "b3"));
  },
);
