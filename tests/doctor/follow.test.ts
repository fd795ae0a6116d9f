import { renameSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { OpenClawDatabase, openClawDatabasePath } from "../support/database";
import { FERRY, FIG, Patient, threeChats } from "../support/doctor";
import { fingerprint } from "../support/files";
import { startGateway } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import { chain, header, names } from "../support/records";

async function following() {
  const creel = new Patient();
  await creel.withModel();
  const written = threeChats(creel.path("openclaw"));
  const gateway = await startGateway(creel);
  await gateway.client.call("import.follow", { from: written.state.dir });
  await expect.poll(() => creel.chats()).toEqual(written.chats);
  return { creel, ...gateway, ...written };
}

test("new turns, chats and agents arrive and are announced, and the source is unchanged", async () => {
  const { creel, client, state, main, chats } = await following();
  await client.call("doctor.check", {});
  const announced = client.events("sessions.changed").length;
  main.exchange("Add a bicycle.", "Added.");
  state.chat("agent:main:later").exchange(...FIG);
  state.chat("agent:shed:main").exchange(...FIG);
  const source = fingerprint(state.dir);
  const added = {
    [MAIN]: [...FERRY, "Add a bicycle.", "Added."],
    "agent:main:later": FIG,
    "agent:shed:main": FIG,
  };
  await expect.poll(() => creel.chats()).toEqual({ ...chats, ...added });
  await expect.poll(() => client.events("sessions.changed").length).toBeGreaterThan(announced);
  expect(await creel.search("bicycle")).toHaveLength(1);
  expect(fingerprint(state.dir)).toEqual(source);
});

test("a database is followed while its turns are still in the write-ahead log", async () => {
  const creel = new Patient();
  const from = creel.path("openclaw");
  const database = await OpenClawDatabase.create(openClawDatabasePath(from));
  await database.append(MAIN, "s1", [header(), ...chain(["a1", "a2"])]);
  await (await startGateway(creel)).client.call("import.follow", { from });
  await expect.poll(() => creel.texts()).toEqual(names("a", 1, 2));

  await database.append(MAIN, "s1", chain(["a3", "a4"], "a2"));
  expect(statSync(`${database.path}-wal`).size).toBeGreaterThan(0);
  await expect.poll(() => creel.texts()).toEqual(names("a", 1, 4));
  // This gives 1 if a reader that never lets go keeps the log from being emptied.
  expect((await database.run("PRAGMA wal_checkpoint(TRUNCATE)"))[0][0]).toBe(0);
  await database.append(MAIN, "s1", chain(["a5", "a6"], "a4"));
  await expect.poll(() => creel.chats()).toEqual({ [MAIN]: names("a", 1, 6) });
});

test("a chat that goes on in both programs keeps both continuations", async () => {
  const { creel, client, main, chats } = await following();
  await client.turn(MAIN, "Said in Creel.");
  main.exchange("Said there.", "Heard there.");
  await expect.poll(() => creel.texts(`${MAIN}:openclaw`)).toContain("Heard there.");
  await client.turn(MAIN, "Again in Creel.");
  main.exchange("Again there.", "Heard again.");
  await expect
    .poll(() => creel.chats())
    .toEqual({
      ...chats,
      [MAIN]: [...FERRY, "Said in Creel.", "Reply 1.", "Again in Creel.", "Reply 2."],
      [`${MAIN}:openclaw`]: [...FERRY, "Said there.", "Heard there.", "Again there.", "Heard again."],
    });
});

test("following goes on after a restart, and ends with unfollow, which keeps the copies", async () => {
  const { creel, child, main } = await following();
  await child.stop();
  main.exchange(...FIG);
  const { client } = await startGateway(creel);
  await expect.poll(() => creel.texts()).toEqual([...FERRY, ...FIG]);

  await creel.text("import", "--unfollow");
  await expect.poll(async () => (await client.call("status", {})).following).toBeNull();
  main.exchange("Unheard.", "Unseen.");
  await client.call("doctor.check", {});
  expect((await client.call("settings.get", {})).follow).toBeNull();
  expect(await creel.texts()).toEqual([...FERRY, ...FIG]);
});

test("a folder that goes away is reported, and followed again when it is back", async () => {
  const { creel, client, state, main } = await following();
  const problem = async () => (await client.call("status", {})).following?.problem;
  renameSync(state.dir, creel.path("away"));
  await expect.poll(problem).toEqual(expect.stringContaining(state.dir));
  renameSync(creel.path("away"), state.dir);
  main.exchange(...FIG);
  await expect.poll(() => creel.texts()).toEqual([...FERRY, ...FIG]);
  await expect.poll(problem).toBeNull();
});

test("with no gateway running, import --follow becomes one", async () => {
  const creel = new Patient();
  const { state, main } = threeChats(creel.path("openclaw"));
  const child = creel.start("import", "--from", state.dir, "--follow");
  await child.whileRunning("following to begin", () => child.stderr.includes("Following"));
  main.exchange(...FIG);
  await expect.poll(() => creel.texts()).toEqual([...FERRY, ...FIG]);
  expect(await child.stop()).toBe(0);
});
