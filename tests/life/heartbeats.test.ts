import { expect, test } from "vitest";
import { Inbox } from "../support/inbox";
import { asked, HOUR, Life, type LifeSetup, MINUTE, NOON } from "../support/life";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { put } from "../support/records";
import { until } from "../support/wait";

const LATER = "next-heartbeat";

async function startBeating(heartbeat: object = {}, setup: LifeSetup = {}) {
  const defaults = { heartbeat: { every: "1h", prompt: "Beat.", ...heartbeat } };
  const life = await Life.start({ defaults, files: { "HEARTBEAT.md": "Check the moorings." }, ...setup });
  const beats = () => life.provider.of("turn").filter((request) => asked(request).includes("Beat."));
  /** Lets time pass, by the end of which there must have been so many beats in all. */
  const expectBeatsAfter = async (ms: number, count: number) => {
    await life.passTo(life.now + ms);
    await until(`${count} beats`, () => beats().length >= count);
    await life.client.idle(MAIN);
    expect(beats()).toHaveLength(count);
  };
  await life.tell(MAIN, "Hello.");
  return { life, beats, expectBeatsAfter };
}

const waiting = async (life: Life) => (await life.call("cron.status", {})).heartbeats[0].notices;

test("there is no heartbeat until one is set, and then only for the default agent", async () => {
  const agents = [{ id: "main" }, { id: "work" }, { id: "shop", heartbeat: { every: "5m" } }];
  const life = await Life.start({ agents });
  const periods = async () =>
    Object.fromEntries(
      (await life.call("cron.status", {})).heartbeats.map((beat) => [beat.agentId, beat.everyMs]),
    );
  expect(await periods()).toEqual({ shop: 5 * MINUTE });
  await life.configure({ agents, defaults: { heartbeat: { every: "1h" } } });
  expect(await periods()).toEqual({ main: HOUR, shop: 5 * MINUTE });
});

test("a beat reads HEARTBEAT.md, shows only news, and runs once after a long sleep", async () => {
  const { life, beats, expectBeatsAfter } = await startBeating();
  const answers = ["HEARTBEAT_OK", "NO_REPLY", "A line has parted."];
  life.provider.respond = (request) =>
    asked(request).includes("Beat.") ? { text: answers.shift() } : undefined;
  await expectBeatsAfter(59 * MINUTE, 0);
  await expectBeatsAfter(MINUTE, 1);
  await expectBeatsAfter(9 * HOUR, 2);
  expect(beats()[0].text).toMatch(/Hello\..*Check the moorings\./s);
  expect(await life.texts()).toEqual(["Hello.", "Reply."]);
  expect(JSON.stringify(life.client.events("chat"))).not.toContain("HEARTBEAT");
  await expectBeatsAfter(HOUR, 3);
  expect(await life.texts()).toEqual(["Hello.", "Reply.", "A line has parted."]);
  expect(await life.entry()).toMatchObject({ lastInteractionAt: NOON, lastActivityAt: NOON });
});

test("a beat keeps to its active hours, which may span midnight", async () => {
  const { expectBeatsAfter } = await startBeating({
    activeHours: { start: "23:00", end: "01:00", timezone: "Asia/Tokyo" },
  });
  for (const count of [0, 1, 2, 2, 2]) await expectBeatsAfter(HOUR, count);
});

test("a beat is skipped while the chat is busy, and while there is nothing to do", async () => {
  const { life, beats, expectBeatsAfter } = await startBeating();
  const { finish } = await life.keepBusy(MAIN);
  await life.passTo(life.now + HOUR);
  await finish();
  put(life.inWorkspace("HEARTBEAT.md"), "# Checks\n\n## Daily\n");
  await expectBeatsAfter(HOUR, 0);
  await life.call("wake", { text: "The tide turned.", mode: LATER });
  await expectBeatsAfter(HOUR, 1);
  expect(beats()[0].text).toContain("The tide turned.");
});

test("news goes to where the owner last wrote from, and never to a stranger who wrote later", async () => {
  const inbox = await Inbox.start();
  const settings = { ...inbox.settings, commands: { ownerAllowFrom: ["telegram:1"] } };
  const { life, expectBeatsAfter } = await startBeating({ target: "last" }, { settings });
  for (const peerId of ["1", "2"]) await life.hear({ peerId });
  await expectBeatsAfter(HOUR, 1);
  expect(await inbox.received(1)).toMatchObject([
    { sessionKey: MAIN, target: { channel: "telegram", to: "1" } },
  ]);
});

test("a beat that fills the window is compacted with no memory flush", async () => {
  const life = await Life.start({ window: 8000 });
  for (let n = 0; life.provider.of("summary").length === 0; n++) {
    await life.call("wake", { text: `Notice ${n}. ${filler(2400)}` });
    await life.request(`Notice ${n}.`);
    await life.client.idle(MAIN);
  }
  expect(life.provider.of("flush")).toEqual([]);
});

test("a notice waits through kill -9, joins the next turn once, and reaches no other chat", async () => {
  const life = await Life.start();
  await life.call("wake", { text: "The post came.", mode: LATER });
  await life.restart("SIGKILL");
  await life.hear({ peerId: "1" });
  expect(life.provider.lastTurn.text).toBe("Hello.");
  expect(await waiting(life)).toEqual(["The post came."]);
  await life.tell(MAIN, "Any news?");
  await life.tell(MAIN, "More?");
  expect(life.provider.lastTurn.text.match(/The post came\.|Any news\?/g)).toEqual([
    "The post came.",
    "Any news?",
  ]);
  expect(await waiting(life)).toEqual([]);
});

test("a notice that comes during a run gets a turn after it", async () => {
  const life = await Life.start();
  const { finish } = await life.keepBusy(MAIN);
  await life.call("wake", { text: "The post came." });
  await finish();
  expect((await life.request("The post came.")).text).toContain("Working done.");
});

test("a reset drops the notices that wait, and their number and size are bounded", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Hello.");
  for (let n = 0; n < 52; n++) await life.client.request("wake", { text: `Notice ${n}.`, mode: LATER });
  expect(await waiting(life)).toHaveLength(50);
  await life.call("sessions.reset", { key: MAIN });
  await life.refusal("wake", { text: filler(70_000), mode: LATER });
  await life.tell(MAIN, "Afresh.");
  expect(life.provider.lastTurn.text).toBe("Afresh.");
});

test("a job's notice waits or wakes the main chat, which it does not keep fresh", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Hello.");
  const add = (at: string, text: string, wakeMode?: typeof LATER) =>
    life.addJob({ kind: "at", at }, { payload: { kind: "systemEvent", text }, wakeMode });
  const quiet = await add("2030-01-16T13:00Z", "Stretch.", LATER);
  await add("2030-01-16T14:00Z", "Call the harbour.");
  life.advance(HOUR);
  await life.jobRuns(quiet.id, 1);
  expect(await waiting(life)).toEqual([expect.stringContaining("Stretch.")]);
  life.advance(HOUR);
  expect((await life.request("Call the harbour.")).text).toMatch(/Hello\..*Stretch\./s);
  await life.client.idle(MAIN);
  expect(await life.entry()).toMatchObject({ lastInteractionAt: NOON });
});
