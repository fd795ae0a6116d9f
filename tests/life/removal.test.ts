import { existsSync, readFileSync, renameSync } from "node:fs";
import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { FIG, GARDEN } from "../support/doctor";
import { Life, MINUTE } from "../support/life";
import { onLinux, runOnFullDisk, runUntilKilled } from "../support/mishaps";
import { MAIN } from "../support/openclaw";
import { chain, header, LegacyFolder, put } from "../support/records";
import { unpack } from "../support/remains";

const NOW_SAID = ["Prune the roses.", "Reply."];

/** A chat with a name, a setting, an earlier session that was imported, and a current one. */
async function startGarden() {
  const life = await Life.start();
  const source = life.source();
  const imported = source.chat(GARDEN, { label: "Garden" }).exchange(...FIG);
  await life.call("import.run", { from: source.dir });
  await life.call("sessions.patch", { key: GARDEN, thinkingLevel: "high" });
  await life.tell(GARDEN, `/new ${NOW_SAID[0]}`);
  const sessionId = await life.sessionId(GARDEN);

  /** The chat must be out of the list, be found, and come back whole. */
  const expectRestorable = async (where = life) => {
    expect(await where.keys({ archived: "all" })).not.toContain(GARDEN);
    for (const word of ["fig", "roses"]) {
      expect(await where.search(word), word).toMatchObject([{ sessionKey: GARDEN, whereabouts: "deleted" }]);
    }
    await where.call("sessions.restore", { key: GARDEN });
    expect(await where.client.row(GARDEN)).toMatchObject({
      sessionId,
      label: "Garden",
      thinkingLevel: "high",
    });
    expect(await where.texts(GARDEN)).toEqual(NOW_SAID);
    expect(await where.earlier(GARDEN)).toMatchObject([{ sessionId: imported.sessionId }]);
    expect(await where.read(GARDEN, imported.sessionId)).toEqual(FIG);
    expect(await where.search("roses")).toMatchObject([{ whereabouts: "current" }]);
    expect(await where.removedKeys()).toEqual([]);
  };
  return { life, source, imported, sessionId, expectRestorable };
}

const remove = (life: Life) => life.call("sessions.delete", { key: GARDEN });

test("a delete writes an archive for each session, and the chat can be read and restored", async () => {
  const { life, imported, sessionId, expectRestorable } = await startGarden();
  expect(await life.call("sessions.delete", { key: GARDEN, dryRun: true })).toMatchObject({ deleted: false });
  expect(await life.keys()).toEqual([GARDEN]);

  const { archived } = await remove(life);
  const names = archived.map(
    (path) => /^(.*)\.jsonl\.deleted\.2030-01-16T12[^:]*\.zst$/.exec(basename(path))?.[1],
  );
  expect(names.toSorted()).toEqual([imported.sessionId, sessionId].sort());
  const archive = unpack(readFileSync(archived[names.indexOf(imported.sessionId)])).toString();
  expect(archive).toContain(readFileSync(imported.file, "utf8"));
  expect((await life.call("sessions.removed", {})).removed).toMatchObject([
    { key: GARDEN, sessionId, title: "Garden", reason: "deleted", removedAt: life.now },
  ]);
  expect(await life.read(GARDEN, sessionId)).toEqual(NOW_SAID);
  await life.client.event("sessions.changed", (event) => event.sessionKey === GARDEN && !event.session);
  await expectRestorable();
  await life.tell(GARDEN, "Go on.");
  expect(life.provider.lastTurn.text).toContain(NOW_SAID[0]);
  await remove(life);
  await life.call("sessions.restore", { key: GARDEN });
  expect(await life.texts(GARDEN)).toEqual([...NOW_SAID, "Go on.", "Reply."]);
});

type Garden = Awaited<ReturnType<typeof startGarden>>;

test.each<[string, (garden: Garden) => Promise<unknown>]>([
  ["kill -9", ({ life }) => life.restart("SIGKILL")],
  ["a rebuild of the index", ({ life }) => life.call("store.rebuild", {})],
  ["a vacuum", ({ life }) => life.call("store.vacuum", {})],
  ["doctor --fix", ({ life }) => life.checkup("--fix")],
  ["another import", ({ life, source }) => life.call("import.run", { from: source.dir })],
  ["an import in place", ({ life }) => life.migrate("import")],
  ["a salvage", ({ life }) => life.loseHeaderAndSalvage()],
  [
    "being restored, and a backup from before that",
    async ({ life }) => {
      const { path } = await life.call("backup.create", {});
      await life.call("sessions.restore", { key: GARDEN });
      life.advance(MINUTE);
      await life.text("backup", "restore", path);
    },
  ],
])("a removed chat stays removed and restorable through %s", async (_, act) => {
  const garden = await startGarden();
  await remove(garden.life);
  await act(garden);
  await garden.expectRestorable();
  expect((await garden.life.checkup()).ok).toBe(true);
});

test("a backup takes a removed chat to another computer", async () => {
  const { life, expectRestorable } = await startGarden();
  await remove(life);
  const { path } = await life.call("backup.create", { to: life.path("copy") });
  await life.call("sessions.destroy", { targets: [{ key: GARDEN }] });
  const elsewhere = await Life.start();
  await elsewhere.text("backup", "restore", path);
  await expectRestorable(elsewhere);
});

test("an export has a removed chat, which is still a removed one where it is imported", async () => {
  const { life, sessionId } = await startGarden();
  await life.tell(MAIN, "Hello.");
  await remove(life);
  const elsewhere = await Life.start();
  await elsewhere.call("import.run", { from: (await life.call("export.run", { to: life.path("out") })).to });
  expect(await elsewhere.keys()).toEqual([MAIN]);
  expect(await elsewhere.search("fig")).toHaveLength(1);
  const [{ sessionKey: key }] = await elsewhere.search("roses");
  await elsewhere.call("sessions.restore", { key, sessionId });
  expect(await elsewhere.texts(key)).toEqual(NOW_SAID);
});

test("a backup from before the delete brings the chat back once", async () => {
  const { life } = await startGarden();
  const { path } = await life.call("backup.create", {});
  await remove(life);
  life.advance(MINUTE);
  await life.text("backup", "restore", path);
  await life.restart();
  expect([await life.chats(), await life.removedKeys()]).toEqual([{ [GARDEN]: NOW_SAID }, []]);
  expect(await life.search("roses")).toHaveLength(1);
});

test("what OpenClaw adds to a chat that was deleted here does not bring it back, and is not lost", async () => {
  const life = await Life.start();
  const source = life.source();
  const chat = source.chat(GARDEN).exchange(...FIG);
  await life.call("import.run", { from: source.dir });
  await remove(life);
  chat.exchange("And the quince?", "On Monday.");
  await life.call("import.run", { from: source.dir });
  expect(await life.keys()).toEqual([]);
  await life.call("sessions.restore", { key: GARDEN });
  await life.call("import.run", { from: source.dir });
  expect(await life.chats()).toEqual({ [GARDEN]: [...FIG, "And the quince?", "On Monday."] });
});

test("a key that is in use again gets its removed chat back as an earlier session", async () => {
  const { life, sessionId, imported } = await startGarden();
  await remove(life);
  await life.tell(GARDEN, "A new start.");
  expect(life.provider.lastTurn).toMatchObject({ text: "A new start.", thinks: false });
  expect(await life.call("sessions.restore", { key: GARDEN })).toMatchObject({
    sessionId,
    asEarlierSession: true,
  });
  expect(await life.texts(GARDEN)).toEqual(["A new start.", "Reply."]);
  expect((await life.earlier(GARDEN)).map((session) => session.sessionId)).toEqual([
    sessionId,
    imported.sessionId,
  ]);
});

test("a restored chat does not take a label that another has by now", async () => {
  const { life } = await startGarden();
  await remove(life);
  await life.call("sessions.create", { label: "Garden" });
  await life.call("sessions.restore", { key: GARDEN });
  const { sessions } = await life.call("sessions.list", {});
  expect(new Set(sessions.map((row) => row.label)).size).toBe(2);
});

test("a delete stops the run, and keeps its words and the message that waited", async () => {
  const life = await Life.start();
  const { runId } = await life.keepBusy(GARDEN);
  await life.client.send(GARDEN, "Waiting in line.");
  await remove(life);
  expect((await life.client.end(runId)).state).toBe("aborted");
  await life.restart();
  expect(await life.keys()).toEqual([]);
  await life.call("sessions.restore", { key: GARDEN });
  expect(await life.texts(GARDEN)).toEqual(
    expect.arrayContaining(["Take your time.", "Working", "Waiting in line."]),
  );
});

test("a main chat is not deleted, and nothing is restored that was never there", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Hello.");
  expect(await life.refusal("sessions.delete", { key: "main" })).toMatch(/reset/i);
  expect(await remove(life)).toMatchObject({ deleted: false, archived: [] });
  await life.refusal("sessions.restore", { key: GARDEN });
  expect(await life.keys()).toEqual([MAIN]);
});

test("a chat whose archive cannot be written stays", async () => {
  const { life } = await startGarden();
  put(life.path(".creel/agents/main/sessions"), "A file where the folder should be.");
  await life.refusal("sessions.delete", { key: GARDEN });
  expect(await life.chats()).toEqual({ [GARDEN]: NOW_SAID });
});

test("a restore whose archive is missing names it, and works once it is back", async () => {
  const { life, expectRestorable } = await startGarden();
  const [file] = (await remove(life)).archived;
  renameSync(file, life.path("away"));
  expect(await life.refusal("sessions.restore", { key: GARDEN })).toContain(basename(file));
  renameSync(life.path("away"), file);
  await expectRestorable();
  expect(existsSync(file)).toBe(false);
});

test("a chat that was deleted in OpenClaw is restored the same way", async () => {
  const life = await Life.start();
  const source = new LegacyFolder(life.path("openclaw")).transcript(...chain(["a1", "a2"])).index();
  source.write("s2.jsonl.deleted.2026-05-01T10-00-00.000Z", [header("s2"), ...chain(["b1", "b2"])]);
  await life.call("import.run", { from: source.dir });
  const { removed } = await life.call("sessions.removed", {});
  expect(removed).toMatchObject([{ sessionId: "s2", reason: "imported" }]);
  const { key } = await life.call("sessions.restore", { key: removed[0].key });
  await life.call("import.run", { from: source.dir });
  expect(await life.chats()).toEqual({ [MAIN]: ["a1", "a2"], [key]: ["b1", "b2"] });
});

describe.runIf(onLinux)("nothing is lost", () => {
  test.each([
    ["delete", "fsync"],
    ["restore", "fsync"],
    ["restore", "unlink"],
  ])("when a %s is killed at each %s", async (verb, calls) => {
    for (let nth = 1, status: unknown = "SIGKILL"; status === "SIGKILL"; nth++) {
      const { life, expectRestorable } = await startGarden();
      if (verb === "restore") await remove(life);
      await life.stop();
      ({ status } = await runUntilKilled(
        life,
        { calls: `^${calls}`, nth, paths: [] },
        "sessions",
        verb,
        GARDEN,
      ));
      if (nth === 1) expect(status).toBe("SIGKILL");
      await life.restart();
      await remove(life);
      await expectRestorable();
      await life.stop();
    }
  });

  test.each([0, 40])("when a delete meets a disk with %i KiB left", async (free) => {
    const { life, expectRestorable } = await startGarden();
    await life.stop();
    await runOnFullDisk(life, life.stateDir, free, "sessions", "delete", GARDEN);
    await life.restart();
    await remove(life);
    await expectRestorable();
  });
});
