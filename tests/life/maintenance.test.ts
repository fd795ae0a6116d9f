import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { bytesIn, fingerprint } from "../support/files";
import { DAY, HOUR, keyOf, Life, MINUTE, NEW_YEAR } from "../support/life";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import type { CleanupItem, StoreCleanup } from "../support/protocol";
import { Random } from "../support/random";
import { chain, header, jsonl, names, put } from "../support/records";
import { Remains, unpack } from "../support/remains";

const SYNTHETIC = ["cron:job", "hook:mail", "main:heartbeat", "acp:x", "node:x", "subagent:x"].map(keyOf);
const DIRECT = ["garden", "telegram:direct:1"].map(keyOf);
const SHARED = [
  "slack:group:g",
  "slack:channel:c",
  "slack:direct:1:thread:1",
  "telegram:group:g:topic:1",
].map(keyOf);
const hooks = (count: number) => names("hook:h", 1, count).map(keyOf);
const limits = (maintenance: object) => ({ settings: { session: { maintenance } } });
const steps = ({ items }: StoreCleanup) =>
  items.map((item) => [item.action, item.reason, item.key ?? basename(item.file ?? "")]);
const keysOf = (items: CleanupItem[], action: string) =>
  items.flatMap((item) => (item.action === action && item.key) || []);

function expectAsPreviewed(done: StoreCleanup, preview: StoreCleanup): void {
  expect({ ...done, dryRun: true, applied: false, mode: preview.mode }).toEqual(preview);
}

/** Previews a cleanup, which must change nothing, and then runs it, which must do just that. */
async function clean(life: Life): Promise<StoreCleanup> {
  const state = async () => ({
    keys: await life.keys({ archived: "all" }),
    removed: await life.removedKeys(),
    files: life.legacyFiles(),
  });
  const before = await state();
  const preview = await life.json<StoreCleanup>("sessions", "cleanup", "--dry-run");
  expect(await state()).toEqual(before);
  const done = await life.json<StoreCleanup>("sessions", "cleanup", "--enforce");
  expectAsPreviewed(done, preview);

  const after = await state();
  expect(before.keys.filter((key) => !after.keys.includes(key)).sort()).toEqual(
    keysOf(done.items, "remove").sort(),
  );
  expect([done.beforeCount, done.afterCount]).toEqual([before.keys.length, after.keys.length]);
  for (const { action, file } of done.items) {
    if (file) expect(existsSync(file), `${action} ${file}`).toBe(false);
  }
  const [again] = (await life.call("sessions.cleanup", { dryRun: true })).stores;
  expect(again.items).toEqual([]);
  return done;
}

function stray(
  life: Life,
  name: string,
  content: string,
  age: number,
  dir = join(life.stateDir, "agents/main/sessions"),
) {
  const [path, time] = [put(join(dir, name), content), new Date(life.now - age)];
  utimesSync(path, time, time);
  return path;
}

test("by default only old synthetic chats leave the list, and they are found and restored", async () => {
  const life = await Life.start();
  const young = keyOf("hook:young");
  await life.bring(400 * DAY, [MAIN, ...DIRECT, ...SHARED]);
  await life.bring(31 * DAY, [...SYNTHETIC, keyOf("subagent:slack:group:g")]);
  await life.bring(29 * DAY, [young]);
  const before = await life.chats();
  const { items, pruned } = await clean(life);
  expect((await life.keys()).sort()).toEqual([MAIN, ...DIRECT, ...SHARED, young].sort());
  expect([pruned, keysOf(items, "destroy")]).toEqual([7, []]);
  for (const { sessionId } of items) {
    expect(Object.keys(life.legacyFiles()).join()).toMatch(
      new RegExp(`${sessionId}\\.jsonl\\.\\w+\\.2030-[^,]+\\.zst`),
    );
  }

  expect(await life.search("about")).toHaveLength(Object.keys(before).length);
  for (const key of await life.removedKeys()) await life.call("sessions.restore", { key });
  await life.tell(keyOf("new"), "A write.");
  await clean(life);
  expect(await life.chats()).toMatchObject(before);
});

test("a chat that is reopened after 34 days is still there", async () => {
  const life = await Life.start();
  await life.tell(DIRECT[0], "Plant the fig.");
  life.advance(34 * DAY);
  await life.tell(MAIN, "A write.");
  expect((await clean(life)).items).toEqual([]);
  await life.tell(DIRECT[0], "And now?", await life.sessionId(DIRECT[0]));
  expect(life.provider.lastTurn.text).toContain("Plant the fig.");
});

test.each([{ pruneAfter: "30d" }, { maxEntries: 1 }, { maxDiskBytes: 1 }])(
  "with %j direct chats go too, but no main, shared, pinned or running one",
  async (maintenance) => {
    const life = await Life.start(limits({ ...maintenance, mode: "warn" }));
    const [pinned, running] = [keyOf("hook:pinned"), keyOf("hook:running")];
    await life.bring(HOUR, [MAIN, ...DIRECT, ...SHARED, pinned]);
    await life.call("sessions.patch", { key: pinned, pinned: true });
    const { finish } = await life.keepBusy(running);
    life.advance(31 * DAY);
    const { diskBudget } = await clean(life);
    expect((await life.keys()).sort()).toEqual([MAIN, ...SHARED, pinned, running].sort());
    expect(Boolean(diskBudget?.warning)).toBe("maxDiskBytes" in maintenance);
    await finish();
    expect(await life.texts(running)).toEqual(["Take your time.", "Working done."]);
  },
);

test("starting, importing and reading remove nothing, and a turn does", async () => {
  const life = await Life.start(limits({ maxEntries: 2 }));
  await life.bring(90 * DAY, SYNTHETIC);
  await life.restart();
  await Promise.all([
    life.chats(),
    life.search("about"),
    life.call("storage.usage", {}),
    life.text("status"),
  ]);
  await life.checkup();
  expect(await life.keys()).toHaveLength(SYNTHETIC.length);
  await life.tell(MAIN, "A write.");
  await expect.poll(() => life.keys()).toEqual([MAIN]);
});

test("in mode warn a turn and a plain cleanup only say what they would do", async () => {
  const life = await Life.start(
    limits({ mode: "warn", maxEntries: 1, maxDiskBytes: 1, resetArchiveRetention: "1d" }),
  );
  await life.bring(90 * DAY, SYNTHETIC);
  await life.tell(MAIN, "A write.");
  await expect.poll(() => life.gateway.child.stderr).toMatch(/would/);
  expect(await life.json("sessions", "cleanup")).toMatchObject({ applied: false, wouldMutate: true });
  expect([(await life.keys()).length, life.legacyFiles()]).toEqual([SYNTHETIC.length + 1, {}]);
});

test.each([
  [3, 4],
  [50, 75],
])("writes apply a cap of %i at %i chats, oldest first", async (maxEntries, trigger) => {
  const life = await Life.start(limits({ maxEntries }));
  await life.bring(HOUR, hooks(trigger - 2));
  await life.tell(MAIN, "One below.");
  await life.restart();
  expect(await life.keys()).toHaveLength(trigger - 1);
  await life.call("sessions.create", {});
  await expect.poll(() => life.keys()).toHaveLength(maxEntries);
  expect(await life.removedKeys()).toEqual(hooks(trigger - maxEntries).sort());
});

test("a cleanup applies the cap at once, and takes old probes first and only then", async () => {
  const life = await Life.start(limits({ maxEntries: 52 }));
  const [old, young] = [0, 1].map(() => keyOf(`explicit:model-run-${randomUUID()}`));
  await life.bring(5 * DAY, hooks(50));
  await life.bring(25 * HOUR, [old]);
  await life.bring(23 * HOUR, [young]);
  expect(steps(await clean(life))).toEqual([]);
  await life.bring(HOUR, [keyOf("explicit:model-run-notes"), keyOf("garden")]);
  expect(steps(await clean(life))).toEqual([
    ["remove", "probe", old],
    ["remove", "cap", hooks(1)[0]],
  ]);
});

test.each([
  [undefined, 1],
  ["1h", 2],
  [false, 0],
])("with cron.sessionRetention %s, %i of two single runs are removed", async (sessionRetention, count) => {
  const life = await Life.start({ settings: { cron: { sessionRetention } } });
  const runs = ["old", "young"].map((id) => keyOf(`cron:job:run:${id}`));
  await life.bring(25 * HOUR, [keyOf("cron:job"), runs[0]]);
  await life.bring(23 * HOUR, [runs[1]]);
  expect(steps(await clean(life))).toEqual(runs.slice(0, count).map((key) => ["remove", "cron-run", key]));
});

test("a cron run that was removed still opens from the job's history", async () => {
  const life = await Life.start();
  const { id } = await life.addJob(NEW_YEAR);
  const first = await life.runJob(id);
  await life.runJob(id);
  life.advance(25 * HOUR);
  await life.runJob(id);
  await expect.poll(() => life.removedKeys()).toContain(keyOf(`cron:${id}:run:${first.sessionId}`));
  const oldest = (await life.jobRuns(id))[2];
  expect(await life.read(oldest.sessionKey ?? "", oldest.sessionId)).toContain("Reply.");
});

test("old stray files are compressed, not lost, and only by a cleanup", async () => {
  const life = await Life.start();
  const lost = jsonl([header("lost"), ...chain(["quince1", "quince2"])]);
  const files = {
    "lost.jsonl": lost,
    "lost.trajectory.jsonl": '{"traceSchema":"openclaw-trajectory"}\n',
    [`lost.checkpoint.${randomUUID()}.jsonl`]: lost,
  };
  for (const [name, content] of Object.entries(files)) stray(life, name, content, 31 * DAY);
  const spared = [stray(life, "young.jsonl", lost, DAY), stray(life, "notes.txt", "Mine.", 400 * DAY)];
  await life.tell(MAIN, "A write.");
  const expected = Object.keys(files).map((name) => ["archive", "unreferenced", name]);
  expect(steps(await clean(life)).sort()).toEqual(expected.sort());
  expect(spared.map(existsSync)).toEqual([true, true]);
  const trace = Object.keys(life.legacyFiles()).find((name) => name.includes("trajectory")) ?? "";
  expect(unpack(readFileSync(join(life.stateDir, trace))).toString()).toBe(files["lost.trajectory.jsonl"]);

  const [{ sessionKey: key, sessionId }] = await life.search("quince1");
  await life.call("sessions.restore", { key, sessionId });
  expect(await life.read(key, sessionId)).toEqual(["quince1", "quince2"]);
});

test("files that wait for an import in place are no strays", async () => {
  const life = await Life.start();
  const chat = life
    .source(90 * DAY, life.stateDir)
    .chat(MAIN)
    .exchange("Waiting.", "Still.");
  stray(life, basename(chat.file), readFileSync(chat.file, "utf8"), 90 * DAY);
  expect((await clean(life)).items).toEqual([]);
  await life.migrate("import");
  expect(await life.texts()).toEqual(["Waiting.", "Still."]);
});

test("resetArchiveRetention destroys removed chats and earlier sessions that long after they ended", async () => {
  const life = await Life.start(limits({ resetArchiveRetention: "7d", mode: "warn" }));
  const [removed, reset] = ["zqxwvkremovedlongago", "zqxwvkresetlongago"];
  const [old, recent] = DIRECT;
  await life.tell(old, removed);
  await life.tell(recent, "Marmalade.");
  await life.tell(MAIN, reset);
  await life.call("sessions.delete", { key: old });
  await life.tell(MAIN, "/new Quince.");
  life.advance(2 * DAY);
  await life.call("sessions.delete", { key: recent });
  await life.call("sessions.reset", { key: MAIN });
  life.advance(6 * DAY);
  expect(steps(await clean(life)).sort()).toEqual([old, MAIN].map((key) => ["destroy", "retention", key]));
  expect([...(await life.search("marmalade")), ...(await life.search("quince"))]).toHaveLength(2);
  for (const word of [removed, reset]) expect(await new Remains(word).in(life.stateDir)).toEqual([]);
});

test("over the budget, archives and strays go first and then the oldest chats, down to the high-water mark", async () => {
  const life = await Life.start();
  const [deleted, ...keys] = names("chat", 0, 6).map(keyOf);
  const source = await life.bring(DAY, [deleted, ...keys], () => filler(100_000));
  await life.call("sessions.delete", { key: deleted });
  life.advance(MINUTE);
  stray(life, "lost.trajectory.jsonl", filler(50_000), DAY);
  await life.configure(limits({ maxDiskBytes: "1mb" }));
  const { diskBudget: roomy, items: none } = await clean(life);
  expect([none, roomy?.highWaterBytes]).toEqual([[], Math.floor(0.8 * (roomy?.maxBytes ?? 0))]);
  expect((roomy?.totalBytesBefore ?? 0) / 650_000).toBeCloseTo(1, 1);

  await life.configure(limits({ maxDiskBytes: 600_000, highWaterBytes: 450_000 }));
  const done = await clean(life);
  expect(steps(done)).toEqual([
    ["destroy", "budget", "lost.trajectory.jsonl"],
    ["destroy", "budget", deleted],
    ["remove", "budget", keys[0]],
    ["remove", "budget", keys[1]],
  ]);
  const [after] = (await life.call("sessions.cleanup", { dryRun: true })).stores;
  expect(after.diskBudget?.totalBytesBefore).toBeLessThanOrEqual(450_000);
  expect(after.diskBudget?.totalBytesBefore).toBe(done.diskBudget?.totalBytesAfter);
  await life.call("import.run", { from: source.dir });
  expect([(await life.keys()).sort(), await life.removedKeys()]).toEqual([keys.slice(2), keys.slice(0, 2)]);
});

test("a turn keeps the budget too, and destroys the chats that it removes if it must", async () => {
  const life = await Life.start(limits({ maxDiskBytes: 100_000 }));
  const random = new Random("budget");
  await life.bring(DAY, hooks(4), () => random.noise(60_000));
  await life.tell(MAIN, "A write.");
  await expect
    .poll(async () => (await life.call("sessions.cleanup", { dryRun: true })).stores[0].diskBudget)
    .toMatchObject({ overBudget: false });
  expect((await life.search("about")).map((hit) => hit.sessionKey)).toEqual([hooks(4)[3]]);
});

test("a cleanup goes through a running gateway, and a preview needs nothing of it", async () => {
  const life = await Life.start();
  await life.bring(31 * DAY, [...hooks(1), "agent:work:hook:h"]);
  await life.gateway.child.whilePaused(async () => {
    expect(await life.json("sessions", "cleanup", "--dry-run")).toMatchObject({ pruned: 1 });
  });
  const announced = life.client.events("sessions.changed").length;
  await life.text("sessions", "cleanup", "--enforce", "--agent", "work");
  await expect.poll(() => life.client.events("sessions.changed").length).toBeGreaterThan(announced);
  expect(await life.keys()).toEqual(hooks(1));
  await life.stop();
  await life.text("sessions", "cleanup", "--enforce", "--all-agents");
  expect(await life.keys()).toEqual([]);
});

/** Previews and then cleans an offline store, with the same checks on its files. */
async function cleanOffline(life: Life, dir: string) {
  const run = (flag: string) =>
    life.json<StoreCleanup>("sessions", "cleanup", "--store", join(dir, "sessions.json"), flag);
  const rows = () => Object.keys(JSON.parse(readFileSync(join(dir, "sessions.json"), "utf8")));
  const [files, keys] = [fingerprint(dir), rows()];
  const preview = await run("--dry-run");
  expect(fingerprint(dir)).toEqual(files);
  const done = await run("--enforce");
  expectAsPreviewed(done, preview);
  expect(keys.filter((key) => !rows().includes(key)).sort()).toEqual(keysOf(done.items, "remove").sort());
  expect(readdirSync(dir).filter((name) => name.startsWith("sessions.json"))).toEqual(["sessions.json"]);
  expect((await run("--dry-run")).items).toEqual([]);
  return { done, left: rows() };
}

test("an offline store is cleaned without the gateway, and an import finds what left it", async () => {
  const life = await Life.start();
  const source = life.source(31 * DAY);
  const chats = [MAIN, DIRECT[0], SYNTHETIC[0]].map((key) =>
    source.chat(key).exchange(`About ${key}.`, "Noted."),
  );
  const trace = put(chats[2].file.replace(".jsonl", ".trajectory.jsonl"), "{}\n");
  await life.gateway.child.whilePaused(async () => {
    expect((await cleanOffline(life, source.sessionsDir())).left).toEqual([MAIN, DIRECT[0]]);
  });
  expect([chats[2].file, trace].map(existsSync)).toEqual([false, false]);
  expect(await life.keys()).toEqual([]);
  await life.call("import.run", { from: source.dir });
  expect(await life.search("about cron")).toMatchObject([
    { sessionId: chats[2].sessionId, whereabouts: "deleted" },
  ]);
});

test("the budget of an offline store counts its files", async () => {
  const life = await Life.prepare(limits({ maxDiskBytes: 250_000 }));
  const [source, random] = [life.source(), new Random("offline")];
  const dir = source.sessionsDir();
  const chats = hooks(3).map((key) => source.chat(key).exchange("Noise?", random.noise(90_000)));
  const archive = stray(life, "gone.jsonl.reset.2029-01-01T00-00-00.000Z", filler(30_000), 300 * DAY, dir);
  const [before, newest] = [bytesIn(dir), statSync(chats[2].file).size];
  const { done } = await cleanOffline(life, dir);
  expect(done.items[0]).toMatchObject({ action: "destroy", file: archive });
  expect(done.diskBudget?.totalBytesBefore).toBe(before);
  // The index is written anew, and may gain a final line break.
  expect(bytesIn(dir) - (done.diskBudget?.totalBytesAfter ?? 0)).toBeOneOf([0, 1]);
  expect(bytesIn(dir)).toBeLessThanOrEqual(200_000);
  expect(statSync(chats[2].file).size).toBe(newest);
});

test("rotateBytes is rejected with a hint until doctor --fix removes it", async () => {
  const life = await Life.prepare(limits({ rotateBytes: "10mb" }));
  const problems = async () => JSON.stringify((await life.call("status", {})).problems);
  expect(await problems()).toMatch(/rotateBytes.*doctor --fix/);
  await life.checkup("--fix");
  expect(await problems()).toBe("[]");
});

test.each([{ maxEntries: 3 }, { maxDiskBytes: 1 }])(
  "where protected chats alone exceed %j, a chat that is in use keeps its history",
  async (maintenance) => {
    const life = await Life.start(limits(maintenance));
    await life.bring(2 * DAY, [...SHARED, keyOf("hook:old")]);
    await life.hear({ peerId: "9" }, "My name is Walrus.");
    await expect.poll(() => life.keys()).not.toContain(keyOf("hook:old"));
    await life.hear({ peerId: "9" }, "Who am I?");
    expect(life.provider.lastTurn.text).toContain("My name is Walrus.");
  },
);
