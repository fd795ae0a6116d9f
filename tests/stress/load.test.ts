import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { openBareSocket } from "../support/bare-socket";
import { issuesOf, Patient } from "../support/doctor";
import { type Gateway, signIn, startGateway } from "../support/gateway";
import { keyOf } from "../support/life";
import { filler } from "../support/messages";
import { ModelServer } from "../support/model";
import { conversation, writer, writeState } from "./corpus";
import {
  expectHealthy,
  figure,
  footprint,
  MB,
  millisOf,
  percentile,
  said,
  seeded,
  sized,
  times,
} from "./harness";

/** A client that keeps nothing, since each one hears the turns of all the others. */
async function openTalker(gateway: Gateway, key: string) {
  const { socket, ask } = await openBareSocket(gateway);
  await ask("quiet", "sessions.unsubscribe", {});
  let turn = { id: "none", resolve: () => {}, reject: (_: Error) => {} };
  socket.removeAllListeners("message");
  socket.on("close", (code, reason) => turn.reject(new Error(`${key} was closed: ${code} ${reason}`)));
  socket.on("message", (data: Buffer) => {
    if (!data.includes(turn.id)) return;
    const { error, event, payload } = JSON.parse(data.toString());
    const state = event === "chat" && payload.state;
    if (error || state === "error" || state === "aborted") turn.reject(new Error(data.toString()));
    if (state === "final") turn.resolve();
  });
  return (id: string, message: string) =>
    new Promise<void>((resolve, reject) => {
      turn = { id, resolve, reject };
      const params = { sessionKey: key, message, idempotencyKey: id };
      socket.send(JSON.stringify({ type: "req", id, method: "chat.send", params }));
    });
}

test("64 clients talk at once with no error, while memory, open files and the log stay flat", async () => {
  const [creel, model] = [new Patient(), await ModelServer.start(8000)];
  creel.useModel(model, { contextWindow: 8000 });
  const gateway = await startGateway(creel);
  // This one would keep every event.
  gateway.client.close();
  const [keys, turns] = [times(64, (n) => keyOf(`client-${n}`)), sized(3, 313)];
  const talkers = await Promise.all(keys.map((key) => openTalker(gateway, key)));
  const texts = times(turns, (n) => `Message ${n}. ${filler(300)}`);

  const samples: { memory: number; files: number; log: number }[] = [];
  let compactions = 0;
  const sample = () => {
    samples.push({ ...footprint(gateway), log: statSync(`${creel.storePath()}-wal`).size / MB });
    compactions += model.summaries.length;
    model.requests.length = 0;
  };
  const talk = async (say: (typeof talkers)[number], client: number) => {
    for (const [n, text] of texts.entries()) {
      await say(`<${client}.${n}>`, text);
      if (client === 0) sample();
    }
  };
  const ms = await millisOf(() => Promise.all(talkers.map(talk)));
  figure(`${keys.length * turns} turns with ${compactions} summaries`, [
    (keys.length * turns * 1000) / ms,
    "turns/s",
  ]);
  const quarter = (n: number) => samples.slice((samples.length * (n - 1)) / 4, (samples.length * n) / 4);
  const most = (of: typeof samples, field: "memory" | "files" | "log") =>
    Math.max(...of.map((at) => at[field]));
  figure("Under load, memory", [most(samples, "memory"), "MB", 120]);
  for (const [field, name] of [
    ["memory", "memory"],
    ["files", "open files"],
  ] as const) {
    const growth = most(quarter(4), field) / most(quarter(2), field) - 1;
    figure(`Under load, growth of ${name} from the second quarter to the last`, [100 * growth, "%", 10]);
  }
  figure("Under load, open files", [most(samples, "files"), "files", 256]);
  figure("Under load, write-ahead log", [most(samples, "log"), "MB", 16]);

  const client = await signIn(gateway);
  for (const key of keys) {
    await client.idle(key);
    expect(await said(client, key, ["user"])).toEqual(texts);
    expect(await said(client, key, ["assistant"])).toHaveLength(turns);
  }
  await expectHealthy(client);
});

test("lists and turns are answered while an import runs", async () => {
  const [creel, prose] = [new Patient(), writer(seeded("import"))];
  await creel.withModel();
  const { client } = await startGateway(creel);
  const state = (name: string, chats: number, messages: number) =>
    writeState(
      creel.path(name),
      times(chats, (n) => keyOf(`${name}-${n}`)),
      () => conversation(messages, () => prose(2000)),
    );
  await client.call("import.run", { from: state("before", 100, 2) });
  const chats = sized(20, 1000);
  const from = state("during", chats, 100);

  let isImporting = true;
  const repeat = async (act: () => Promise<unknown>, pause: number) => {
    const waits: number[] = [];
    for (; isImporting; await sleep(pause)) waits.push(await millisOf(act));
    return waits;
  };
  const [report, lists, turns] = await Promise.all([
    client.call("import.run", { from }).finally(() => {
      isImporting = false;
    }),
    repeat(async () => expect((await client.call("sessions.list", { limit: 100 })).count).toBe(100), 3),
    repeat(async () => client.end(await client.send("main", "Hello.")), 100),
  ]);
  expect([report.totals.importedEntries, issuesOf(report)]).toEqual([chats, []]);
  expect(await said(client, "main")).toHaveLength(2 * turns.length);
  figure(`${lists.length} lists during an import, 99th percentile`, [percentile(lists, 0.99), "ms", 20]);
  figure(`${turns.length} turns during an import, slowest`, [Math.max(...turns), "ms", 2000]);
});
