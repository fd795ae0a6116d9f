import { expect, test } from "vitest";
import { Inbox } from "../support/inbox";
import { DAY, HOUR, keyOf, Life, MINUTE, NEW_YEAR, NOON } from "../support/life";
import { MAIN } from "../support/openclaw";
import type { Job, Schedule } from "../support/protocol";
import { Provider } from "../support/providers/server";

const HOURLY: Schedule = { kind: "every", everyMs: HOUR };
const NEW_YORK = { TZ: "America/New_York" };

const dated = (times: string) => times.split(" ").map((time) => Date.parse(`2030-${time}`));
const current = async (life: Life, { id }: Job) =>
  (await life.call("cron.list", {})).jobs.find((job) => job.id === id);
const runTimes = async (life: Life, { id }: Job) =>
  (await life.jobRuns(id)).map((run) => run.runAtMs).reverse();
const statuses = async (life: Life, { id }: Job, count = 0) =>
  (await life.jobRuns(id, count)).map((run) => run.status);

test("each kind of schedule gives its next times", async () => {
  const life = await Life.start({ env: NEW_YORK });
  const cases: [Schedule, string][] = [
    [{ kind: "at", at: "2030-02-01T09:00" }, "02-01T14:00Z"],
    [{ kind: "at", at: "2030-02-01T09:00", tz: "Asia/Tokyo" }, "02-01T00:00Z"],
    [{ kind: "at", at: "2030-02-01T09:00:00+01:00", tz: "Asia/Tokyo" }, "02-01T08:00Z"],
    [{ kind: "every", everyMs: HOUR, anchorMs: NOON - 10 * MINUTE }, "01-16T12:50Z 01-16T13:50Z"],
    [{ kind: "cron", expr: "0 7 * * 1-5", tz: "Europe/Warsaw" }, "01-17T06:00Z 01-18T06:00Z 01-21T06:00Z"],
    [{ kind: "cron", expr: "*/20 * * * * *" }, "01-16T12:00:20Z 01-16T12:00:40Z"],
    [{ kind: "cron", expr: "0 0 31 * *", tz: "UTC" }, "01-31T00:00Z 03-31T00:00Z"],
    [{ kind: "cron", expr: "0 0 19 * 7", tz: "UTC" }, "01-19T00:00Z 01-20T00:00Z 01-27T00:00Z"],
  ];
  for (const [schedule, first] of cases) {
    const { times } = await life.call("cron.preview", { schedule });
    expect(times.slice(0, dated(first).length), JSON.stringify(schedule)).toEqual(dated(first));
  }
});

test("a job that could never run is refused", async () => {
  const life = await Life.start();
  const job = { name: "Round", schedule: HOURLY, payload: { kind: "agentTurn", message: "Go." } };
  const schedules = [
    { kind: "at", at: "2030-01-16T11:59Z" },
    { kind: "at", at: "teatime" },
    { kind: "every", everyMs: 999 },
    { kind: "cron", expr: "61 * * * *" },
    { kind: "cron", expr: "0 0 30 2 *" },
    { kind: "cron", expr: "0 7 * * *", tz: "Mars/Olympus" },
  ];
  const mistakes = [
    ...schedules.map((schedule) => ({ schedule })),
    { payload: { kind: "agentTurn", message: " " } },
    { sessionTarget: "main" },
    { agentId: "nobody" },
    { id: "a:run:b" },
    { delivery: { mode: "webhook", to: "not an address" } },
  ];
  for (const mistake of mistakes) {
    const { error } = await life.client.request("cron.add", { ...job, ...mistake });
    expect.soft(error?.code, JSON.stringify(mistake)).toBe("INVALID_REQUEST");
  }
});

test("an at job runs once, at its time, and is then paused or removed", async () => {
  const life = await Life.start();
  const at: Schedule = { kind: "at", at: "2030-01-16T13:00Z" };
  const [kept] = [await life.addJob(at), await life.addJob(at, { deleteAfterRun: true })];
  await life.passTo(NOON + HOUR - 1000);
  expect(await life.call("cron.run", { id: kept.id, mode: "due" })).toMatchObject({ enqueued: false });
  await life.passTo(NOON + HOUR);
  await life.jobRuns(kept.id, 1);
  await life.passTo(NOON + 2 * HOUR);
  expect(await life.jobRuns(kept.id)).toMatchObject([
    { status: "ok", runAtMs: NOON + HOUR, summary: "Reply." },
  ]);
  await expect
    .poll(async () => (await life.call("cron.list", {})).jobs)
    .toMatchObject([{ id: kept.id, enabled: false }]);
});

test.each(["asleep", "not running"])(
  "what was missed while %s runs once, and nothing drifts",
  async (how) => {
    const life = await Life.start();
    const job = await life.addJob(HOURLY);
    if (how === "not running") await life.stop("SIGKILL");
    life.advance(9 * HOUR + 20 * MINUTE);
    if (how === "not running") await life.restart();
    await life.jobRuns(job.id, 1);
    await life.passTo(life.now + MINUTE);
    expect(await statuses(life, job)).toEqual(["ok"]);
    expect((await current(life, job))?.state.nextRunAtMs).toBe(NOON + 10 * HOUR);
  },
);

test("skipMissedJobs skips a repeating job that is over five minutes late, but no single one", async () => {
  const life = await Life.start({ settings: { cron: { skipMissedJobs: true } } });
  const [job, single] = [
    await life.addJob(HOURLY),
    await life.addJob({ kind: "at", at: "2030-01-16T12:01Z" }),
  ];
  life.setClock(NOON + HOUR + 6 * MINUTE);
  expect([await statuses(life, job, 1), await statuses(life, single, 1)]).toEqual([["skipped"], ["ok"]]);
  life.setClock(NOON + 2 * HOUR + 4 * MINUTE);
  expect(await statuses(life, job, 2)).toEqual(["ok", "skipped"]);
});

test.each([
  ["forward", "03-10T05:45Z", "30 2 * * *", "03-10T07:00Z", "03-10T06:30Z 03-10T07:30Z"],
  ["back", "11-03T04:45Z", "30 1 * * *", "11-03T05:30Z", "11-03T05:30Z 11-03T06:30Z"],
])(
  "when the clocks go %s, a fixed time runs once and an hourly job every hour",
  async (_, start, expr, once, hourly) => {
    const life = await Life.start({ env: NEW_YORK, at: `2030-${start}` });
    const fixed = await life.addJob({ kind: "cron", expr });
    const repeating = await life.addJob({ kind: "cron", expr: "30 * * * *" });
    for (const minutes of [15, 30, 30, 30, 30]) {
      await life.passTo(life.now + minutes * MINUTE);
      await Promise.all([fixed, repeating].map(({ id }) => life.jobRuns(id)));
    }
    expect([await runTimes(life, fixed), await runTimes(life, repeating)]).toEqual([
      dated(once),
      dated(hourly),
    ]);
  },
);

test("a clock that is set back repeats nothing, unless it moved by over three hours", async () => {
  const life = await Life.start();
  const job = await life.addJob({ kind: "cron", expr: "0 13 * * *" });
  const passOne = async (from: number) => {
    life.setClock(from);
    await life.passTo(from + MINUTE);
    await life.passTo(NOON + HOUR);
    return runTimes(life, job);
  };
  expect(await passOne(NOON)).toHaveLength(1);
  expect(await passOne(NOON - HOUR)).toHaveLength(1);
  await life.restart("SIGKILL");
  expect(await passOne(NOON - HOUR)).toHaveLength(1);
  expect(await passOne(NOON - 4 * HOUR)).toHaveLength(2);
});

test("a job with no zone of its own follows the host's", async () => {
  const life = await Life.start();
  const floating = await life.addJob({ kind: "cron", expr: "0 15 * * *" });
  const fixed = await life.addJob({ kind: "cron", expr: "0 15 * * *", tz: "UTC" });
  Object.assign(life.env, NEW_YORK);
  await life.restart();
  await life.passTo(NOON + 3 * HOUR);
  expect([await statuses(life, floating), await statuses(life, fixed)]).toEqual([[], ["ok"]]);
  expect((await current(life, floating))?.state.nextRunAtMs).toBe(NOON + 8 * HOUR);
});

test("a run is skipped while the last is still going", async () => {
  const life = await Life.start();
  const job = await life.addJob({ kind: "every", everyMs: MINUTE });
  const gate = life.holdNextReply();
  life.advance(MINUTE);
  await life.request("Do the round.");
  life.advance(MINUTE);
  await expect.poll(async () => (await life.call("cron.runs", { id: job.id })).total).toBe(2);
  gate.open();
  expect(await statuses(life, job)).toEqual(["skipped", "ok"]);
  expect(life.provider.requests).toHaveLength(1);
});

test("a run that kill -9 cut off is lost, is not repeated, and leaves the history after a day", async () => {
  const life = await Life.start();
  const job = await life.addJob({ kind: "every", everyMs: 2 * DAY });
  life.holdNextReply();
  life.advance(2 * DAY);
  await life.request("Do the round.");
  await life.restart("SIGKILL");
  await life.passTo(life.now + MINUTE);
  expect(await statuses(life, job)).toEqual(["lost"]);
  life.advance(2 * DAY);
  await expect.poll(() => statuses(life, job)).toEqual(["ok"]);
});

test("the history keeps the newest 2,000 runs of a job", async () => {
  const life = await Life.start();
  const other = await life.addJob(NEW_YEAR);
  await life.runJob(other.id);
  const payload = { kind: "systemEvent", text: "Tick." } as const;
  const { id } = await life.addJob(NEW_YEAR, { payload, wakeMode: "next-heartbeat" });
  const runIds: unknown[] = [];
  for (let n = 1; n <= 2003; n++) {
    const finished = new Promise<void>((resolve) =>
      life.client.when("cron", ({ jobId, action }) => jobId === id && action === "finished", resolve),
    );
    runIds.push((await life.call("cron.run", { id })).runId);
    await finished;
  }
  const oldest = await life.call("cron.runs", { id, offset: 1999 });
  expect(oldest).toMatchObject({ total: 2000, hasMore: false, entries: [{ runId: runIds[3] }] });
  expect(await statuses(life, other)).toEqual(["ok"]);
});

test("a failure and a timeout are recorded, and the job goes on", async () => {
  const life = await Life.start();
  const job = await life.addJob(HOURLY, {
    payload: { kind: "agentTurn", message: "Go.", timeoutSeconds: 1 },
  });
  life.provider.will("turn", { status: 400, message: "Not today" });
  life.holdNextReply();
  expect(await life.runJob(job.id)).toMatchObject({
    status: "error",
    error: expect.stringContaining("Not today"),
  });
  expect(await life.runJob(job.id)).toMatchObject({ status: "error" });
  expect((await current(life, job))?.state.consecutiveErrors).toBe(2);
  await life.call("cron.update", { id: job.id, patch: { payload: { kind: "agentTurn", message: "Go." } } });
  life.advance(HOUR);
  expect((await statuses(life, job, 3))[0]).toBe("ok");
  expect((await current(life, job))?.state.consecutiveErrors).toBe(0);
});

test("a paused job makes up for nothing, and a removed one comes back with its history", async () => {
  const life = await Life.start();
  const job = await life.addJob(HOURLY);
  await life.call("cron.update", { id: job.id, patch: { enabled: false } });
  await life.passTo(NOON + 90 * MINUTE);
  await life.call("cron.update", { id: job.id, patch: { enabled: true } });
  await life.passTo(NOON + 100 * MINUTE);
  await life.passTo(NOON + 2 * HOUR);
  expect(await runTimes(life, job)).toEqual([NOON + 2 * HOUR]);

  const removed = await life.call("cron.remove", { id: job.id });
  await life.passTo(NOON + 210 * MINUTE);
  await life.call("cron.add", removed.job ?? {});
  await life.passTo(NOON + 4 * HOUR);
  expect(await runTimes(life, job)).toEqual([NOON + 2 * HOUR, NOON + 4 * HOUR]);
});

test("cron.enabled false pauses every job, but not the heartbeat", async () => {
  const defaults = { heartbeat: { every: "2h", prompt: "Beat." } };
  const life = await Life.start({ defaults, settings: { cron: { enabled: false } } });
  const job = await life.addJob(HOURLY);
  life.advance(2 * HOUR);
  await life.request("Beat.");
  expect(await statuses(life, job)).toEqual([]);
});

test("maxConcurrentRuns makes a job wait for its turn", async () => {
  const life = await Life.start({ settings: { cron: { maxConcurrentRuns: 1 } } });
  const jobs = [await life.addJob(HOURLY), await life.addJob(HOURLY)];
  const gate = life.holdNextReply();
  life.advance(HOUR);
  await life.request("Do the round.");
  await life.tell(MAIN, "Meanwhile.");
  expect(life.provider.requests).toHaveLength(2);
  gate.open();
  for (const job of jobs) expect(await statuses(life, job, 1)).toEqual(["ok"]);
});

test("a reply is announced on a channel or posted, and a failed delivery is the run's error", async () => {
  const [inbox, other] = [await Inbox.start(), await Inbox.start()];
  const life = await Life.start({ settings: inbox.settings });
  const announced = await life.addJob(NEW_YEAR, {
    delivery: { mode: "announce", channel: "telegram", to: "5" },
  });
  const posted = await life.addJob(NEW_YEAR, { delivery: { mode: "webhook", to: other.url } });
  life.provider.will("turn", { text: "NO_REPLY" });
  for (const job of [announced, announced, posted]) expect((await life.runJob(job.id)).status).toBe("ok");
  expect(inbox.posts).toMatchObject([
    { text: "Reply.", target: { to: "5" }, authorization: "Bearer bridge-token" },
  ]);
  expect(other.posts).toMatchObject([{ text: "Reply.", authorization: undefined }]);
  other.answers.push(...Array(3).fill({ status: 404 }));
  expect(await life.runJob(posted.id)).toMatchObject({ status: "error", delivered: false });
});

test("each run starts fresh, and the one before stays under the job's chat", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "The owner's words.");
  const job = await life.addJob(NEW_YEAR);
  for (let n = 0; n < 2; n++) await life.runJob(job.id);
  const [second, first] = await life.jobRuns(job.id);
  expect(life.provider.lastTurn.items).toHaveLength(1);
  expect(life.provider.lastTurn.tools).toContain("read");
  const key = keyOf(`cron:${job.id}`);
  expect(await life.sessionId(key)).toBe(second.sessionId);
  expect(await life.keys({ parentSessionKey: key })).toEqual([`${key}:run:${first.sessionId}`]);
  expect(await life.read(first.sessionKey ?? "", first.sessionId)).toEqual([
    expect.stringContaining("round"),
    "Reply.",
  ]);
});

test.each([
  ["user", true],
  ["auto", false],
])(
  "a fresh run keeps preferences and drops its route; a model and key chosen by %s stay: %s",
  async (by, stay) => {
    const second = await Provider.start();
    const auth = { profiles: { "second:spare": { provider: "second", apiKey: "spare-key" } } };
    const life = await Life.start({ others: { second }, settings: { auth } });
    const kept = {
      label: "Mine",
      pinnedAt: 5,
      thinkingLevel: "high",
      verboseLevel: "on",
      reasoningLevel: "on",
    };
    const chosen = {
      providerOverride: "second",
      modelOverride: second.id,
      authProfileOverride: "second:spare",
    };
    const dropped = {
      ...{ elevatedLevel: "full", sendPolicy: "deny", queueMode: "collect", queueCap: 3 },
      ...{ channel: "slack", lastChannel: "slack", lastTo: "5", deliveryContext: { to: "5" }, groupId: "g" },
      ...{ origin: { provider: "slack" }, acp: { backend: "x" } },
    };
    const sources = { modelOverrideSource: by, authProfileOverrideSource: by };
    const source = life.source();
    source.chat(keyOf("cron:round"), { ...kept, ...chosen, ...dropped, ...sources }).exchanges(1);
    await life.call("import.run", { from: source.dir });

    await life.runJob((await life.addJob(NEW_YEAR, { id: "round" })).id);
    const entry = await life.entry(keyOf("cron:round"));
    expect(entry).toMatchObject(kept);
    expect(Object.keys({ ...chosen, ...dropped }).filter((field) => field in entry)).toEqual(
      stay ? Object.keys(chosen) : [],
    );
    const key = stay ? "spare-key" : "key-of-first";
    expect((stay ? second : life.provider).requests).toMatchObject([
      { key, body: { reasoning_effort: "high" } },
    ]);
  },
);

test("a job that has run since a backup does not run again when that is restored", async () => {
  const life = await Life.start();
  const job = await life.addJob({ kind: "at", at: new Date(NOON + HOUR).toISOString() });
  const { path } = await life.call("backup.create", {});
  life.advance(2 * HOUR);
  await life.jobRuns(job.id, 1);
  await life.text("backup", "restore", path);
  await life.passTo(NOON + 3 * HOUR);
  expect(life.provider.of("turn").filter((request) => request.text.includes("Do the round."))).toHaveLength(
    1,
  );
});

test("the last route of an imported chat is not used, as it may be a stranger's", async () => {
  const inbox = await Inbox.start();
  const life = await Life.start({ settings: inbox.settings });
  const source = life.source();
  source.chat(MAIN, { deliveryContext: { channel: "telegram", to: "999" } }).exchanges(1);
  await life.call("import.run", { from: source.dir });
  const { id } = await life.addJob(NEW_YEAR, { delivery: { mode: "announce" } });
  expect((await life.runJob(id)).status).toBe("error");
  expect(inbox.posts).toEqual([]);
});

test("jobs and runs carry their times where OpenClaw's clients look for them", async () => {
  const life = await Life.start();
  const job = await life.addJob(HOURLY);
  expect([job.nextRunAtMs, (await current(life, job))?.nextRunAtMs]).toEqual([NOON + HOUR, NOON + HOUR]);
  expect(await life.runJob(job.id)).toMatchObject({ ts: NOON });
  expect(await life.call("cron.update", { id: job.id, patch: { enabled: false } })).not.toHaveProperty(
    "nextRunAtMs",
  );
});
