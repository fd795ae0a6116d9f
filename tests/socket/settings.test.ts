import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startGateway, startWithModel } from "../support/gateway";
import { ModelServer } from "../support/model";
import { MAIN } from "../support/openclaw";
import { Sandbox } from "../support/sandbox";
import { until } from "../support/wait";

test("an edit to the file applies without a restart", async () => {
  const { sandbox, client, model } = await startWithModel();
  await client.turn(MAIN, "First.");
  const other = await ModelServer.start();
  sandbox.useModel(other, { contextWindow: 12_000 });
  await client.event("settings.changed");
  await expect.poll(async () => (await client.row(MAIN)).contextTokens).toBe(12_000);
  await client.turn(MAIN, "Second.");
  expect([model.turns.length, other.turns.length]).toEqual([1, 1]);
});

test("a broken edit names its line and keeps the last good settings until it is mended", async () => {
  const { sandbox, client, model } = await startWithModel();
  const good = readFileSync(sandbox.settingsFile, "utf8");
  const problem = async () => (await client.call("settings.get", {})).problem;
  // Editors save by renaming a new file over the old one.
  const save = (text: string) => {
    writeFileSync(`${sandbox.settingsFile}.new`, text);
    renameSync(`${sandbox.settingsFile}.new`, sandbox.settingsFile);
  };

  save("{\n  // a comment\n  agents: { defaults: ] },\n}\n");
  expect(await until("the problem", problem)).toMatch(/line 3\b/);
  expect((await client.call("status", {})).problems.join()).toMatch(/line 3\b/);
  await client.turn(MAIN, "Still working?");
  expect(model.turns).toHaveLength(1);

  save(good);
  await expect.poll(problem).toBeNull();
});

test("a change made by the app keeps comments and keys that it does not know", async () => {
  const sandbox = new Sandbox();
  sandbox.writeSettings("{\n  // keep this remark\n  channels: { telegram: { enabled: true } },\n}\n");
  const { client } = await startGateway(sandbox);
  const view = await client.call("settings.update", { compaction: { keepRecentTokens: 1234 } });
  expect(view.compaction.keepRecentTokens).toBe(1234);
  expect(readFileSync(sandbox.settingsFile, "utf8")).toMatch(/keep this remark.*telegram.*1234/s);
});

test("connecting takes the window from the server unless one is given", async () => {
  const { client } = await startGateway(new Sandbox());
  const model = await ModelServer.start(4096);
  const server = { baseUrl: model.url };
  expect((await client.call("models.probe", server)).models).toEqual([{ id: model.id, contextWindow: 4096 }]);
  expect((await client.refusal("models.connect", { ...server, model: "misspelt" })).message).toContain(
    "misspelt",
  );

  const served = await client.call("models.connect", { ...server, model: model.id });
  expect(served.model).toMatchObject({ contextWindow: 4096, contextWindowKnown: true });
  const chosen = await client.call("models.connect", { ...server, model: model.id, contextWindow: 3000 });
  expect(chosen.model?.contextWindow).toBe(3000);
});
