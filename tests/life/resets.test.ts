import { expect, test } from "vitest";
import { DAY, HOUR, keyOf, Life, MINUTE, NOON } from "../support/life";
import { MAIN } from "../support/openclaw";
import type { InboundParams } from "../support/protocol";
import { header, LegacyFolder, message } from "../support/records";

/** Sends a message at each time, and gives the times at which the model no longer saw the one before. */
async function resetsAt(life: Life, times: string[], from: Partial<InboundParams> = { peerId: "1" }) {
  const resets: string[] = [];
  let before: string | undefined;
  for (const time of times) {
    life.setClock(time);
    const { sessionId } = await life.hear(from);
    const isFresh = life.provider.lastTurn.items.length === 1;
    if (before) expect(isFresh, time).toBe(sessionId !== before);
    if (before && isFresh) resets.push(time);
    before = sessionId;
  }
  return resets;
}

const NEW_YORK = "America/New_York";

// A star marks each message that must start a new session.
test.each<[string, string, object, string]>([
  [
    "by default, at four",
    "UTC",
    {},
    "01-16T12:00Z 01-17T03:59:59.999Z *01-17T04:00Z 01-17T04:00Z 01-18T03:59Z *02-20T01:00Z *02-20T04:00Z",
  ],
  ["at four in the host's zone", "Asia/Kolkata", {}, "01-16T01:00Z 01-16T22:29Z *01-16T22:30Z 01-17T04:30Z"],
  ["at midnight", "UTC", { reset: { atHour: 0 } }, "01-16T00:00Z 01-16T23:59Z *01-17T00:00Z 01-17T05:00Z"],
  [
    "at four on the short day",
    NEW_YORK,
    {},
    "03-09T04:00-05:00 03-10T03:59-04:00 *03-10T04:00-04:00 03-10T05:00-04:00 03-11T03:59-04:00",
  ],
  [
    "at four on the long day",
    NEW_YORK,
    {},
    "11-02T04:00-04:00 11-03T03:00-05:00 11-03T03:59-05:00 *11-03T04:00-05:00 11-04T03:59-05:00",
  ],
  [
    "at an hour that the clocks skip",
    NEW_YORK,
    { reset: { atHour: 2 } },
    "03-09T02:30-05:00 03-10T01:00-05:00 03-10T01:59-05:00 *03-10T03:00-04:00 03-11T01:59-04:00 *03-11T02:00-04:00",
  ],
  [
    "once at an hour that the clocks repeat",
    NEW_YORK,
    { reset: { atHour: 1 } },
    "11-03T00:30-04:00 *11-03T01:00-04:00 11-03T01:00-05:00 11-03T02:30-05:00 11-04T00:59-05:00 *11-04T01:00-05:00",
  ],
  [
    "at whichever limit comes first",
    "UTC",
    { reset: { idleMinutes: 120 } },
    "01-16T20:00Z 01-16T22:00Z 01-17T00:00Z *01-17T02:00:00.001Z 01-17T03:59Z *01-17T04:00Z",
  ],
  ["only when idle", "UTC", { reset: { mode: "idle" } }, "01-17T03:30Z 01-17T04:30Z *01-17T05:31Z"],
  ["by the old idleMinutes alone", "UTC", { idleMinutes: 20 }, "01-17T03:50Z 01-17T04:10Z *01-17T04:31Z"],
  [
    "by the old idleMinutes and the hour",
    "UTC",
    { idleMinutes: 20, reset: { atHour: 5 } },
    "01-17T04:20Z *01-17T04:50Z *01-17T05:00Z",
  ],
  [
    "by real idle time when the clocks go forward",
    NEW_YORK,
    { reset: { mode: "idle", idleMinutes: 30 } },
    "03-10T01:50-05:00 03-10T03:10-04:00 *03-10T03:41-04:00",
  ],
  ["never", "UTC", { reset: { mode: "none", idleMinutes: 5 } }, "01-16T12:00Z 12-31T12:00Z"],
  ["not because the clock was set back", "UTC", {}, "01-16T12:00Z 01-14T12:00Z 01-16T13:00Z"],
])("a chat is reset %s", async (_, TZ, session, plan) => {
  const life = await Life.start({ env: { TZ }, settings: { session } });
  const dated = (times: string[]) => times.map((time) => `2030-${time.replace("*", "")}`);
  const times = plan.split(" ");
  expect(await resetsAt(life, dated(times))).toEqual(dated(times.filter((time) => time.startsWith("*"))));
});

test("a type's policy adds to the general one, and a channel's replaces both", async () => {
  const session = {
    reset: { atHour: 6 },
    resetByType: { dm: { idleMinutes: 50 }, group: { atHour: 5 }, thread: { mode: "none" } },
    resetByChannel: { discord: { mode: "daily" } },
  };
  const life = await Life.start({ settings: { session } });
  const times = ["02:00", "03:00", "03:30", "04:00", "04:30", "05:00", "05:30", "06:00"];
  const resets = async (from: Partial<InboundParams>) => {
    const dated = times.map((time) => `2030-01-17T${time}Z`);
    return (await resetsAt(life, dated, from)).map((time) => time.slice(11, 16));
  };
  expect(await resets({ peerId: "1" })).toEqual(["03:00", "06:00"]);
  expect(await resets({ groupId: "g" })).toEqual(["05:00"]);
  expect(await resets({ groupId: "c", chatType: "channel" })).toEqual(["05:00"]);
  expect(await resets({ groupId: "h", threadId: "1" })).toEqual([]);
  expect(await resets({ channel: "discord", peerId: "1" })).toEqual(["04:00"]);
});

test.each(["/new", "/reset", "!fresh"])(
  "%s starts afresh, and what follows it is the first message",
  async (word) => {
    const life = await Life.start({ settings: { session: { resetTriggers: ["!fresh"] } } });
    await life.tell(MAIN, "Before.");
    await life.call("sessions.patch", { key: MAIN, label: "Home", pinned: true, thinkingLevel: "high" });
    const first = await life.sessionId();
    await life.tell(MAIN, `${word}ly painted.`);
    expect(await life.sessionId()).toBe(first);
    await life.tell(MAIN, `${word} After.`);
    expect(life.provider.lastTurn.text).toBe("After.");
    const second = await life.sessionId();
    life.advance(MINUTE);
    await life.tell(MAIN, word);

    expect(life.provider.requests).toHaveLength(3);
    expect(await life.client.row(MAIN)).toMatchObject({ label: "Home", pinned: true, thinkingLevel: "high" });
    expect((await life.earlier()).map((session) => session.sessionId)).toEqual([second, first]);
  },
);

test("an earlier session is listed, read, found and resumed, and resuming loses nothing either", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Buy marmalade.");
  const first = await life.sessionId();
  life.advance(DAY);
  await life.tell(MAIN, "Buy bread.");
  const second = await life.sessionId();
  expect(await life.earlier()).toMatchObject([
    { sessionId: first, startedAt: NOON, messageCount: 2, endedBy: "daily" },
  ]);
  expect(await life.read(MAIN, first)).toEqual(["Buy marmalade.", "Reply."]);
  expect(await life.search("marmalade")).toMatchObject([{ sessionKey: MAIN, sessionId: first }]);

  await life.call("sessions.resume", { key: MAIN, sessionId: first });
  await life.tell(MAIN, "And butter.");
  expect(life.provider.lastTurn.text).toBe("Buy marmalade.\nReply.\nAnd butter.");
  expect(await life.earlier()).toMatchObject([{ sessionId: second, endedBy: "resume" }]);
});

test("a session of another key can be neither resumed nor continued", async () => {
  const life = await Life.start();
  const { sessionId, sessionKey } = await life.hear({ peerId: "1" }, "A secret.");
  await life.call("sessions.reset", { key: sessionKey });
  await life.tell(MAIN, "Hello.");
  await life.refusal("sessions.resume", { key: MAIN, sessionId });
  await life.client.request("chat.send", { sessionKey: MAIN, sessionId, message: "Go on." });
  await life.tell(MAIN, "Well?");
  expect(life.provider.lastTurn.text).not.toContain("secret");
});

test("a client that names the session on its screen keeps it, for that one send", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Evening.");
  const visible = await life.sessionId();
  life.advance(DAY);
  await life.restart();
  await life.tell(MAIN, "Morning.", visible);
  expect(life.provider.lastTurn.text).toContain("Evening.");
  await life.tell(MAIN, "From a script.");
  expect(life.provider.lastTurn.text).toBe("From a script.");

  await life.tell(MAIN, "Still on screen.", visible);
  expect(life.provider.lastTurn.text).toBe("Evening.\nReply.\nMorning.\nReply.\nStill on screen.");
  expect(await life.search("script")).toHaveLength(1);
});

test("a heartbeat after the boundary neither resets the chat nor keeps it from being reset", async () => {
  const life = await Life.start({ at: "2030-01-16T23:00Z", defaults: { heartbeat: { every: "330m" } } });
  await life.tell(MAIN, "Good night.");
  const evening = await life.sessionId();
  life.setClock("2030-01-17T04:30Z");
  await expect.poll(() => life.provider.requests).toHaveLength(2);
  expect(await life.client.idle(MAIN)).toMatchObject({ sessionId: evening });

  life.setClock("2030-01-17T08:00Z");
  await life.tell(MAIN, "Good morning.");
  expect(life.provider.lastTurn.text).toBe("Good morning.");
  expect(await life.read(MAIN, evening)).toContain("Good night.");
});

test("notices and housekeeping do not keep a chat from going idle, and its reset drops what waits", async () => {
  const life = await Life.start({ settings: { session: { reset: { mode: "idle" } } } });
  await life.tell(MAIN, "Hello.");
  life.advance(50 * MINUTE);
  await life.call("wake", { text: "The kettle boiled." });
  await life.request("The kettle boiled.");
  await life.client.idle(MAIN);
  await life.call("sessions.compact", { key: MAIN });
  await life.call("sessions.patch", { key: MAIN, label: "Home", unread: false });
  await life.call("wake", { text: "Stale news.", mode: "next-heartbeat" });
  expect(await life.entry()).toMatchObject({
    sessionStartedAt: NOON,
    lastInteractionAt: NOON,
    updatedAt: life.now,
  });
  life.advance(11 * MINUTE);
  await life.tell(MAIN, "Back again.");
  expect(life.provider.lastTurn.text).toBe("Back again.");
  expect(await life.earlier()).toMatchObject([{ endedBy: "idle" }]);
});

test.each([
  ["daily", 9 * HOUR, true],
  ["daily", 7 * HOUR, false],
  ["idle", 61 * MINUTE, true],
  ["idle", 59 * MINUTE, false],
])("in mode %s, an old row whose header is %i ms old is stale: %s", async (mode, age, isStale) => {
  const life = await Life.start({ settings: { session: { reset: { mode } } } });
  const began = { ...header(), timestamp: new Date(NOON - age).toISOString() };
  const source = new LegacyFolder(life.path("openclaw")).index(NOON - MINUTE);
  source.write("s1.jsonl", [began, message("a1", null), message("a2", "a1")]);
  await life.call("import.run", { from: source.dir });
  await life.tell(MAIN, "Hello.");
  expect(life.provider.lastTurn.text).toBe(isStale ? "Hello." : "a1\na2\nHello.");
});

test("a message that comes during a run that crosses the boundary loses neither itself nor that reply", async () => {
  const life = await Life.start();
  const key = keyOf("late");
  const { finish } = await life.keepBusy(key);
  const evening = await life.sessionId(key);
  life.advance(DAY);
  const waiting = await life.client.send(key, "Good morning.");
  await finish();
  expect((await life.client.end(waiting)).state).toBe("final");
  expect((await life.read(key, evening)).slice(0, 2)).toEqual(["Take your time.", "Working done."]);
  expect((await life.texts(key)).slice(-2)).toEqual(["Good morning.", "Reply."]);
});

test("an import that is repeated after a reset does not undo it", async () => {
  const life = await Life.start();
  const { dir } = await life.bring(HOUR, [MAIN]);
  await life.tell(MAIN, "/new Afresh.");
  await life.call("import.run", { from: dir });
  expect(await life.chats()).toEqual({ [MAIN]: ["Afresh.", "Reply."] });
  expect(await life.earlier()).toHaveLength(1);
});

test("a session from before a reset inside an imported transcript is listed and resumed too", async () => {
  const life = await Life.start();
  const source = life.source();
  source
    .chat(MAIN)
    .exchange("Before.", "Yes.")
    .event({ type: "reset", reason: "new" })
    .exchange("After.", "Yes.");
  await life.call("import.run", { from: source.dir });
  const [{ sessionId, messageId, ...listed }] = await life.earlier();
  expect(listed).toMatchObject({ title: "Before.", messageCount: 2 });
  await life.call("sessions.resume", { key: MAIN, sessionId, messageId });
  await life.tell(MAIN, "Go on.");
  expect(life.provider.lastTurn.text).toBe("Before.\nYes.\nGo on.");
  expect((await life.earlier()).map((session) => session.title)).toContain("After.");
});
