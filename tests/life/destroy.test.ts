import { randomUUID } from "node:crypto";
import { readFileSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { FIG, GARDEN } from "../support/doctor";
import { fingerprint } from "../support/files";
import { DAY, HOUR, keyOf, Life, MINUTE, NEW_YEAR } from "../support/life";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import type { DestroyTarget } from "../support/protocol";
import { Random } from "../support/random";
import { header, jsonl, put } from "../support/records";
import { Remains } from "../support/remains";

const SECRET = "zqxwvkjhbpomegranatyl";
const destroy = (life: Life, target: DestroyTarget, dryRun?: boolean) =>
  life.call("sessions.destroy", { targets: [target], dryRun });

/** Looks once, to be sure that there is something to find, and returns the look that must find nothing. */
async function watch(life: Life, ...places: RegExp[]) {
  const remains = new Remains(SECRET);
  const found = await remains.in(life.stateDir);
  for (const place of [/creel-agent\.sqlite/, ...places])
    expect(found).toContainEqual(expect.stringMatching(place));
  return async () => {
    expect(await remains.in(life.stateDir)).toEqual([]);
    expect(await life.search(SECRET)).toEqual([]);
  };
}

test.each([
  ["the owner's chat", GARDEN, false],
  ["a removed chat of the owner's", GARDEN, true],
  ["a stranger's chat", keyOf("telegram:direct:1"), false],
  ["a main chat", MAIN, false],
])("nothing is left of %s in any file, with the gateway still running", async (_, key, isRemoved) => {
  const life = await Life.start({ window: 200_000 });
  const [other, noise] = [keyOf("other"), new Random("pages").noise(20_000)];
  const note = (text: string) => life.provider.will("turn", { calls: [["memory_append", { text }]] });
  note("The fig likes sun.");
  await life.tell(other, FIG[0]);
  note(`Remember ${SECRET}.`);
  await life.tell(key, `${SECRET} is in the title. ${noise}`);
  life.provider.will("summary", { text: `We spoke of ${SECRET}.` });
  await life.call("sessions.compact", { key });
  await life.tell(key, `/new ${SECRET} is on a branch.`);
  await life.call("sessions.rewind", {
    sessionKey: key,
    entryId: await life.idOf(`${SECRET} is on a branch.`, key),
  });
  life.provider.will("turn", { thinking: `${SECRET}?`, text: `${SECRET} is the last word.` });
  await life.tell(key, "Say it.");
  await life.call("sessions.patch", { key, label: SECRET });
  if (key === MAIN) await life.call("wake", { text: SECRET, mode: "next-heartbeat" });
  const backup = await life.call("backup.create", {});
  if (isRemoved) {
    await life.call("sessions.delete", { key });
    life.advance(MINUTE);
    await life.call("backup.create", {});
  }
  const kept = await life.texts(other);
  const expectNothingLeft = await watch(
    life,
    /^backups\//,
    /\.md$/,
    ...(isRemoved ? [/^agents.*\.zst$/] : []),
  );

  const preview = await destroy(life, { key }, true);
  expect(preview).toMatchObject({ keys: [key], sessions: 2, notes: 1, originals: [], forks: [] });
  expect(await life.search(SECRET)).not.toEqual([]);
  expect(await destroy(life, { key })).toEqual({ ...preview, dryRun: false });
  await expectNothingLeft();
  expect(life.gateway.child.stderr).not.toContain(SECRET);
  await life.refusal("sessions.restore", { key });
  expect(readFileSync(life.inWorkspace("memory/2030-01-16.md"), "utf8")).toBe("The fig likes sun.\n");

  await life.text("backup", "restore", backup.path);
  expect(await life.chats()).toEqual({ [other]: kept });
  expect((await life.checkup()).ok).toBe(true);
});

test("the notes of a memory flush go too, though no transcript shows them", async () => {
  const life = await Life.start({ window: 8000 });
  life.provider.will("flush", { calls: [["memory_append", { text: `A long note.\nIt has ${SECRET}.` }]] });
  await life.tell(GARDEN, SECRET);
  while (life.provider.of("summary").length === 0) await life.tell(GARDEN, filler(2400));
  const expectNothingLeft = await watch(life, /\.md$/);
  await destroy(life, { key: GARDEN });
  await expectNothingLeft();
});

test("one earlier session goes, and the rest of its chat stays", async () => {
  const life = await Life.start();
  await life.tell(MAIN, SECRET);
  const sessionId = await life.sessionId();
  await life.tell(MAIN, "/new Second.");
  await life.tell(MAIN, "/new Third.");
  const expectNothingLeft = await watch(life);
  await destroy(life, { key: MAIN, sessionId });
  await expectNothingLeft();
  expect(await life.earlier()).toMatchObject([{ title: "Second." }]);
  expect(await life.texts()).toEqual(["Third.", "Reply."]);
});

test("a chat that is running goes with its queue, and its run writes nothing back", async () => {
  const life = await Life.start();
  const { runId } = await life.keepBusy(GARDEN, SECRET);
  await life.client.send(GARDEN, `${SECRET} again.`);
  const expectNothingLeft = await watch(life);
  await destroy(life, { key: GARDEN });
  await life.client.end(runId);
  await expectNothingLeft();
  await life.restart("SIGKILL");
  expect(await life.keys()).toEqual([]);
});

test("a job's chat goes with its runs, and with what the job's history quotes of them", async () => {
  const life = await Life.start();
  const { id } = await life.addJob(NEW_YEAR);
  life.provider.respond = () => ({ text: `The word is ${SECRET}.` });
  for (let n = 0; n < 2; n++) await life.runJob(id);
  const expectNothingLeft = await watch(life);
  await destroy(life, { key: keyOf(`cron:${id}`) });
  await expectNothingLeft();
});

test("a chat of a deleted agent goes", async () => {
  const life = await Life.start({ agents: [{ id: "main" }, { id: "work" }] });
  await life.tell("agent:work:main", SECRET);
  await life.call("agents.delete", { agentId: "work" });
  const expectNothingLeft = await watch(life, /\.zst$/);
  await destroy(life, { key: "agent:work:main" });
  await expectNothingLeft();
});

test("a fork is named and left alone", async () => {
  const life = await Life.start();
  await life.tell(GARDEN, SECRET);
  const { key } = await life.call("sessions.create", { parentSessionKey: GARDEN, fork: true });
  expect(await destroy(life, { key: GARDEN })).toMatchObject({ keys: [GARDEN], forks: [key] });
  expect(await life.chats()).toEqual({ [key]: [SECRET, "Reply."] });
});

test("the original is named and left alone, and no import or follow brings the chat back", async () => {
  const life = await Life.start();
  const source = life.source();
  const chat = source.chat(GARDEN, { label: SECRET }).exchange(SECRET, "Noted.");
  const main = source.chat(MAIN).exchanges(1);
  await life.call("import.run", { from: source.dir });
  const exported = await life.call("export.run", { to: life.path("out") });
  const [expectNothingLeft, files] = [await watch(life), fingerprint(source.dir)];
  const { originals } = await destroy(life, { key: GARDEN });
  expect(originals).toEqual([expect.stringContaining(source.dir)]);
  expect(fingerprint(source.dir)).toEqual(files);

  await life.call("store.rebuild", {});
  await life.restart();
  for (const from of [source.dir, exported.to]) await life.call("import.run", { from });
  await life.call("import.follow", { from: source.dir });
  chat.exchange(`${SECRET} again.`, "Noted.");
  main.exchange("Heard?", "Heard.");
  await expect.poll(() => life.texts()).toContain("Heard.");
  await life.call("import.follow", {});
  expect(await life.keys()).toEqual([MAIN]);
  await expectNothingLeft();
});

test("after an import in place, only the originals that were named hold the text", async () => {
  const life = await Life.prepare();
  const source = life.source(HOUR, life.stateDir);
  source.chat(GARDEN).exchange(SECRET, "Noted.");
  source.chat(MAIN).exchanges(1);
  await life.migrate("import");
  await life.restart();
  const { originals } = await destroy(life, { key: GARDEN });
  const named = originals.map((path) => relative(life.stateDir, path));
  const left = await new Remains(SECRET).in(life.stateDir);
  expect(left.filter((file) => !named.some((path) => path && file.startsWith(path)))).toEqual([]);

  await life.stop();
  await life.migrate("restore");
  await life.migrate("import");
  expect([await life.keys(), await life.search(SECRET)]).toEqual([[MAIN], []]);
});

test("an import still leaves it out after an earlier backup was restored", async () => {
  const life = await Life.start();
  const { dir } = await life.bring(HOUR, [MAIN, GARDEN], (key) => (key === GARDEN ? SECRET : "Noted."));
  const { path } = await life.call("backup.create", {});
  const expectNothingLeft = await watch(life, /^backups\//);
  await destroy(life, { key: GARDEN });
  life.advance(MINUTE);
  await life.text("backup", "restore", path);
  await life.call("import.run", { from: dir });
  await expectNothingLeft();
});

test("a database that a repair set aside is named, and an import after the repair leaves out what went before", async () => {
  const life = await Life.start();
  const { dir } = await life.bring(HOUR, [MAIN, GARDEN]);
  await destroy(life, { key: GARDEN });
  await life.tell(keyOf("later"), SECRET);
  await life.loseHeaderAndSalvage();
  await life.call("import.run", { from: dir });
  expect(await life.keys()).not.toContain(GARDEN);

  const { originals } = await destroy(life, { key: keyOf("later") });
  const left = await new Remains(SECRET).in(life.stateDir);
  expect(left).toEqual([expect.stringContaining(".corrupt-")]);
  expect(originals.map((path) => relative(life.stateDir, path))).toContain(left[0]);
});

test("a chat's subagents go with it", async () => {
  const life = await Life.start();
  life.provider.will("turn", {
    calls: [["sessions_spawn", { task: `Look up ${SECRET}.`, context: "fork" }]],
  });
  await life.tell(GARDEN, "Delegate.");
  await expect.poll(() => life.provider.requests).toHaveLength(4);
  const [keys, expectNothingLeft] = [await life.keys(), await watch(life)];
  expect((await destroy(life, { key: GARDEN })).keys.sort()).toEqual(keys.sort());
  await expectNothingLeft();
});

test("an import still leaves it out after restoring a backup that never held it", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Before.");
  const { path } = await life.call("backup.create", {});
  const { dir } = await life.bring(HOUR, [GARDEN], () => SECRET);
  const expectNothingLeft = await watch(life);
  await destroy(life, { key: GARDEN });
  life.advance(MINUTE);
  await life.text("backup", "restore", path);
  await life.call("import.run", { from: dir });
  await expectNothingLeft();
});

test("a session that only a backup still holds goes with its chat", async () => {
  const life = await Life.start();
  await life.tell(GARDEN, "First.");
  const { path } = await life.call("backup.create", {});
  await life.tell(GARDEN, `/new ${SECRET}`);
  life.advance(MINUTE);
  await life.text("backup", "restore", path);
  const remains = new Remains(SECRET);
  expect(await remains.in(life.stateDir)).toEqual([expect.stringMatching(/^backups\//)]);
  await destroy(life, { key: GARDEN });
  expect(await remains.in(life.stateDir)).toEqual([]);
});

test("the archive of a topic's file goes", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Hello.");
  const id = randomUUID();
  const said = { role: "user", content: SECRET };
  const file = put(
    join(life.stateDir, `agents/main/sessions/${id}-topic-5.jsonl`),
    jsonl([header(id), { type: "message", id: "a", parentId: null, message: said }]),
  );
  utimesSync(file, new Date(life.now - 40 * DAY), new Date(life.now - 40 * DAY));
  await life.text("sessions", "cleanup", "--enforce");
  const [key] = await life.removedKeys();
  expect(await new Remains(SECRET).in(life.stateDir)).toContainEqual(
    expect.stringMatching(/topic-5.*\.zst$/),
  );
  await destroy(life, { key });
  expect(await new Remains(SECRET).in(life.stateDir)).toEqual([]);
});

test("a note goes from the workspace of an agent that was deleted", async () => {
  const life = await Life.prepare();
  const workspace = life.path("elsewhere");
  await life.configure({ agents: [{ id: "main" }, { id: "work", workspace }] });
  life.provider.will("turn", { calls: [["memory_append", { text: SECRET }]] });
  await life.tell("agent:work:main", "Note it.");
  await life.call("agents.delete", { agentId: "work" });
  expect(await new Remains(SECRET).in(workspace)).toHaveLength(1);
  await destroy(life, { key: "agent:work:main" });
  expect(await new Remains(SECRET).in(workspace)).toEqual([]);
});

test("an import still takes a later session that opens as a deleted one did, while its chat stays", async () => {
  const life = await Life.start();
  const source = life.source();
  source.chat(GARDEN).exchange("Hello.", "First.");
  await life.call("import.run", { from: source.dir });
  const sessionId = await life.sessionId(GARDEN);
  source.chat(GARDEN).exchange("Hello.", "Second.");
  await life.call("import.run", { from: source.dir });
  await destroy(life, { key: GARDEN, sessionId });
  source.chat(GARDEN).exchange("Hello.", "Third.");
  await life.call("import.run", { from: source.dir });
  expect(await life.texts(GARDEN)).toEqual(["Hello.", "Third."]);
  expect(await life.search("first")).toEqual([]);
});
