import { describe, expect, test } from "vitest";
import { FIG, GARDEN } from "../support/doctor";
import { DAY, keyOf, Life } from "../support/life";
import { textsOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import type {
  Branches,
  DiskUsage,
  EarlierSessions,
  Forked,
  Job,
  JobList,
  JobRuns,
  Reply,
  Rewound,
  SessionList,
} from "../support/protocol";

const HOOK = keyOf("hook:mail");

describe.each([
  ["with no gateway", false],
  ["through a running gateway", true],
])("%s", (_, running) => {
  async function withChats() {
    const life = await (running ? Life.start() : Life.prepare());
    const source = life.source(2 * DAY);
    const garden = source
      .chat(GARDEN)
      .exchange(...FIG)
      .exchange("And the quince?", "On Monday.");
    source.chat(HOOK).exchanges(1);
    source.chat(MAIN).exchanges(1);
    await life.copy(source.dir);
    const sessions = (...args: string[]) => life.text("sessions", ...args);
    const list = async (...args: string[]) => (await life.json<SessionList>("sessions", ...args)).sessions;
    const keys = async (...args: string[]) => (await list(...args)).map((row) => row.key);
    return { life, garden, sessions, list, keys };
  }

  test("chats are renamed, pinned, marked and archived, several at once, and each is undone", async () => {
    const { sessions, list, keys } = await withChats();
    await sessions("rename", "garden", "Orchard");
    await sessions("pin", "garden");
    await sessions("unread", "garden", HOOK);
    await sessions("archive", HOOK);
    await sessions("set", "garden", "--model", "first/strict-model", "--thinking", "high");
    expect(await list("--unread")).toMatchObject([
      { key: GARDEN, title: "Orchard", pinned: true, thinkingLevel: "high" },
      { key: HOOK, archived: true },
    ]);
    expect(await keys("--kind", "hook")).toEqual([HOOK]);

    await sessions("unpin", "garden");
    await sessions("read", "garden", HOOK);
    await sessions("unarchive", HOOK);
    const rows = await list("--sort", "fullness");
    expect(rows[0].key).toBe(GARDEN);
    expect(rows.filter((row) => row.pinned || row.unread || row.archived)).toEqual([]);
  });

  test("send continues an old chat, and a reset is listed, read and resumed", async () => {
    const { life, garden, sessions } = await withChats();
    await sessions("send", "garden", "Go on.");
    expect(life.provider.lastTurn.text).toContain(FIG[0]);
    await sessions("reset", "garden");
    expect(await life.texts(GARDEN)).toEqual([]);
    const earlier = await life.json<EarlierSessions>("sessions", "earlier", "garden");
    expect(earlier.sessions).toMatchObject([{ sessionId: garden.sessionId, messageCount: 6 }]);
    expect(await sessions("earlier", "garden")).toContain(garden.sessionId);
    expect(await sessions("history", "garden", "--session-id", garden.sessionId)).toContain("Go on.");
    await sessions("resume", "garden", garden.sessionId);
    expect(await life.texts(GARDEN)).toHaveLength(6);
  });

  test("a chat is forked, rewound and switched back", async () => {
    const { life, sessions } = await withChats();
    const history = await life.call("chat.history", { sessionKey: GARDEN });
    const quince = history.messages[2].__openclaw.id;
    const fork = await life.json<Forked>("sessions", "fork", "garden", quince);
    expect(await life.texts(fork.sessionKey)).toEqual(FIG);
    expect(await sessions("fork", "garden")).toContain("agent:main:");
    expect(await life.keys({ parentSessionKey: GARDEN })).toHaveLength(2);

    const rewound = await life.json<Rewound>("sessions", "rewind", "garden", quince);
    expect([rewound.editorText, await life.texts(GARDEN)]).toEqual(["And the quince?", FIG]);
    const { branches } = await life.json<Branches>("sessions", "branches", "garden");
    expect(await sessions("branches", "garden")).toContain(branches[1].leafEntryId);
    await sessions("branches", "garden", "--switch", branches[1].leafEntryId);
    expect(await life.texts(GARDEN)).toEqual(textsOf(history));
  });

  test("a delete names its undo, and one for good needs a yes", async () => {
    const { life, sessions, keys } = await withChats();
    expect(await sessions("delete", "garden", HOOK, "--dry-run")).toContain(HOOK);
    expect(await keys()).toHaveLength(3);
    expect(await sessions("delete", "garden", HOOK)).toContain("sessions restore");
    expect(await keys()).toEqual([MAIN]);
    expect(await sessions("removed")).toContain(GARDEN);
    await sessions("restore", "garden");
    expect(await life.texts(GARDEN)).toHaveLength(4);

    const unconfirmed = await life.run("sessions", "delete", "garden", "--for-good");
    expect(unconfirmed).toMatchObject({
      status: expect.toBeOneOf([1, 2]),
      stderr: expect.stringContaining("--yes"),
    });
    await sessions("delete", "garden", "--for-good", "--dry-run");
    expect(await life.search("quince")).toHaveLength(1);
    expect(await sessions("delete", "garden", "--for-good", "--yes")).toContain(life.path("openclaw-"));
    expect(await life.search("quince")).toEqual([]);
    expect(await life.failure("sessions", "restore", "garden")).toContain(GARDEN);
    expect(await life.failure("sessions", "delete", "main")).toMatch(/reset/i);
  });

  test("storage and a cleanup preview name the chats", async () => {
    const { life, sessions } = await withChats();
    expect(await life.json<DiskUsage>("storage")).toMatchObject({ agents: [{ agentId: "main", chats: 3 }] });
    expect(await life.text("storage")).toContain(GARDEN);
    life.advance(30 * DAY);
    expect(await sessions("cleanup", "--dry-run")).toContain(HOOK);
    await life.run("sessions", "cleanup", "--dry-run", "--enforce");
    expect(await life.removedKeys()).toEqual([]);
    expect(await sessions("cleanup")).toContain(HOOK);
    expect(await life.removedKeys()).toEqual([HOOK]);
  });

  test("an agent is added, deleted and restored", async () => {
    const { life, keys } = await withChats();
    await life.text("agents", "add", "Work");
    await life.say("agent:work:main", "Hello.");
    expect(await life.text("agents")).toContain("work");
    await life.text("agents", "delete", "work");
    expect(await keys("--all-agents")).toHaveLength(3);
    await life.text("agents", "restore", "work");
    expect(await life.texts("agent:work:main")).toEqual(["Hello.", "Reply."]);
    expect(await life.failure("agents", "delete", "main")).toMatch(/default/);
  });

  test("jobs are added, listed, run and removed", async () => {
    const { life } = await withChats();
    const add = (name: string, ...args: string[]) => life.json<Job>("cron", "add", "--name", name, ...args);
    const brief = await add(
      "Brief",
      "--cron",
      "0 7 * * 1-5",
      "--tz",
      "Europe/Warsaw",
      "--message",
      "What is on?",
    );
    await add("Stretch", "--every", "2h", "--system-event", "Stretch.");
    await add("Call", "--at", "2030-03-01T09:00", "--system-event", "Call the harbour.");
    const next = (await life.json<JobList>("cron", "list")).jobs.map((job) => job.state.nextRunAtMs);
    expect(next).toEqual(
      ["01-16T14:00Z", "01-17T06:00Z", "03-01T09:00Z"].map((time) => Date.parse(`2030-${time}`)),
    );
    expect(
      await life.failure("cron", "add", "--name", "Odd", "--cron", "soon", "--message", "Hi."),
    ).toContain("cron expression");

    await life.text("cron", "run", brief.id);
    await life.jobRuns(brief.id, 1);
    expect((await life.json<JobRuns>("cron", "runs", brief.id)).entries).toMatchObject([{ status: "ok" }]);
    await life.text("cron", "rm", brief.id);
    expect(await life.text("cron", "list")).not.toContain("Brief");
  });

  test("inbound prints the reply, and wake reaches the main chat", async () => {
    const { life } = await withChats();
    const from = ["inbound", "--channel", "telegram", "--peer", "5"];
    expect(await life.text(...from, "Hello.")).toBe("Reply.\n");
    expect(await life.json<Reply>(...from, "--group", "-100", "Hello.")).toMatchObject({
      sessionKey: keyOf("telegram:group:-100"),
    });
    await life.text("wake", "The post came.");
    expect((await life.request("The post came.")).text).toContain("Question 1.");
  });
});
