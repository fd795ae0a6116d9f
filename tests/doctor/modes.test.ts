import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Child } from "../support/child";
import { ALL, FERRY, GARDEN, issuesOf, Patient, restored, threeChats, WORK } from "../support/doctor";
import { fingerprint } from "../support/files";
import { startGateway } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import type { Report } from "../support/protocol";
import { put } from "../support/records";

const workIndex = (creel: Patient) => join(creel.stateDir, "agents/work/sessions/sessions.json");

test.each([
  { name: "the default agent", scope: () => [], agents: ["main"], keys: [MAIN, GARDEN] },
  { name: "one agent", scope: () => ["--session-sqlite-agent", "work"], agents: ["work"], keys: [WORK] },
  { name: "all agents", scope: () => [ALL], agents: ["main", "work"], keys: [MAIN, GARDEN, WORK] },
  {
    name: "one store",
    scope: (creel: Patient) => ["--session-sqlite-store", workIndex(creel)],
    agents: ["work"],
    keys: [WORK],
  },
])("every mode, for $name", async ({ scope, agents, keys }) => {
  const creel = new Patient();
  const { chats, main, garden, work } = threeChats(creel.stateDir);
  const [originals, count] = [creel.legacyFiles(), keys.length];
  const mode = async (name: string) => {
    const report = await creel.migrate(name, ...scope(creel));
    expect(report.mode).toBe(name);
    const reported = report.targets.map((target) => target.agentId);
    expect(reported, name).toEqual(agents);
    expect(issuesOf(report), name).toEqual([]);
    return report;
  };

  expect((await mode("inspect")).totals).toMatchObject({ legacyEntries: count, sqliteEntries: 0 });
  const added = { importedEntries: count, importedTranscriptEvents: 3 * count };
  expect((await mode("dry-run")).totals).toMatchObject(added);
  expect((await creel.run("doctor", "--session-sqlite", "validate", ...scope(creel))).status).toBe(1);
  expect(await creel.chats()).toEqual({});
  expect(creel.legacyFiles()).toEqual(originals);

  expect((await mode("import")).totals).toMatchObject({ ...added, validatedTranscriptEvents: 3 * count });
  const imported = Object.fromEntries(keys.map((key) => [key, chats[key]]));
  for (const chat of [main, garden, work]) expect(existsSync(chat.file)).toBe(!keys.includes(chat.key));
  expect((await mode("inspect")).totals).toMatchObject({ sqliteEntries: count });
  await mode("validate");
  for (const target of (await mode("compact")).targets) expect(target.compact?.after.freeBytes).toBe(0);
  expect(restored(await mode("recover")).files).toEqual([]);
  expect(await creel.chats()).toEqual(imported);

  expect(restored(await mode("restore"))).toMatchObject({ conflicts: [], onlyInSqlite: [] });
  expect(creel.legacyFiles()).toEqual(originals);
  expect((await mode("validate")).totals).toMatchObject({ validatedEntries: count });
  expect(await creel.chats()).toEqual(imported);
});

test("every mode has words for a person, and copes with an empty state folder", async () => {
  const [creel, empty] = [new Patient(), new Patient()];
  threeChats(creel.stateDir);
  for (const mode of ["inspect", "dry-run", "import", "validate", "compact", "recover", "restore"]) {
    expect(await creel.text("doctor", "--session-sqlite", mode, ALL), mode).toMatch(/^[^{].*\w/);
    expect((await empty.migrate(mode, ALL)).totals.issues, mode).toBe(0);
  }
});

test("a store that is not there is named", async () => {
  const creel = new Patient();
  const index = creel.path("nowhere/sessions.json");
  const args = ["--session-sqlite", "import", "--session-sqlite-store", index];
  expect(await creel.failure("doctor", ...args)).toContain("nowhere");
});

test("validate names the file that has what SQLite lacks", async () => {
  const creel = new Patient();
  const { garden } = threeChats(creel.stateDir);
  await creel.migrate("import");
  await creel.migrate("restore");
  garden.exchange("And the vine?", "On Monday.");
  const { status, stdout } = await creel.run("doctor", "--session-sqlite", "validate", "--json");
  expect(status).toBe(1);
  expect(issuesOf(JSON.parse(stdout) as Report)).toMatchObject([{ file: garden.file }]);
});

test("a gateway imports legacy files as it starts, whatever is wrong with one of them", async () => {
  const creel = new Patient();
  const { chats, main, state } = threeChats(creel.stateDir);
  appendFileSync(main.file, '{"type":"mess\0\0\0');
  put(join(state.sessionsDir("broken"), "sessions.json"), "{ not an index");
  await startGateway(creel);
  await expect.poll(() => creel.chats()).toEqual(chats);
  await expect.poll(() => creel.runs()).toMatchObject([{ status: "completed" }]);
});

describe.each(["2026.6.11", "2026.7.2", "2026.9.6"])("a lock of OpenClaw %s", (version) => {
  function lockPath({ stateDir, env }: Patient): string {
    const hash = (path: string) => createHash("sha256").update(path).digest("hex").slice(0, 8);
    const folder = `openclaw-${process.getuid?.()}`;
    if (version === "2026.9.6") return join(stateDir, "tmp", folder, "gateway.state.lock");
    const owner = version === "2026.7.2" ? `state.${hash(stateDir)}` : hash(join(stateDir, "openclaw.json"));
    return join(env.TMPDIR, folder, `gateway.${owner}.lock`);
  }

  test("stops files from being moved for as long as its owner lives", async () => {
    const creel = new Patient();
    creel.env.TMPDIR = creel.path("tmp");
    threeChats(creel.stateDir);
    await creel.migrate("import", "--session-sqlite-agent", "work");
    const owner = new Child("sh", ["-c", "echo $$; exec sleep 600"], creel.env);
    const pid = Number(await owner.firstLine());
    put(lockPath(creel), JSON.stringify({ pid, createdAt: new Date().toISOString() }));
    const before = creel.legacyFiles();

    for (const mode of ["import", "restore"]) {
      expect(await creel.failure("doctor", "--session-sqlite", mode, ALL)).toContain(String(pid));
    }
    creel.writeSettings("{ session: { maintenance: { maxEntries: 1 } } }");
    const store = join(creel.stateDir, "agents/main/sessions/sessions.json");
    expect(await creel.failure("sessions", "cleanup", "--store", store, "--enforce")).toContain(String(pid));
    await creel.run("doctor", "--fix");
    await creel.migrate("dry-run", ALL);
    const { child, client } = await startGateway(creel);
    await client.call("doctor.check", {});
    await child.stop();
    expect(creel.legacyFiles()).toEqual(before);

    const other = new Patient();
    await other.copy(creel.stateDir);
    expect(await other.texts()).toEqual(FERRY);

    await owner.stop();
    await creel.migrate("import", ALL);
    expect(await creel.texts()).toEqual(FERRY);
  });
});

describe("recover", () => {
  /** Makes a finished run look as one does that ended after moving all files but one. */
  function breakOff({ migrationRun }: Report): void {
    const path = migrationRun?.manifestPath ?? "";
    const { completedAt: _, ...manifest } = JSON.parse(readFileSync(path, "utf8"));
    const { archivePath, sourcePath } = manifest.targets[0].plannedMoves.at(-1);
    renameSync(archivePath, sourcePath);
    for (const target of manifest.targets) target.completedMoves = [];
    put(path, JSON.stringify(manifest));
  }

  test("puts back the files of the failed run alone, and the chats stay in SQLite", async () => {
    const creel = new Patient();
    const { chats, work } = threeChats(creel.stateDir);
    await creel.migrate("import", "--session-sqlite-agent", "work");
    const before = creel.legacyFiles();
    breakOff(await creel.migrate("import"));
    expect((await creel.runs()).map((run) => run.status)).toEqual(["failed", "completed"]);
    const remedy = expect.stringContaining("recover");
    expect((await creel.checkup()).findings).toContainEqual(expect.objectContaining({ remedy }));

    expect(restored(await creel.migrate("recover", ALL)).conflicts).toEqual([]);
    expect(creel.legacyFiles()).toEqual(before);
    expect(existsSync(work.file)).toBe(false);
    expect(await creel.chats()).toEqual(chats);
  });

  test("writes a report with no message text, key or user name", async () => {
    const creel = new Patient();
    const [text, key, user] = [
      "the safe is behind the barometer",
      "sk-test-0000aaaa1111",
      "lighthousekeeper",
    ];
    const stateDir = creel.path("home", user, ".creel");
    Object.assign(creel.env, { CREEL_STATE_DIR: stateDir, USER: user, LOGNAME: user });
    const provider = { baseUrl: "http://127.0.0.1:9/v1", apiKey: key, models: [] };
    put(join(stateDir, "creel.json"), JSON.stringify({ models: { providers: { [user]: provider } } }));
    const { state, main } = threeChats(stateDir);
    const chat = state.chat(`agent:${user}:telegram:direct:${user}`, { label: text }).exchange(text, key);
    appendFileSync(chat.file, `{"type":"message","message":"${text} ${key} ${user}`);
    put(join(chat.dir, `${user}.jsonl`), `${text}\n`);
    breakOff(await creel.migrate("import", ALL));
    put(main.file, `${text} ${key}\n`);
    put(join(stateDir, "agents", user, "agent/creel-agent.sqlite"), `${text} ${key}\n`.repeat(100));

    const before = fingerprint(stateDir);
    const report = await creel.migrate("recover", ALL, "--issue-report");
    expect(restored(report).conflicts).toHaveLength(1);
    expect(readFileSync(report.issueReportPath ?? "", "utf8")).toContain("failed");
    const written = Object.keys(fingerprint(stateDir)).filter((name) => /\.failure\./.test(name));
    expect(written.filter((name) => !before[name])).toHaveLength(2);
    for (const name of written) {
      const content = name + readFileSync(join(stateDir, name), "utf8");
      for (const secret of ["barometer", key, user, creel.home]) expect(content).not.toContain(secret);
    }
  });

  test("writes no report unless asked", async () => {
    const creel = new Patient();
    threeChats(creel.stateDir);
    breakOff(await creel.migrate("import"));
    expect((await creel.migrate("recover")).issueReportPath).toBeUndefined();
    expect(Object.keys(fingerprint(creel.stateDir)).join()).not.toContain(".failure.");
  });
});
