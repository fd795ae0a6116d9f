import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { Database } from "../support/database";
import { bulkyChats, FERRY, Patient, threeChats, WORK } from "../support/doctor";
import { startGateway } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import type { Checkup } from "../support/protocol";
import { put } from "../support/records";

const troubles = ({ findings }: Checkup) => findings.filter((finding) => finding.level !== "ok");

async function healthy() {
  const creel = new Patient();
  await creel.withModel();
  const written = threeChats(creel.path("openclaw"));
  await creel.copy(written.state.dir);
  return { creel, ...written };
}

async function alter(creel: Patient, ...statements: string[]): Promise<void> {
  const database = new Database(creel.storePath());
  for (const statement of statements) await database.run(statement);
  await database.close();
}

test("a healthy state has no trouble, and nothing to fix", async () => {
  const { creel } = await healthy();
  const checkup = await creel.checkup();
  expect(troubles(checkup)).toEqual([]);
  expect(checkup.findings.map((finding) => finding.id)).toEqual(
    expect.arrayContaining(["store", "settings", "engine"]),
  );
  expect(checkup.stores).toMatchObject([
    { agentId: "main", sessions: 2 },
    { agentId: "work", sessions: 1 },
  ]);
  expect((await creel.checkup("--fix")).fixes).toEqual([]);
});

test.each([
  ["settings", "{ models: "],
  ["model", "{}"],
  ["engine", '{ plugins: { slots: { contextEngine: "absent" } } }'],
])("trouble with the %s is reported with its remedy", async (id, settings) => {
  const creel = new Patient();
  creel.writeSettings(settings);
  const finding = troubles(await creel.checkup()).find((found) => found.id === id);
  expect(finding?.remedy).toMatch(/\w/);
  expect((await creel.run("doctor")).stdout).toContain(finding?.remedy);
  expect(readFileSync(creel.settingsFile, "utf8")).toBe(settings);
});

test("--fix removes the two obsolete settings and keeps the rest, comments included", async () => {
  const creel = new Patient();
  creel.writeSettings(`{
  // Kept for the winter.
  session: { parentForkMaxTokens: 100000, maintenance: { rotateBytes: "10mb", pruneAfter: "400d" } },
}`);
  const before = await creel.checkup();
  expect(before.ok).toBe(false);
  const hint = { title: expect.stringContaining("rotateBytes"), remedy: expect.stringContaining("--fix") };
  expect(before.findings).toContainEqual(expect.objectContaining(hint));

  const after = await creel.checkup("--fix");
  expect([after.ok, after.fixes.length]).toEqual([true, 2]);
  const text = readFileSync(creel.settingsFile, "utf8");
  expect(text).not.toMatch(/rotateBytes|parentForkMaxTokens/);
  expect(text).toMatch(/Kept for the winter.*400d/s);
});

test("plain doctor only points at legacy files, and --fix imports them", async () => {
  const creel = new Patient();
  const { chats } = threeChats(creel.stateDir);
  expect(troubles(await creel.checkup())).toContainEqual(
    expect.objectContaining({ id: "legacy", fixable: true }),
  );
  expect(await creel.chats()).toEqual({});
  expect(troubles(await creel.checkup("--fix")).map(({ id }) => id)).not.toContain("legacy");
  expect(await creel.chats()).toEqual(chats);
});

test("--rebuild-index changes nothing that a sound store shows", async () => {
  const { creel, main, state } = await healthy();
  main.event({ type: "compaction", summary: "So far.", firstKeptEntryId: "00000002" }).exchanges(2);
  await creel.copy(state.dir);
  await creel.say(MAIN, "Is the ferry late?");
  const shown = async () => ({
    chats: await creel.chats(),
    rows: (await creel.call("sessions.list", {})).sessions,
    hits: (await creel.search("ferry")).map((hit) => hit.messageId).sort(),
  });
  const before = await shown();
  expect((await creel.checkup("--rebuild-index")).ok).toBe(true);
  expect(await shown()).toEqual(before);
});

describe.each([
  ["its words", "INSERT INTO words (words) VALUES ('delete-all')"],
  ["its branches", "DELETE FROM nodes"],
])("an index that lost %s", (_, loss) => {
  test.each(["--rebuild-index", "--fix"])("is reported, and made whole by %s", async (flag) => {
    const { creel } = await healthy();
    await alter(creel, loss);
    expect(troubles(await creel.checkup())).toMatchObject([{ id: "index", fixable: true }]);
    expect((await creel.checkup(flag)).ok).toBe(true);
    expect(await creel.search("ferry")).toHaveLength(1);
    expect(await creel.texts()).toEqual(FERRY);
  });
});

test.each([false, true])("vacuum gives unused space back (gateway running: %s)", async (running) => {
  const { creel, chats } = await healthy();
  await alter(creel, "CREATE TABLE ballast AS SELECT randomblob(3000000)", "DROP TABLE ballast");
  if (running) await startGateway(creel);
  const [{ compact }] = (await creel.migrate("compact")).targets;
  expect(compact?.reclaimedBytes).toBeGreaterThan(2_500_000);
  expect(statSync(creel.storePath()).size).toBeLessThan(500_000);
  expect(await creel.chats()).toEqual(chats);
});

const pageSize = (file: Buffer) => file.readUInt16BE(16);
const middle = (file: Buffer) => Math.floor(file.length / pageSize(file) / 2) * pageSize(file);

describe.each<[string, (file: Buffer) => Buffer, number]>([
  ["its header destroyed", (file) => file.fill(0x55, 0, 100), 1],
  [
    "a page in the middle destroyed",
    (file) => file.fill(0x55, middle(file), middle(file) + pageSize(file)),
    0.8,
  ],
  ["its last quarter cut off", (file) => file.subarray(0, Math.floor(file.length * 0.75) + 7), 0.4],
])("a store with %s", (_, harm, shareToSave) => {
  test.each(["--fix", "recover", "--fix through a gateway"])(
    "is set aside and salvaged by %s",
    async (how) => {
      const creel = new Patient();
      await creel.withModel();
      const from = creel.path("openclaw");
      const chats = bulkyChats(from, 10, 20, 3000);
      await creel.copy(from);
      await creel.say(WORK, "Another agent's chat.");
      await creel.migrate("compact");
      const broken = harm(readFileSync(creel.storePath()));
      put(creel.storePath(), broken);
      if (how.endsWith("gateway")) await startGateway(creel);

      expect(troubles(await creel.checkup())).toMatchObject([{ id: "store", level: "error", fixable: true }]);
      expect(await creel.texts(WORK)).toEqual(["Another agent's chat.", "Reply 1."]);
      if (how === "recover") await creel.migrate("recover");
      else await creel.checkup("--fix");
      expect(troubles(await creel.checkup())).toEqual([]);
      const folder = dirname(creel.storePath());
      const aside = readdirSync(folder).filter((name) => /\.corrupt-.*Z$/.test(name));
      expect(aside.map((name) => readFileSync(join(folder, name)).equals(broken))).toEqual([true]);

      const saved = new Set(Object.values(await creel.chats()).flat());
      const answers = Object.values(chats).flatMap((texts) => texts.filter((_, n) => n % 2));
      expect(answers.filter((text) => saved.has(text)).length / answers.length).toBeGreaterThanOrEqual(
        shareToSave,
      );

      await creel.copy(from);
      const brief = (all: typeof chats) =>
        Object.entries(all)
          .map(([key, texts]) => [key, texts.map((text) => text.slice(0, 9)).join()])
          .sort();
      const whole = { ...chats, [WORK]: ["Another agent's chat.", "Reply 1."] };
      expect(brief(await creel.chats())).toEqual(brief(whole));
      await creel.say("agent:main:bulk-0", "Still there?");
    },
  );
});

test("whichever page is destroyed, --fix and another import give every chat back", async () => {
  const sound = new Patient();
  const from = sound.path("openclaw");
  const chats = bulkyChats(from, 3, 4, 3000);
  await sound.copy(from);
  await sound.migrate("compact");
  const file = readFileSync(sound.storePath());
  const failures: string[] = [];
  for (let start = 0; start < file.length; start += pageSize(file)) {
    const creel = new Patient();
    put(creel.storePath(), Buffer.from(file).fill(0x55, start, start + pageSize(file)));
    try {
      expect((await creel.checkup()).ok).toBe(false);
      expect((await creel.checkup("--fix")).ok).toBe(true);
      await creel.copy(from);
      expect(await creel.chats()).toEqual(chats);
    } catch (error) {
      failures.push(`page ${start / pageSize(file) + 1}: ${error}`);
    }
  }
  expect(failures).toEqual([]);
});
