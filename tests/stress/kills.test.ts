import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { type Chats, issuesOf, Patient, restored } from "../support/doctor";
import { type Gateway, startGateway } from "../support/gateway";
import { DAY, keyOf } from "../support/life";
import { textOf, textsOf } from "../support/messages";
import { ModelServer } from "../support/model";
import { type Chat, OpenClawState } from "../support/openclaw";
import type { Random } from "../support/random";
import { writer } from "./corpus";
import { expectHealthy, figure, millisOf, said, seeded, sized, times } from "./harness";

/** One state directory, which lives through all the kills of its test. */
class Victim extends Patient {
  gateway!: Gateway;
  model!: ModelServer;
  prose!: (characters: number) => string;

  static async start(random: Random): Promise<Victim> {
    const victim = new Victim();
    [victim.model, victim.prose] = [await ModelServer.start(), writer(random)];
    victim.useModel(victim.model);
    await victim.call("settings.set", { key: "session.maintenance.mode", value: "warn" });
    victim.gateway = await startGateway(victim);
    return victim;
  }

  get client() {
    return this.gateway.client;
  }

  /** Adds to each chat, and to `chats` what it must then show. */
  grow(sources: Chat[], chats: Chats = {}, exchanges = sized(4, 15)): Chats {
    for (const source of sources) {
      const pairs = times(exchanges, (n) => [`Part ${n}?`, `It is ${this.prose(3000)}.`]);
      for (const [question, answer] of pairs) source.exchange(question, answer);
      chats[source.key] = [...(chats[source.key] ?? []), ...pairs.flat()];
    }
    return chats;
  }

  source(name: string, ago = 0) {
    const state = new OpenClawState(this.path(name), Date.now() - ago - DAY);
    const chats = this.grow(times(sized(3, 8), (n) => state.chat(keyOf(`${name}-${n}`))));
    return { from: state.dir, chats, keys: Object.keys(chats) };
  }

  async bring(name: string, ago = 0) {
    const source = this.source(name, ago);
    await this.client.call("import.run", { from: source.from });
    return source;
  }

  async expectChats(chats: Chats): Promise<void> {
    for (const [key, texts] of Object.entries(chats))
      expect(await said(this.client, key), key).toEqual(texts);
  }

  async listed(keys: string[]): Promise<string[]> {
    const { sessions } = await this.client.call("sessions.list", { archived: "all", limit: 1000 });
    return sessions.map(({ key }) => key).filter((key) => keys.includes(key));
  }

  /** Each chat is either listed or removed, never both. Returns those that are removed. */
  async removedOf(keys: string[]): Promise<string[]> {
    const all = (await this.client.call("sessions.removed", { limit: 1000 })).removed;
    const removed = all.map(({ key }) => key).filter((key) => keys.includes(key));
    expect([...removed, ...(await this.listed(keys))].sort()).toEqual(keys);
    return removed.sort();
  }
}

/** `work` is what the kill interrupts. `check` is told whether all of it had been acknowledged. */
type Round = { work: () => Promise<unknown>; check: (wasDone: boolean) => Promise<void> };
type Job = (victim: Victim) => (round: number) => Promise<Round>;

const importByCopy: Job = (victim) => async (round) => {
  const { from, chats, keys } = victim.source(`copy-${round}`);
  const work = () => victim.client.call("import.run", { from });
  const check = async (wasDone: boolean) => {
    const listed = wasDone ? keys : await victim.listed(keys);
    await victim.expectChats(Object.fromEntries(listed.map((key) => [key, chats[key]])));
    expect(issuesOf(await work())).toEqual([]);
    await victim.expectChats(chats);
  };
  return { work, check };
};

/** The files go into the store and back, and grow between rounds. */
function migration(killed: "import" | "restore"): Job {
  return (victim) => {
    const state = new OpenClawState(victim.stateDir);
    const [sources, chats] = [times(sized(3, 8), (n) => state.chat(keyOf(`old-${n}`))), {}];
    const bringIn = async () =>
      expect(issuesOf(await victim.client.call("import.inPlace", { allAgents: true }))).toEqual([]);
    const putBack = async () =>
      expect(restored(await victim.client.call("migration.restore", { allAgents: true })).conflicts).toEqual(
        [],
      );
    return async () => {
      victim.grow(sources, chats, 3);
      const originals = victim.legacyFiles();
      if (killed === "restore") await bringIn();
      const check = async (wasDone: boolean) => {
        if (killed === "import" && !wasDone) await bringIn();
        await victim.expectChats(chats);
        if (killed === "import" || !wasDone) await putBack();
        expect(victim.legacyFiles()).toEqual(originals);
      };
      return { work: killed === "import" ? bringIn : putBack, check };
    };
  };
}

const chat: Job = (victim) => {
  const chats = times(4, (n) => ({ key: keyOf(`talk-${n}`), sent: [] as string[], acknowledged: 0 }));
  const send = (sessionKey: string, message: string) =>
    victim.client.call("chat.send", { sessionKey, message, idempotencyKey: message });
  return async (round) => {
    const { client } = victim;
    const talk = async (chat: (typeof chats)[number]) => {
      for (let n = 0; n < 6; n++) {
        const text = `Message ${round}.${n} to ${chat.key}`;
        chat.sent.push(text);
        await send(chat.key, text);
        chat.acknowledged++;
        // The others wait in line behind a reply.
        if (n % 3 === 2) await client.end(text);
      }
    };
    const check = async () => {
      const replies = client.events("chat").filter(({ state }) => state === "final");
      for (const chat of chats) {
        const kept = await said(victim.client, chat.key, ["user"]);
        expect(kept).toEqual(chat.sent.slice(0, Math.max(kept.length, chat.acknowledged)));
        const all = await said(victim.client, chat.key);
        for (const { runId, message } of replies.filter(({ sessionKey }) => sessionKey === chat.key)) {
          expect(all[all.indexOf(runId) + 1], `the reply to ${runId}`).toBe(textOf(message));
        }
        // A client that had no answer sends again.
        for (const text of chat.sent.slice(chat.acknowledged)) await send(chat.key, text);
        chat.acknowledged = chat.sent.length;
        if (chat.sent.length > 0) await victim.client.idle(chat.key);
        expect(await said(victim.client, chat.key, ["user"])).toEqual(chat.sent);
      }
    };
    return { work: () => Promise.all(chats.map(talk)), check };
  };
};

const compaction: Job = (victim) => async (round) => {
  const { chats, keys } = await victim.bring(`long-${round}`);
  const acknowledged = new Set<string>();
  const compact = async (key: string) => {
    expect((await victim.client.call("sessions.compact", { key })).compacted).toBe(true);
    acknowledged.add(key);
  };
  const check = async () => {
    await victim.expectChats(chats);
    for (const key of keys) {
      const marks = (await said(victim.client, key, ["system"])).length;
      expect(acknowledged.has(key) ? [1] : [0, 1], key).toContain(marks);
      await victim.client.turn(key, "Where were we?");
      expect(textsOf(victim.model.lastTurn).join()).toContain(marks ? "of what came before" : chats[key][1]);
    }
  };
  return { work: () => Promise.all(keys.map(compact)), check };
};

const cleanup: Job = (victim) => async (round) => {
  const { chats, keys } = await victim.bring(`hook:stale-${round}`, 60 * DAY);
  const work = () => victim.client.call("sessions.cleanup", { enforce: true });
  const check = async (wasDone: boolean) => {
    await victim.removedOf(keys);
    if (!wasDone) await work();
    expect(await victim.removedOf(keys)).toEqual(keys);
    for (const key of keys) await victim.client.call("sessions.restore", { key });
    await victim.expectChats(chats);
    // Out of the way of the next round.
    for (const key of keys) await victim.client.call("sessions.patch", { key, pinned: true });
  };
  return { work, check };
};

const restoreOfChats: Job = (victim) => async (round) => {
  const { chats, keys } = await victim.bring(`gone-${round}`);
  for (const key of keys) await victim.client.call("sessions.delete", { key });
  const acknowledged: string[] = [];
  const restore = async (key: string) => {
    await victim.client.call("sessions.restore", { key });
    acknowledged.push(key);
  };
  const check = async () => {
    const removed = await victim.removedOf(keys);
    expect(removed.filter((key) => acknowledged.includes(key))).toEqual([]);
    await Promise.all(removed.map(restore));
    await victim.expectChats(chats);
  };
  return { work: () => Promise.all(keys.map(restore)), check };
};

const restoreOfBackup: Job = (victim) => async (round) => {
  const saved = await victim.bring(`saved-${round}`);
  await victim.client.call("sessions.delete", { key: saved.keys[0] });
  const { path } = await victim.client.call("backup.create", {});
  const later = await victim.bring(`later-${round}`);
  const work = () => victim.client.call("backup.restore", { from: path });
  const check = async (wasDone: boolean) => {
    if (!wasDone && (await victim.listed(later.keys)).length > 0) {
      await victim.expectChats(later.chats);
      await work();
    }
    expect(await victim.listed(later.keys)).toEqual([]);
    await victim.client.call("sessions.restore", { key: saved.keys[0] });
    await victim.expectChats(saved.chats);
  };
  return { work, check };
};

test.each<[string, number, Job]>([
  ["an import by copy", 20, importByCopy],
  ["an import in place", 20, migration("import")],
  ["chats", 40, chat],
  ["compactions", 40, compaction],
  ["a cleanup", 40, cleanup],
  ["the restore of deleted chats", 14, restoreOfChats],
  ["the restore of OpenClaw's files", 13, migration("restore")],
  ["the restore of a backup", 13, restoreOfBackup],
])("kill -9 at random moments of %s loses and doubles nothing", async (name, kills, job) => {
  const random = seeded(name);
  const victim = await Victim.start(random);
  await victim.client.call("doctor.check", {});
  const prepare = job(victim);
  // The first round is left to finish, and shows how long the work takes.
  const first = await prepare(0);
  let span = await millisOf(first.work);
  await first.check(true);

  const waits: number[] = [];
  for (let round = 1; waits.length < sized(2, kills); round++) {
    const { work, check } = await prepare(round);
    const working = work().then(
      () => true,
      (error) => (/The socket closed/.test(error.message) ? false : error),
    );
    await sleep((span * random.between(0, 1000)) / 1000);
    await victim.gateway.child.stop("SIGKILL");
    const wasDone = await working;
    expect(wasDone).toBeTypeOf("boolean");
    victim.gateway = await startGateway(victim);
    const wait = await millisOf(() => victim.client.turn(keyOf("next"), "Still there?"));
    await check(wasDone);
    // Only a kill that came in time is counted.
    if (!wasDone) waits.push(wait);
    span *= wasDone ? 0.8 : 1.03;
  }
  await expectHealthy(victim.client);
  figure(`${waits.length} kills in ${name}, slowest next turn`, [Math.max(...waits), "ms", 500]);
});
