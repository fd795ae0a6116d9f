import { expect, onTestFailed, test } from "vitest";
import { asked, DAY, HOUR, keyOf, Life, MINUTE } from "../support/life";
import { MAIN } from "../support/openclaw";
import { Random } from "../support/random";

const FIRST_SEED = Number(process.env.CREEL_TEST_SEED ?? 0);
const STEPS = 120;
const KEYS = [MAIN, ...["garden", "telegram:direct:1", "slack:group:g", "hook:mail", "hook:door"].map(keyOf)];

/** A key's current session, and the earlier ones. */
type Chat = { key: string; current: string; earlier: string[] };

/** What must be in the store after each step, kept without looking at how the store does it. */
class Expected {
  readonly chats = new Map<string, Chat>();
  readonly removed: Chat[] = [];
  /** The active branch of every session there has been. */
  readonly sessions = new Map<string, string[]>();
  readonly said: string[] = [];
  readonly log: string[] = [];

  constructor(
    readonly life: Life,
    readonly random: Random,
  ) {}

  textsOf(sessionId: string): string[] {
    return this.sessions.get(sessionId) ?? [];
  }

  anyChat(fits: (chat: Chat) => unknown = () => true): Chat | undefined {
    const chats = [...this.chats.values()].filter(fits);
    return chats.length ? this.random.pick(chats) : undefined;
  }

  makeCurrent(key: string, current: string): void {
    const chat = this.chats.get(key);
    const earlier = chat ? [...chat.earlier, chat.current].filter((id) => id !== current) : [];
    this.chats.set(key, { key, current, earlier });
  }

  remove(chat: Chat): void {
    this.chats.delete(chat.key);
    this.removed.push(chat);
  }

  async restore(chat: Chat): Promise<void> {
    const { key, current } = chat;
    const inUse = this.chats.get(key);
    const restored = await this.life.call("sessions.restore", { key, sessionId: current });
    // It may take the place of a session in which nothing is shown.
    if (!inUse || this.textsOf(inUse.current).length) expect(restored.asEarlierSession).toBe(Boolean(inUse));
    this.removed.splice(this.removed.indexOf(chat), 1);
    if (!restored.asEarlierSession) this.makeCurrent(key, current);
    this.chats.get(key)?.earlier.push(...chat.earlier, ...(restored.asEarlierSession ? [current] : []));
  }

  /** Lets maintenance finish, and takes note of what it removed: only ever a webhook's chat. */
  async tidy(): Promise<void> {
    await this.life.call("sessions.cleanup", { enforce: true });
    const listed = await this.life.keys();
    for (const chat of [...this.chats.values()]) {
      if (chat.key.includes(":hook:") && !listed.includes(chat.key)) this.remove(chat);
    }
  }

  /** Picks a message, and gives what a rewind or fork there keeps. */
  async cut({ key, current }: Chat) {
    const texts = this.textsOf(current);
    const at = this.random.between(0, texts.length - 1);
    const params = { sessionKey: key, entryId: await this.life.idOf(texts[at], key) };
    return { params, kept: texts.slice(0, at % 2 ? at + 1 : at) };
  }

  async check(): Promise<void> {
    const shown = [...this.chats.values()].map(({ key, current }) => [key, this.textsOf(current)]);
    expect(await this.life.chats()).toEqual(Object.fromEntries(shown));
  }

  async checkEverything(): Promise<void> {
    await this.check();
    for (const text of this.said) expect(await this.life.search(text), text).not.toEqual([]);
    for (const { key, earlier } of this.chats.values()) {
      const listed = (await this.life.earlier(key)).map((session) => session.sessionId);
      expect(listed).toEqual(expect.arrayContaining(earlier.filter((id) => this.textsOf(id).length)));
      expect(earlier).toEqual(expect.arrayContaining(listed));
    }
    for (const { key, current, earlier } of [...this.chats.values(), ...this.removed]) {
      for (const id of [current, ...earlier].filter((id) => this.textsOf(id).length)) {
        expect(await this.life.read(key, id), `${key} ${id}`).toEqual(this.textsOf(id));
      }
    }
  }
}

async function send(world: Expected): Promise<void> {
  const { life, random } = world;
  const key = random.pick([...KEYS, ...world.chats.keys()]);
  const onScreen = random.between(0, 1) ? world.chats.get(key)?.current : undefined;
  const text = `said${world.said.length}x`;
  const reply = await life.tell(key, text, onScreen);
  const sessionId = await life.sessionId(key);
  if (onScreen) expect(sessionId).toBe(onScreen);
  expect(life.provider.lastTurn.items.map((item) => item.text)).toEqual([...world.textsOf(sessionId), text]);
  world.makeCurrent(key, sessionId);
  world.sessions.set(sessionId, [...world.textsOf(sessionId), text, reply]);
  world.said.push(text, reply);
}

const STEP: Record<string, (world: Expected) => Promise<unknown>> = {
  async reset(world) {
    const key = world.anyChat()?.key;
    if (key) world.makeCurrent(key, (await world.life.call("sessions.reset", { key })).sessionId);
  },
  async resume(world) {
    const spoken = (chat: Chat) => chat.earlier.filter((id) => world.textsOf(id).length);
    const chat = world.anyChat((chat) => spoken(chat).length);
    if (!chat) return;
    const sessionId = world.random.pick(spoken(chat));
    await world.life.call("sessions.resume", { key: chat.key, sessionId });
    world.makeCurrent(chat.key, sessionId);
  },
  async rewind(world) {
    const chat = world.anyChat(({ current }) => world.textsOf(current).length);
    if (!chat) return;
    const { params, kept } = await world.cut(chat);
    const { previousLeafEntryId: leafEntryId } = await world.life.call("sessions.rewind", params);
    if (leafEntryId && world.random.between(0, 2) === 0) {
      await world.life.call("sessions.branches.switch", { sessionKey: chat.key, leafEntryId });
    } else {
      world.sessions.set(chat.current, kept);
    }
  },
  async fork(world) {
    const chat = world.anyChat(({ current }) => world.textsOf(current).length);
    if (!chat) return;
    const { params, kept } = await world.cut(chat);
    const { sessionKey } = await world.life.call("sessions.fork", params);
    const sessionId = await world.life.sessionId(sessionKey);
    world.makeCurrent(sessionKey, sessionId);
    world.sessions.set(sessionId, kept);
  },
  async delete(world) {
    const chat = world.anyChat(({ key }) => key !== MAIN);
    if (!chat) return;
    await world.life.call("sessions.delete", { key: chat.key });
    world.remove(chat);
  },
  async restore(world) {
    if (world.removed.length) await world.restore(world.random.pick(world.removed));
  },
  async wait(world) {
    world.life.advance(world.random.pick([MINUTE, 9 * HOUR, DAY, 31 * DAY, 400 * DAY, -2 * HOUR]));
    await world.tidy();
  },
  async upset({ life, random }) {
    const how = random.pick(["SIGTERM", "SIGKILL", "store.rebuild", "store.vacuum"] as const);
    await (how === "SIGTERM" || how === "SIGKILL" ? life.restart(how) : life.call(how, {}));
  },
};

test.each([0, 1, 2].map((n) => FIRST_SEED + n))(
  "with seed %i, all that was ever said is still found and restores whole",
  async (seed) => {
    const world = new Expected(await Life.start(), new Random(`life ${seed}`));
    world.life.provider.respond = (request) => ({ text: asked(request).replace("said", "answered") });
    onTestFailed(() => console.error(`Seed ${seed} took these steps: ${world.log.join(" ")}`));
    const steps = [...Object.entries(STEP), ...Array(5).fill(["send", send])];
    for (let n = 1; n <= STEPS; n++) {
      const [name, step] = world.random.pick(steps);
      world.log.push(name);
      await step(world);
      await (n % 40 ? world.check() : world.checkEverything());
    }
    for (const chat of world.removed.toReversed()) await world.restore(chat);
    await world.checkEverything();
    expect(await world.life.removedKeys()).toEqual([]);
    expect((await world.life.checkup()).ok).toBe(true);
  },
);
