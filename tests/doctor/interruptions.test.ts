import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ALL, bulkyChats, type Chats, issuesOf, Patient, restored, threeChats } from "../support/doctor";
import { fingerprint } from "../support/files";
import { startGateway } from "../support/gateway";
import { type Moment, onLinux, runOnFullDisk, runUntilKilled, runWithReadOnly } from "../support/mishaps";
import type { Backup, Report } from "../support/protocol";
import { put } from "../support/records";

const IMPORT = ["doctor", "--session-sqlite", "import", ALL];
const RESTORE = ["doctor", "--session-sqlite", "restore", ALL];

function setUp(creel = new Patient(), characters = 10_000) {
  const chats = bulkyChats(creel.stateDir, 8, 20, characters);
  return { creel, chats, originals: creel.legacyFiles() };
}

async function expectImportToFinish(creel: Patient, chats: Chats, originals: object) {
  expect(issuesOf(await creel.migrate("import", ALL))).toEqual([]);
  expect(Object.keys(creel.legacyFiles())).toEqual(["agents/main/sessions/sessions.json"]);
  expect(await creel.chats()).toEqual(chats);
  const { ok, findings } = await creel.checkup();
  expect(ok).toBe(true);
  expect(findings.filter(({ id }) => id === "migration")).toEqual([]);
  expect(restored(await creel.migrate("restore", ALL)).conflicts).toEqual([]);
  expect(creel.legacyFiles()).toEqual(originals);
}

describe.runIf(onLinux)("kill -9 at a chosen system call", () => {
  const inLog = (nth: number) => (creel: Patient) => ({
    calls: "^pwrite",
    nth,
    paths: [`${creel.storePath()}-wal`],
  });
  const onFolder = (calls: string, folder: string) => (creel: Patient) => ({
    calls,
    nth: 1,
    paths: [join(creel.stateDir, folder)],
  });
  const atMove = (nth: number) => (creel: Patient) => {
    const inPlace = Object.keys(creel.legacyFiles()).map((name) => join(creel.stateDir, name));
    return { calls: "^rename", nth, paths: [...inPlace, ...creel.archivedFiles()] };
  };
  const halfMoved = atMove(5);

  test.each<[string, (creel: Patient) => Moment, number]>([
    ["as the store is made", inLog(3), 0],
    ["in the middle of writing events", inLog(150), 0],
    ["once verified, before there is a manifest", onFolder("^mkdir", "session-sqlite-migration-runs"), 0],
    ["with a manifest, before anything is moved", atMove(1), 0],
    ["with half of the files moved", halfMoved, 4],
    ["with all moved, before the manifest says so", onFolder("^fsync", "agents/main/sessions"), 8],
  ])("%s", async (_, moment, moved) => {
    const { creel, chats, originals } = setUp();
    expect((await runUntilKilled(creel, moment(creel), ...IMPORT)).status).toBe("SIGKILL");
    expect(creel.archivedFiles()).toHaveLength(moved);
    await expectImportToFinish(creel, chats, originals);
  });

  test("recover undoes a half-moved import", async () => {
    const { creel, chats, originals } = setUp();
    await runUntilKilled(creel, halfMoved(creel), ...IMPORT);
    expect(await creel.runs()).toMatchObject([{ status: "failed" }]);
    expect(restored(await creel.migrate("recover", ALL)).files).toHaveLength(4);
    expect(creel.legacyFiles()).toEqual(originals);
    await expectImportToFinish(creel, chats, originals);
  });

  test("a half-done restore is not undone by the next start, and can be finished", async () => {
    const { creel, originals } = setUp();
    await creel.migrate("import");
    expect((await runUntilKilled(creel, halfMoved(creel), ...RESTORE)).status).toBe("SIGKILL");
    await (await startGateway(creel)).client.call("doctor.check", {});
    expect(creel.archivedFiles()).toHaveLength(4);
    expect(restored(await creel.migrate("restore", ALL)).conflicts).toEqual([]);
    expect(creel.legacyFiles()).toEqual(originals);
  });
});

test.each(["reading", "verifying", "archiving"])("kill -9 as the gateway announces %s", async (stage) => {
  const creel = new Patient();
  const { child, client } = await startGateway(creel);
  await client.call("doctor.check", {});
  const { chats, originals } = setUp(creel, 40_000);
  client.when(
    "import.progress",
    (progress) => progress.stage === stage,
    () => child.stop("SIGKILL"),
  );
  await client.request("import.inPlace", { allAgents: true }).catch(() => "The socket closed.");
  expect(await child.exited()).toBe("SIGKILL");
  await expectImportToFinish(creel, chats, originals);
});

test("a cancelled import moves nothing, and the next one finishes", async () => {
  const creel = new Patient();
  const { client } = await startGateway(creel);
  await client.call("doctor.check", {});
  const chats = bulkyChats(creel.stateDir, 40, 10, 100_000);
  const originals = creel.legacyFiles();
  client.when(
    "import.progress",
    ({ stage }) => stage === "reading",
    () => client.call("import.cancel", {}),
  );
  expect(await client.refusal("import.inPlace", {})).toMatchObject({ details: { code: "CANCELLED" } });
  await client.event("import.progress", ({ stage }) => stage === "done");
  expect(creel.legacyFiles()).toEqual(originals);
  await expectImportToFinish(creel, chats, originals);
});

describe.runIf(onLinux)("a full disk", () => {
  test.each([0, 40, 300, 900])("with %i KiB left stops an import, and moves nothing", async (free) => {
    const { creel, chats, originals } = setUp();
    const { status, stderr } = await runOnFullDisk(creel, creel.stateDir, free, ...IMPORT);
    expect(status, stderr).toBe(1);
    expect(creel.legacyFiles()).toEqual(originals);
    await expectImportToFinish(creel, chats, originals);
    expect(stderr).toMatch(/full|space/i);
  });

  test.each(["export", "backup"])("stops %s, which leaves nothing half written", async (command) => {
    const { creel } = setUp();
    await creel.migrate("import");
    const disk = creel.path("disk");
    mkdirSync(disk);
    const args = [...(command === "export" ? ["export"] : ["backup", "create"]), "--to", join(disk, "out")];
    const { status, stderr } = await runOnFullDisk(creel, disk, 500, ...args);
    expect(status, stderr).toBe(1);
    expect(Object.values(fingerprint(disk)).filter((hash) => hash !== "folder")).toEqual([]);
    await creel.text(...args);
    expect(stderr).toMatch(/full|space/i);
  });
});

describe.runIf(onLinux)("a read-only folder", () => {
  test("as the state folder is named, and nothing is moved", async () => {
    const { creel, chats, originals } = setUp();
    const { status, stderr } = await runWithReadOnly(creel, creel.stateDir, ...IMPORT);
    expect(status, stderr).toBe(1);
    expect(stderr).toContain(creel.stateDir);
    await expectImportToFinish(creel, chats, originals);
  });

  test("of transcripts is imported, and its files are moved by the next run", async () => {
    const { creel, chats, originals } = setUp();
    const folder = join(creel.stateDir, "agents/main/sessions");
    const { stdout } = await runWithReadOnly(creel, folder, ...IMPORT, "--json");
    const codes = issuesOf(JSON.parse(stdout) as Report).map((issue) => issue.code);
    expect(new Set(codes)).toEqual(new Set(["file_not_moved"]));
    expect(await creel.chats()).toEqual(chats);
    await expectImportToFinish(creel, chats, originals);
  });

  test("stops a restore, which the next run finishes", async () => {
    const { creel, originals } = setUp();
    await creel.migrate("import");
    const folder = join(creel.stateDir, "agents/main/sessions");
    const { stdout, stderr } = await runWithReadOnly(creel, folder, ...RESTORE);
    expect(stdout + stderr).toContain(folder);
    await creel.text(...RESTORE);
    expect(creel.legacyFiles()).toEqual(originals);
  });

  test("can be copied from", async () => {
    const creel = new Patient();
    const { state, chats } = threeChats(creel.path("openclaw"));
    expect((await runWithReadOnly(creel, state.dir, "import", "--from", state.dir)).status).toBe(0);
    expect(await creel.chats()).toEqual(chats);
  });
});

describe.runIf(onLinux).each(["a salvage", "the restore of a backup"])("%s can be run again", (job) => {
  async function setUpJob() {
    const creel = new Patient();
    const chats = bulkyChats(creel.path("openclaw"), 3, 10, 10_000);
    await creel.copy(creel.path("openclaw"));
    const { path } = await creel.json<Backup>("backup", "create");
    await creel.migrate("compact");
    if (job === "a salvage") put(creel.storePath(), readFileSync(creel.storePath()).fill(0x55, 0, 100));
    else await creel.text("import", "--samples");
    return { creel, chats, args: job === "a salvage" ? ["doctor", "--fix"] : ["backup", "restore", path] };
  }

  test.each(["rename", "unlink", "fsync"])("after kill -9 at each %s", async (calls) => {
    for (let nth = 1, status: unknown = "SIGKILL"; status === "SIGKILL"; nth++) {
      const { creel, chats, args } = await setUpJob();
      ({ status } = await runUntilKilled(creel, { calls: `^${calls}`, nth, paths: [] }, ...args));
      if (nth === 1) expect(status).toBe("SIGKILL");
      await creel.text(...args);
      const now = await creel.chats();
      expect(
        Object.keys(now)
          .filter((key) => key.startsWith("agent:main:"))
          .sort(),
        `call ${nth}`,
      ).toEqual(Object.keys(chats));
      expect(now, `call ${nth}`).toMatchObject(chats);
    }
  });

  test.each([0, 100, 300])("after a disk with %i KiB left", async (free) => {
    const { creel, chats, args } = await setUpJob();
    await runOnFullDisk(creel, creel.stateDir, free, ...args);
    await creel.text(...args);
    expect(await creel.chats()).toMatchObject(chats);
  });
});
