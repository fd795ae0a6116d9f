import { expect, test } from "vitest";
import { Database } from "../support/database";
import { HOUR, keyOf, Life, type LifeSetup } from "../support/life";
import { MAIN } from "../support/openclaw";

/** The three ways to set one limit. The environment must beat a setting that would hang the test. */
function ways(setting: string, variable: string, ms: number): [string, LifeSetup][] {
  const settings = (value: number) => ({ session: { writeLock: { [setting]: value } } });
  const names = ["CREEL", "OPENCLAW"].map((prefix) => `${prefix}_SESSION_WRITE_LOCK_${variable}`);
  return [
    [setting, { settings: settings(ms) }],
    ...names.map((name): [string, LifeSetup] => [
      name,
      { settings: settings(9 * HOUR), env: { [name]: `${ms}` } },
    ]),
  ];
}

test.each(ways("acquireTimeoutMs", "ACQUIRE_TIMEOUT_MS", 300))(
  "%s: a rewind gives up on a running chat, and changes nothing",
  async (_, setup) => {
    const life = await Life.start(setup);
    await life.tell(MAIN, "First.");
    const { finish } = await life.keepBusy(MAIN);
    const rewind = { sessionKey: MAIN, entryId: await life.idOf("First.") };
    expect(await life.refusal("sessions.rewind", rewind)).toMatch(/session busy/i);
    await finish();
    expect(await life.texts()).toEqual(["First.", "Reply.", "Take your time.", "Working done."]);
  },
);

test("a store that another program holds is called busy, not a failure of the model, and stops no other agent", async () => {
  const life = await Life.start({ settings: { session: { writeLock: { acquireTimeoutMs: 1000 } } } });
  await life.tell(MAIN, "First.");
  const other = new Database(life.storePath());
  await other.run("BEGIN IMMEDIATE");
  const refused = life.client.refusal("chat.send", { sessionKey: MAIN, message: "Locked out." });
  await life.tell("agent:work:main", "Elsewhere.");
  expect(await refused).toMatchObject({
    code: "UNAVAILABLE",
    message: expect.stringMatching(/session busy/i),
  });
  await other.close();
  await life.tell(MAIN, "Second.");
  expect(await life.texts()).toEqual(["First.", "Reply.", "Second.", "Reply."]);
});

test.each(ways("staleMs", "STALE_MS", 300))(
  "%s: a silent run is stopped for one that waits",
  async (_, setup) => {
    const life = await Life.start(setup);
    const { runId } = await life.keepBusy(MAIN);
    life.advance(1000);
    expect(await life.tell(MAIN, "My turn.")).toBe("Reply.");
    expect((await life.client.end(runId)).state).not.toBe("final");
  },
);

test.each(ways("maxHoldMs", "MAX_HOLD_MS", 1))(
  "%s: a long write is rolled back, but no import",
  async (_, setup) => {
    const life = await Life.start();
    const importLong = (key: string) => {
      const source = life.source();
      source.chat(key).exchanges(300, 20_000);
      return life.call("import.run", { from: source.dir });
    };
    const key = keyOf("long");
    await importLong(key);
    await life.call("sessions.delete", { key });
    Object.assign(life.env, setup.env);
    await life.configure(setup);

    expect(await life.refusal("sessions.restore", { key })).toContain("maxHoldMs");
    await importLong(MAIN);
    expect([await life.keys(), await life.removedKeys()]).toEqual([[MAIN], [key]]);
    for (const name of Object.keys(setup.env ?? {})) delete life.env[name];
    await life.configure({});
    await life.call("sessions.restore", { key });
    expect((await life.client.row(key)).messageCount).toBe(600);
  },
);

test("changes that are sent all at once are all kept", async () => {
  const life = await Life.start();
  const keys = ["a", "b", "c", "d"].map(keyOf);
  await life.bring(HOUR, keys);
  const changes = (key: string) => [
    { label: key },
    { pinned: true },
    { thinkingLevel: "high" },
    { unread: true },
  ];
  await Promise.all(
    keys.flatMap((key) => [
      life.tell(key, "Hello."),
      ...changes(key).map((change) => life.call("sessions.patch", { key, ...change })),
    ]),
  );
  for (const key of keys) {
    expect(await life.client.row(key)).toMatchObject({
      ...Object.assign({}, ...changes(key)),
      messageCount: 4,
    });
  }
});

test("a gateway that was killed in the middle of writing leaves no lock to wait for", async () => {
  const life = await Life.start({ settings: { session: { writeLock: { acquireTimeoutMs: 9 * HOUR } } } });
  await life.keepBusy(MAIN);
  const writes = Array.from({ length: 50 }, (_, n) =>
    life.call("sessions.patch", { key: MAIN, label: `${n}` }),
  );
  const settled = Promise.allSettled(writes);
  await Promise.race(writes);
  await life.restart("SIGKILL");
  await settled;
  expect(await life.tell(MAIN, "Still there?")).toBe("Reply.");
});
