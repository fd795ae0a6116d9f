import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { bulkyChats } from "../support/doctor";
import { bytesIn } from "../support/files";
import { keyOf, Life } from "../support/life";
import { filler, textsOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { Random } from "../support/random";

async function startBulky() {
  const life = await Life.start();
  const chats = bulkyChats(life.path("openclaw"), 9, 10, 30_000);
  await life.call("import.run", { from: life.path("openclaw") });
  await life.call("store.vacuum", {});
  return { life, chats, five: Object.keys(chats).slice(0, 5) };
}

test("deleting five chats of nine shrinks the database, and deleting them for good frees the rest", async () => {
  const { life, chats, five } = await startBulky();
  const [database, agent] = [
    () => bytesIn(dirname(life.storePath())),
    () => bytesIn(join(life.stateDir, "agents")),
  ];
  const [full, archives] = [database(), 5 * 10 * 30_000 * 0.75];
  for (const key of five) await life.call("sessions.delete", { key });
  expect(database()).toBeLessThan(full - 0.8 * archives);
  expect(agent()).toBeLessThan(full * 1.05);
  await life.call("sessions.destroy", { targets: five.map((key) => ({ key })) });
  expect(agent()).toBeLessThan(full * 0.55);
  expect(await life.chats()).toEqual(Object.fromEntries(Object.entries(chats).slice(5)));
});

test("disk use adds up to the files on disk, the write-ahead log included, and names the largest chats", async () => {
  const { life, five } = await startBulky();
  const { archived } = await life.call("sessions.delete", { key: five[0] });
  const { path } = await life.call("backup.create", {});
  await life.tell(keyOf("small"), "Hello.");
  const usage = await life.call("storage.usage", { limit: 8 });
  const [main] = usage.agents;
  const { chatBytes, indexBytes, slackBytes, archiveBytes, originalBytes, otherBytes } = main;
  expect(main.totalBytes).toBe(bytesIn(join(life.stateDir, "agents/main")));
  expect(chatBytes + indexBytes + slackBytes + archiveBytes + originalBytes + otherBytes).toBe(
    main.totalBytes,
  );
  expect(slackBytes).toBeGreaterThanOrEqual(statSync(`${life.storePath()}-wal`).size);
  expect(archiveBytes).toBe(statSync(archived[0]).size);
  expect(usage).toMatchObject({ backupBytes: bytesIn(path), totalBytes: main.totalBytes + bytesIn(path) });
  expect(main.largest.map(({ key }) => key).sort()).toEqual((await life.keys({ search: "bulk" })).sort());
});

test("the write-ahead log stays small through many writes and reads with no restart", async () => {
  const life = await Life.start();
  const source = life.source();
  source.chat(MAIN, { skillsSnapshot: new Random("log").noise(200_000) }).exchanges(1);
  await life.call("import.run", { from: source.dir });
  let largest = 0;
  for (let n = 0; n < 200; n++) {
    // Each of these rewrites the row, so that 30 MB pass through the log.
    await Promise.all([
      life.call("sessions.patch", { key: MAIN, label: "x".repeat(n % 50) }),
      life.search("question"),
    ]);
    largest = Math.max(largest, statSync(`${life.storePath()}-wal`).size);
  }
  expect(largest).toBeLessThan(12_000_000);
});

test("a chat with huge tool results is paged by bytes from its end, and can be sent to and stopped", async () => {
  const life = await Life.start({ window: 128_000 });
  const source = life.source();
  const chat = source.chat(MAIN).exchanges(20);
  for (let n = 1; n <= 3; n++)
    chat.toolExchange(`Read part ${n}.`, [filler(2_000_000)], `Part ${n} is long.`);
  await life.call("import.run", { from: source.dir });
  const page = await life.client.history(MAIN);
  expect(JSON.stringify(page).length).toBeLessThan(4.3 * 2 ** 20);
  expect([page.hasMore, textsOf(page).at(-1)]).toEqual([true, "Part 3 is long."]);

  const { runId } = await life.keepBusy(MAIN);
  await life.call("chat.abort", { sessionKey: MAIN });
  expect((await life.client.end(runId)).state).toBe("aborted");
});
