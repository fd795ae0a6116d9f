import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FERRY, Patient, threeChats } from "../support/doctor";
import { fingerprint } from "../support/files";
import { startGateway } from "../support/gateway";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import type { Backup, BackupRestored } from "../support/protocol";
import { put } from "../support/records";

async function setUp() {
  const creel = new Patient();
  const model = await creel.withModel();
  const { state, chats } = threeChats(creel.path("openclaw"));
  await creel.copy(state.dir);
  return { creel, model, chats };
}

const backUp = (creel: Patient, ...args: string[]) => creel.json<Backup>("backup", "create", ...args);
const restore = (creel: Patient, from = "", ...args: string[]) =>
  creel.json<BackupRestored>("backup", "restore", from, ...args);

test("a backup made while chats go on holds every turn that had ended, and no gap", async () => {
  const { creel, chats } = await setUp();
  const { client } = await startGateway(creel);
  const ended = new Map(["agent:main:one", "agent:main:two", "agent:work:three"].map((key) => [key, 0]));
  let isChatting = true;
  const chatting = [...ended.keys()].map(async (key) => {
    for (let turn = 1; isChatting && turn < 400; turn++) {
      await client.turn(key, `Turn ${turn}.`);
      ended.set(key, turn);
    }
  });
  await expect.poll(() => Math.min(...ended.values())).toBeGreaterThan(2);
  const endedBefore = [...ended];
  const { path } = await backUp(creel, "--to", creel.path("copy"));
  isChatting = false;
  await Promise.all(chatting);

  const elsewhere = new Patient();
  await restore(elsewhere, path);
  expect((await elsewhere.checkup()).ok).toBe(true);
  expect(await elsewhere.chats()).toMatchObject(chats);
  for (const [key, turns] of endedBefore) {
    const kept = await elsewhere.texts(key);
    expect(kept.length).toBeGreaterThanOrEqual(2 * turns);
    expect(kept).toEqual((await creel.texts(key)).slice(0, kept.length));
  }
});

test("a restore in the middle of a reply ends that reply, and can itself be undone", async () => {
  const { creel, model, chats } = await setUp();
  const { client } = await startGateway(creel);
  const backup = await backUp(creel);
  expect(backup).toMatchObject({ agents: ["main", "work"], sessions: 3 });
  await client.turn("agent:shed:main", "An agent that the backup lacks.");
  model.willReply("High tide ", new Gate());
  const runId = await client.send(MAIN, "When is high tide?");
  await client.event("chat", (event) => event.runId === runId && event.state === "delta");

  const { previous } = await restore(creel, backup.path);
  expect((await client.end(runId)).state).not.toBe("final");
  expect(await creel.texts()).toEqual(FERRY);
  expect(await creel.chats()).toMatchObject(chats);
  expect(await creel.search("tide")).toEqual([]);
  await client.turn(MAIN, "After the restore.");
  expect(await creel.texts()).toEqual([...FERRY, "After the restore.", "Reply 3."]);

  await restore(creel, previous?.path);
  expect((await creel.texts()).slice(0, 3)).toEqual([...FERRY, "When is high tide?"]);
  expect(await creel.texts("agent:shed:main")).toEqual(["An agent that the backup lacks.", "Reply 1."]);
  expect((await creel.json<{ backups: Backup[] }>("backup", "list")).backups).toHaveLength(3);
  expect((await creel.checkup()).ok).toBe(true);
});

test("a backup replaces a store that no longer opens", async () => {
  const { creel, chats } = await setUp();
  const { path } = await backUp(creel);
  const before = fingerprint(path);
  put(creel.storePath(), "Not a database.\n".repeat(100));
  await restore(creel, path);
  expect(await creel.chats()).toEqual(chats);
  expect(fingerprint(path)).toEqual(before);
});

test("a dry run, a damaged backup and a folder that is none all change nothing", async () => {
  const { creel } = await setUp();
  const { path } = await backUp(creel);
  await creel.say(MAIN, "After the backup.");
  const chats = await creel.chats();
  expect((await restore(creel, path, "--dry-run")).previous).toBeNull();
  const stores = Object.keys(fingerprint(path)).filter((name) => name.endsWith(".sqlite"));
  const last = join(path, stores.at(-1) ?? "");
  put(last, readFileSync(last).subarray(0, 9000));
  for (const from of [path, creel.path("openclaw")]) {
    expect(await creel.failure("backup", "restore", from)).toContain(from);
  }
  put(last, "");
  expect(await creel.failure("backup", "restore", path)).toContain("damaged");
  expect(await creel.chats()).toEqual(chats);
});
