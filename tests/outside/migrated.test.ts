import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { openClawDatabasePath } from "../support/database";
import { ALL, issuesOf, Patient, restored } from "../support/doctor";
import { fingerprint } from "../support/files";
import { chain, header, jsonl, put } from "../support/records";
import { unpack } from "./data";

const MIGRATED = "2026.7.2-beta.2-migrated";

test("OpenClaw's own migration is undone from its manifest, in a folder that has moved", async () => {
  const creel = new Patient();
  const dir = unpack(MIGRATED, creel.home);
  const runsDir = join(dir, "session-sqlite-migration-runs");
  const manifest = JSON.parse(readFileSync(join(runsDir, readdirSync(runsDir)[0]), "utf8"));
  const moves: { sourcePath: string; archivePath: string }[] = manifest.targets[0].completedMoves;
  const archived = fingerprint(join(dir, "agents/main/session-sqlite-import-archive"));
  const originals = moves.map((move) => [basename(move.sourcePath), archived[basename(move.archivePath)]]);
  const database = readFileSync(openClawDatabasePath(dir));

  const { runs } = await creel.call("migration.runs", { dir });
  expect(runs).toMatchObject([{ by: expect.stringContaining("OpenClaw"), files: moves.length }]);
  const { files, conflicts } = restored(await creel.migrate("restore", ALL, "--dir", dir));
  expect(conflicts).toEqual([]);
  expect(files).toHaveLength(moves.length);
  expect(fingerprint(join(dir, "agents/main/sessions"))).toMatchObject(Object.fromEntries(originals));
  expect(files).toContain(join(dir, "agents/main/sessions/sessions.json"));
  expect(readFileSync(openClawDatabasePath(dir)).equals(database)).toBe(true);
});

test("a transcript that OpenClaw's migration archived without importing it is found", async () => {
  const creel = new Patient();
  const dir = unpack(MIGRATED, creel.home);
  const name = "agents/main/session-sqlite-import-archive/archive-tier.s9.jsonl.imported-1798761700000";
  put(join(dir, name), jsonl([header("s9"), ...chain(["a1"], null, () => "barnacle")]));
  await creel.copy(dir);
  expect(await creel.search("barnacle")).toHaveLength(1);
});

test("when OpenClaw's database is destroyed, its archived originals give the chats", async () => {
  const [creel, whole] = [new Patient(), new Patient()];
  const dir = unpack(MIGRATED, creel.home);
  await whole.copy(unpack("2026.6.11", whole.home));
  put(openClawDatabasePath(dir), "x".repeat(5000));
  expect(issuesOf(await creel.copy(dir))).toContainEqual(
    expect.objectContaining({ file: openClawDatabasePath(dir) }),
  );
  expect(await creel.chats()).toEqual(await whole.chats());
});

test.each(["2026.6.11", "2026.7.2-beta.2", "2026.9.6"])(
  "a state of %s survives export and import",
  async (name) => {
    const [creel, fresh] = [new Patient(), new Patient()];
    await creel.copy(unpack(name, creel.home));
    await creel.text("export", "--to", creel.path("out"));
    expect(issuesOf(await fresh.copy(creel.path("out")))).toEqual([]);
    // The export begins after a reset, so the reset's own row is not in it.
    const said = async (from: Patient) =>
      Object.entries(await from.chats()).map(([key, texts]) => [
        key,
        texts.filter((text) => text !== "Reset"),
      ]);
    expect(Object.fromEntries(await said(fresh))).toEqual(Object.fromEntries(await said(creel)));
  },
);
