import { appendFileSync, cpSync, existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ALL, FERRY, FIG, GARDEN, Patient, restored, threeChats } from "../support/doctor";
import { fingerprint } from "../support/files";
import { startGateway } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import { chain, header, jsonl, LegacyFolder, names, put } from "../support/records";

async function imported() {
  const creel = new Patient();
  const written = threeChats(creel.stateDir);
  const originals = creel.legacyFiles();
  const { migrationRun } = await creel.migrate("import", ALL);
  expect(existsSync(written.main.file)).toBe(false);
  return { creel, originals, manifestPath: migrationRun?.manifestPath ?? "", ...written };
}

test("returns every file byte for byte, damage included, and leaves SQLite alone", async () => {
  const creel = new Patient();
  const { main, garden } = threeChats(creel.stateDir);
  appendFileSync(main.file, Buffer.from([0x7b, 0x22, 0xff, 0xfe, 0, 0, 0]));
  put(garden.file, `\uFEFF${readFileSync(garden.file, "utf8").replaceAll("\n", "\r\n")}`);
  new LegacyFolder(creel.stateDir)
    .write("unlisted.jsonl", [header("unlisted"), ...chain(names("u", 1, 2))])
    .write("old.jsonl.reset.2026-06-01T00-00-00.000Z", [header("old"), ...chain(names("o", 1, 2))])
    .write("empty.jsonl", [])
    .write("notes.txt", ["Not a transcript."]);
  const originals = creel.legacyFiles();
  await creel.migrate("import", ALL);
  const [chats, archived] = [await creel.chats(), creel.legacyFiles()];

  const rehearsed = restored(await creel.migrate("restore", ALL, "--dry-run"));
  expect(creel.legacyFiles()).toEqual(archived);
  expect(restored(await creel.migrate("restore", ALL))).toEqual(rehearsed);
  expect(creel.legacyFiles()).toEqual(originals);
  expect(creel.archivedFiles()).toEqual([]);
  expect(await creel.chats()).toEqual(chats);

  expect(restored(await creel.migrate("restore", ALL))).toMatchObject({ files: [], conflicts: [] });
  expect(await creel.runs()).toMatchObject([{ status: "restored" }]);
});

test("works in a state folder that was moved", async () => {
  const { creel, originals } = await imported();
  const moved = new Patient();
  renameSync(creel.stateDir, moved.stateDir);
  expect(restored(await moved.migrate("restore", ALL)).conflicts).toEqual([]);
  expect(moved.legacyFiles()).toEqual(originals);
  expect(existsSync(creel.stateDir)).toBe(false);
});

test.each(["as the state folder", "named by --dir"])(
  "works in a copy %s, and spares the original",
  async (how) => {
    const { creel, originals } = await imported();
    const copy = new Patient();
    cpSync(creel.stateDir, copy.stateDir, { recursive: true });
    const before = fingerprint(creel.stateDir);
    if (how === "as the state folder") await copy.migrate("restore", ALL);
    else await new Patient().migrate("restore", ALL, "--dir", copy.stateDir);
    expect(copy.legacyFiles()).toEqual(originals);
    expect(fingerprint(creel.stateDir)).toEqual(before);
  },
);

test.each(["every run", "the first run", "the second run"])(
  "after a downgrade, a second import adds only what is new, and restoring %s returns the newest files",
  async (which) => {
    const { creel, main, state, chats } = await imported();
    await creel.migrate("restore", ALL);
    main.exchange("Add a bicycle.", "Added.");
    state.chat("agent:main:later").exchange(...FIG);
    const grown = creel.legacyFiles();
    const { totals } = await creel.migrate("import", ALL);
    expect(totals).toMatchObject({ importedEntries: 1, importedTranscriptEvents: 5, issues: 0 });
    const added = { [MAIN]: [...FERRY, "Add a bicycle.", "Added."], "agent:main:later": FIG };
    expect(await creel.chats()).toEqual({ ...chats, ...added });

    const [second, first] = await creel.runs();
    const run = which === "every run" ? [] : ["--run", (which === "the first run" ? first : second).runId];
    expect(restored(await creel.migrate("restore", ALL, ...run)).conflicts).toEqual([]);
    if (which === "the first run") await creel.migrate("restore", "--run", second.runId);
    expect(creel.legacyFiles()).toEqual(grown);
  },
);

test("overwrites nothing, names each conflict, and finishes once they are out of the way", async () => {
  const { creel, main, garden, work, originals } = await imported();
  const newer = jsonl([header(main.sessionId), ...chain(names("n", 1, 2))]);
  put(main.file, newer);
  const lost = creel.archivedFiles().find((path) => path.includes(garden.sessionId)) ?? "";
  renameSync(lost, creel.path("mislaid"));

  const { conflicts } = restored(await creel.migrate("restore", ALL));
  expect(conflicts.map((conflict) => conflict.sourcePath).sort()).toEqual([main.file, garden.file].sort());
  expect(readFileSync(main.file, "utf8")).toBe(newer);
  expect(existsSync(work.file)).toBe(true);

  rmSync(main.file);
  renameSync(creel.path("mislaid"), lost);
  expect(restored(await creel.migrate("restore", ALL)).conflicts).toEqual([]);
  expect(creel.legacyFiles()).toEqual(originals);
});

test("moves only what a manifest lists, and nothing out of the state folder", async () => {
  const { creel, main, manifestPath } = await imported();
  const stray = put(join(main.dir, "../session-sqlite-import-archive/x.stray.jsonl.imported-1"), "{}\n");
  const outside = `${creel.stateDir}/../outside.jsonl`;
  put(manifestPath, readFileSync(manifestPath, "utf8").replaceAll(`"${main.file}"`, `"${outside}"`));
  expect(restored(await creel.migrate("restore", ALL)).conflicts).toMatchObject([{ sourcePath: outside }]);
  expect([existsSync(stray), existsSync(outside)]).toEqual([true, false]);
});

test("names the chats that were born or continued in SQLite", async () => {
  const { creel, originals } = await imported();
  await creel.withModel();
  await creel.say(GARDEN, "And the vine?");
  await creel.say("agent:main:born", "Hello.");
  const { onlyInSqlite } = restored(await creel.migrate("restore", ALL, "--dry-run"));
  const continued = Object.fromEntries(onlyInSqlite.map((chat) => [chat.key, chat.continued]));
  expect(continued).toEqual({ [GARDEN]: true, "agent:main:born": false });
  const words = await creel.text("doctor", "--session-sqlite", "restore", ALL);
  for (const part of [GARDEN, "agent:main:born", "export"]) expect(words).toContain(part);
  expect(creel.legacyFiles()).toEqual(originals);
});

test("after a restore, a gateway imports nothing until it is asked to", async () => {
  const { creel, main } = await imported();
  await creel.migrate("restore", ALL);
  main.exchange("Add a bicycle.", "Added.");
  const before = creel.legacyFiles();
  const { client } = await startGateway(creel);
  // The doctor's jobs run in turn, so this one ends after any import that the start began.
  await client.call("doctor.check", {});
  expect(creel.legacyFiles()).toEqual(before);
  expect(await creel.texts()).toEqual(FERRY);

  await creel.migrate("import", ALL);
  expect(await creel.texts()).toEqual([...FERRY, "Add a bicycle.", "Added."]);
});

test("an unknown run and an unreadable manifest are named", async () => {
  const { creel, manifestPath } = await imported();
  expect(await creel.failure("doctor", "--session-sqlite", "restore", "--run", "run-7")).toContain("run-7");
  put(manifestPath, "{");
  expect((await creel.run("doctor", "--session-sqlite", "restore", ALL)).stdout).toContain(manifestPath);
});

test("importing one agent again does not make the next start import another that was restored", async () => {
  const { creel, main } = await imported();
  await creel.migrate("restore", ALL);
  await creel.migrate("import", "--session-sqlite-agent", "work");
  await (await startGateway(creel)).client.call("doctor.check", {});
  expect(existsSync(main.file)).toBe(true);
});
