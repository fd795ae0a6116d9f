import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Child } from "../support/child";
import { bulkyChats, Patient } from "../support/doctor";
import { startGateway } from "../support/gateway";
import { DAY, HOUR, keyOf, Life, MINUTE, NOON } from "../support/life";
import { textOf, textsOf } from "../support/messages";
import { runWithReadOnly, withOwnMounts } from "../support/mishaps";
import { MAIN } from "../support/openclaw";
import { freePort } from "../support/ports";
import { until } from "../support/wait";
import { expectHealthy, MB, said, seeded, sized, times } from "./harness";

/** Its gateway keeps the agents' folder on a small disk of its own. */
class Cramped extends Patient {
  readonly disk = join(this.stateDir, "agents");

  override start(...args: string[]): Child {
    mkdirSync(this.disk, { recursive: true });
    const script = 'mount -t tmpfs -o size=40m small "$DIR"; exec "$@"';
    return withOwnMounts(this, script, args, { DIR: this.disk });
  }
}

test("a disk that fills under a running gateway loses nothing acknowledged, and needs no restart", async () => {
  const [creel, random] = [new Cramped(), seeded("disk")];
  await creel.withModel();
  const { child, client } = await startGateway(creel);
  const [ballast, spare] = ["ballast", "spare"].map((name) => `/proc/${child.pid}/root${creel.disk}/${name}`);
  const bulk = bulkyChats(creel.path("openclaw"), 3, 5, 5000);
  await client.call("import.run", { from: creel.path("openclaw") });
  const chats = times(3, (n) => ({ key: keyOf(`talk-${n}`), acknowledged: [] as string[] }));

  for (let round = 0; round < sized(6, 15); round++) {
    // With the log emptied, every write needs new room.
    await client.call("store.vacuum", {});
    appendFileSync(spare, Buffer.alloc(random.between(0, 1.5 * MB)));
    expect(() => appendFileSync(ballast, Buffer.alloc(50 * MB))).toThrow(/ENOSPC/);
    rmSync(spare);
    const talk = async ({ key, acknowledged }: (typeof chats)[number]) => {
      for (let n = 0; ; n++) {
        const message = `Message ${round}.${n}. ${random.noise(200)}`;
        const { error } = await client.request("chat.send", { sessionKey: key, message });
        if (error) return expect(error.message).toMatch(/disk is full/);
        acknowledged.push(message);
      }
    };
    const removal = client.request("sessions.delete", { key: random.pick(Object.keys(bulk)) });
    await Promise.all(chats.map(talk));
    expect((await removal).error?.message ?? "disk is full").toMatch(/disk is full/);
    expect((await client.call("sessions.list", {})).count).toBeGreaterThan(0);

    rmSync(ballast);
    for (const { key, acknowledged } of chats) {
      acknowledged.push(`There is room again, ${round}.`);
      await client.turn(key, acknowledged[acknowledged.length - 1]);
      expect(await said(client, key, ["user"])).toEqual(acknowledged);
      expect((await client.history(key)).queued).toEqual([]);
    }
    for (const { key } of (await client.call("sessions.removed", {})).removed) {
      await client.call("sessions.restore", { key });
    }
    for (const [key, texts] of Object.entries(bulk)) expect(await said(client, key)).toEqual(texts);
  }
  await expectHealthy(client);
});

test.each(["SIGTERM", "SIGKILL"] as const)(
  "a read-only state directory left by %s can be read and exported, and names itself to a writer",
  async (signal) => {
    const creel = new Patient();
    await creel.withModel();
    const { child, client } = await startGateway(creel);
    await client.turn(MAIN, "Remember the marmalade.");
    await child.stop(signal);
    const run = (...args: string[]) => runWithReadOnly(creel, creel.stateDir, ...args);

    for (const command of [`sessions history ${MAIN}`, "sessions search marmalade"]) {
      const { stdout, stderr } = await run(...command.split(" "));
      expect(stdout, stderr).toContain("marmalade");
    }
    for (const command of ["export", "backup create"]) {
      expect(await run(...command.split(" "), "--to", creel.path(command))).toMatchObject({ status: 0 });
    }
    for (const command of [`gateway run --port ${await freePort()}`, `sessions send ${MAIN} Hello.`]) {
      const { status, stderr } = await run(...command.split(" "));
      expect([status, stderr]).toEqual([1, expect.stringContaining(creel.stateDir)]);
    }
    await creel.say(MAIN, "Again.");
    expect(await creel.texts()).toEqual(["Remember the marmalade.", "Reply 1.", "Again.", "Reply 2."]);
  },
);

test("of the processes that race for a state directory one owns it, and each send is kept once or refused", async () => {
  const [creel, random] = [new Patient(), seeded("race")];
  await creel.withModel();
  const accepted: string[] = [];
  for (let round = 0; round < sized(2, 12); round++) {
    const ports = await Promise.all(times(round % 2 ? 3 : 0, freePort));
    const texts = times(sized(4, 8), (n) => `Message ${round}.${n}.`);
    const send = (text: string) => creel.start("sessions", "send", MAIN, text);
    const early = texts.slice(0, random.between(0, texts.length)).map(send);
    const gateways = ports.map((port) => creel.start("gateway", "run", "--port", String(port)));
    const senders = [...early, ...texts.slice(early.length).map(send)];
    for (const [n, sender] of senders.entries()) {
      expect((await sender.finished()).status, sender.stderr).toBe(0);
      accepted.push(texts[n]);
    }
    const running = () => gateways.filter(({ status }) => status === undefined);
    await until("the other gateways to give up", () => running().length <= 1);
    expect(running()).toHaveLength(Math.min(gateways.length, 1));
    for (const { status, stderr } of gateways.filter(({ status }) => status !== undefined)) {
      expect([status, stderr]).toEqual([1, expect.stringMatching(/already|in use|another/i)]);
    }
    await running()[0]?.stop(random.pick(["SIGTERM", "SIGKILL"] as const));
  }
  const { client } = await startGateway(creel);
  expect((await said(client, MAIN, ["user"])).sort()).toEqual(accepted.sort());
  expect(await said(client, MAIN, ["assistant"])).toEqual(accepted.map((_, n) => `Reply ${n + 1}.`));
  await expectHealthy(client);
});

const YEAR = 365 * DAY;

test("a clock that jumps both ways, even within a reply, loses and reorders nothing", async () => {
  const [life, random] = [await Life.start(), seeded("clock")];
  const jump = () =>
    life.setClock(random.pick([0, NOON + random.between(-50, 50) * random.pick([MINUTE, HOUR, DAY, YEAR])]));
  const sessions = new Map<string, string[]>();
  for (let n = 0; n < sized(8, 100); n++) {
    jump();
    const { finish } = await life.keepBusy(MAIN, `Message ${n}.`);
    const id = await life.sessionId();
    if (random.between(0, 1)) jump();
    await finish();
    sessions.set(id, [...(sessions.get(id) ?? []), `Message ${n}.`, "Working done."]);
    if (random.between(0, 9) === 0) await life.restart();
  }
  for (const [id, texts] of sessions) expect(await life.read(MAIN, id)).toEqual(texts);
  await expectHealthy(life.client);
});

test("once a clock that was years ahead is put right, jobs, the daily reset and the list's order work again", async () => {
  const life = await Life.start();
  const job = await life.addJob({ kind: "every", everyMs: HOUR });
  await life.passTo(NOON + 10 * YEAR);
  expect(await life.jobRuns(job.id, 1)).toHaveLength(1);
  await life.tell(MAIN, "From the future.");

  life.setClock(NOON);
  await life.passTo(NOON + MINUTE);
  await life.passTo(NOON + 2 * HOUR);
  expect.soft(await life.jobRuns(job.id)).toHaveLength(2);
  await life.tell(MAIN, "Back again.");
  life.advance(MINUTE);
  await life.tell(keyOf("other"), "The newest.");
  expect.soft(await life.keys({ kind: "direct" })).toEqual([keyOf("other"), MAIN]);
  life.advance(DAY);
  const reply = await life.client.turn(MAIN, "A new day.");
  expect(textsOf(await life.client.history(MAIN))).toEqual(["A new day.", textOf(reply.message)]);
});
