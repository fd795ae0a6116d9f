import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Database } from "../support/database";
import { DAY, keyOf, Life, NEW_YEAR } from "../support/life";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { put } from "../support/records";

const overview = (life: Life, days?: number) => life.call("overview", { days });
const concerns = async (life: Life) => (await overview(life)).attention;

function reply(model: string, usage: object) {
  return { type: "message", message: { role: "assistant", content: "Hello.", provider: "p", model, usage } };
}

async function bringReply(life: Life, at: string, key: string, model: string, usage: object) {
  const source = life.source(life.now - Date.parse(at));
  const chat = source.chat(key).event(reply(model, usage));
  await life.call("import.run", { from: source.dir });
  return { source, chat };
}

test("spending falls on the host's days, and a cost is recorded, priced or unknown", async () => {
  // Midnight in Nepal is at 18:15 UTC.
  const life = await Life.start({ env: { TZ: "Asia/Kathmandu" } });
  await bringReply(life, "2030-01-14T18:14Z", keyOf("a"), "paid", { input: 100, cost: { total: 0.5 } });
  await bringReply(life, "2030-01-14T18:15Z", keyOf("b"), "paid", { input: 200, cost: { total: 1 } });
  await bringReply(life, "2030-01-15T10:00Z", keyOf("c"), "plain", { input: 1_000_000, output: 500_000 });

  const month = await overview(life);
  expect(month).toMatchObject({
    startDate: "2029-12-18",
    endDate: "2030-01-16",
    totals: { totalTokens: 1_500_300, totalCost: 1.5, replies: 3, missingCostEntries: 1 },
    aggregates: {
      byModel: [{ model: "plain" }, { model: "paid", totals: { input: 300 } }],
      daily: [
        { date: "2030-01-14", totals: { input: 100 } },
        { date: "2030-01-15", byModel: [{ model: "plain" }, { model: "paid", totals: { totalCost: 1 } }] },
      ],
    },
  });
  expect((await overview(life, 2)).totals.replies).toBe(2);
  expect(await life.refusal("overview", { days: 0 })).toContain("from 1 to 366");
  expect(await life.text("overview")).toMatch(/p\/plain.*cost unknown.*In all.*at least \$1\.50/s);

  const models = [{ id: "plain", cost: { input: 2, output: 8 } }];
  const { hash } = await life.call("config.get", {});
  await life.call("config.patch", {
    baseHash: hash,
    raw: JSON.stringify({ models: { providers: { p: { models } } } }),
  });
  const { totals, aggregates } = await overview(life);
  expect(totals).toMatchObject({ totalCost: 7.5, missingCostEntries: 0 });
  await life.stop();
  expect(await life.json("overview")).toMatchObject({ totals, aggregates });
  expect(await life.call("sessions.usage", {})).toMatchObject({ totals, aggregates });
});

test("a reply counts once, however it is copied, until it is deleted for good", async () => {
  const life = await Life.start();
  await life.call("settings.set", { key: "compaction.truncateAfterCompaction", value: true });
  const replies = async () => (await overview(life)).totals.replies;
  const tell = async (words: string) => {
    await life.tell(MAIN, words);
    life.advance(1000);
  };
  await tell("One.");
  await life.call("sessions.create", { key: keyOf("fork"), parentSessionKey: MAIN, fork: true });
  await tell("Two.");
  await life.call("sessions.compact", { key: MAIN });
  await tell("Three.");
  await life.call("compaction.undo", { sessionKey: MAIN });
  expect(await replies()).toBe(3);

  const { source, chat } = await bringReply(life, "2030-01-16T09:00Z", keyOf("theirs"), "m", { input: 7 });
  put(chat.file, readFileSync(chat.file, "utf8").replace("Hello.", "Rewritten."));
  await life.call("import.run", { from: source.dir });
  await life.call("sessions.delete", { key: chat.key });
  expect(await replies()).toBe(4);
  await life.call("store.rebuild", {});
  expect(await replies()).toBe(4);
  await life.call("sessions.destroy", { targets: [{ key: chat.key }] });
  expect(await replies()).toBe(3);
});

test("the fullest chats come first, and those past 70% are counted", async () => {
  const life = await Life.start({ window: 100_000 });
  for (const [name, input] of Object.entries({ half: 50_000, full: 95_000, near: 71_000, shelved: 99_000 })) {
    await bringReply(life, "2030-01-16T09:00Z", keyOf(name), "m", { input });
  }
  await life.call("sessions.patch", { key: keyOf("shelved"), archived: true });
  const { fullest, nearLimit } = await overview(life);
  expect([fullest.map(({ key }) => key), nearLimit]).toEqual([["full", "near", "half"].map(keyOf), 2]);
});

test("a failed job, a compaction without a summary and a waiting command need attention until they are dealt with", async () => {
  const life = await Life.start();
  await life.tell(MAIN, filler(2000));
  expect(await concerns(life)).toEqual([]);

  const job = await life.addJob(NEW_YEAR);
  life.provider.will("turn", { status: 404, message: "No such model" });
  await life.runJob(job.id);
  life.provider.will("summary", { status: 404, message: "No such model" });
  await life.call("sessions.compact", { key: MAIN });
  await life.restart();
  life.provider.will("turn", { calls: [["exec", { command: "echo private" }]] });
  await life.client.send(keyOf("shell"), "Run it.");
  const { id } = await life.client.event("exec.approval.requested");

  const found = await concerns(life);
  expect(found).toMatchObject([
    { id: "approval", sessionKey: keyOf("shell") },
    { id: "job", level: "error", title: expect.stringMatching(/Round.*No such model/) },
    { id: "compaction", sessionKey: MAIN, title: expect.stringMatching(/Main chat.*No such model/) },
  ]);
  expect(JSON.stringify(found)).not.toContain("echo private");

  await life.call("exec.approval.resolve", { id, decision: "deny" });
  await life.client.idle(keyOf("shell"));
  await life.runJob(job.id);
  life.advance(8 * DAY);
  expect(await concerns(life)).toEqual([]);
});

test("damage that a check-up found is shown at a glance until it is repaired", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Hello.");
  const errors = async () => {
    const { findings } = await life.call("doctor.glance", {});
    return [findings, await concerns(life)].map((found) =>
      found.filter(({ level }) => level === "error").map(({ id }) => id),
    );
  };
  await new Database(life.storePath()).run("DELETE FROM nodes WHERE seq = 1");
  expect(await errors()).toEqual([[], []]);
  await life.call("doctor.check", {});
  expect(await errors()).toEqual([["index"], ["index"]]);
  await life.call("store.rebuild", {});
  expect(await errors()).toEqual([[], []]);
});
