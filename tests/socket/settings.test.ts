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
  const key = "agents.defaults.compaction.keepRecentTokens";
  const { fields } = await client.call("settings.set", { key, value: 1234 });
  expect(fields.find((field) => field.key === key)?.value).toBe(1234);
  expect((await client.call("settings.update", { setupDone: true })).setupDone).toBe(true);
  expect(readFileSync(sandbox.settingsFile, "utf8")).toMatch(/keep this remark.*telegram.*1234/s);
});

test("a setting shows its effect for the model, and a bad value changes nothing", async () => {
  const { sandbox, client } = await startWithModel({ contextWindow: 128_000 });
  const key = "agents.defaults.compaction.reserveTokens";
  const effect = async () =>
    (await client.call("settings.fields", {})).fields.find((field) => field.key === key)?.effect;
  expect(await effect()).toBe("compacts at 108,000 of 128,000");
  await client.call("settings.set", { key, value: 30_000 });
  expect(await effect()).toBe("compacts at 98,000 of 128,000");

  const saved = readFileSync(sandbox.settingsFile, "utf8");
  for (const value of ["plenty", -1]) await client.refusal("settings.set", { key, value });
  await client.refusal("settings.set", { key: `${key}Misspelt`, value: 1 });
  expect(readFileSync(sandbox.settingsFile, "utf8")).toBe(saved);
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

test("a value is judged without being saved", async () => {
  const { sandbox, client } = await startWithModel({ contextWindow: 128_000 });
  const saved = readFileSync(sandbox.settingsFile, "utf8");
  const effect = async (key: string, value: string | number | string[]) =>
    (await client.call("settings.check", { key, value })).effect;
  expect(await effect("compaction.reserveTokens", 30_000)).toBe("compacts at 98,000 of 128,000");
  expect(await effect("model.fallbacks", ["nowhere/big"])).toBe("no model nowhere/big is connected");

  const mistakes = [
    ["compaction.reserveTokens", 0.5, "Expected a whole number."],
    ["contextPruning.softTrimRatio", 30, "Expected a share from 0 to 1"],
    ["gateway.bind", "everywhere", "Expected one of loopback, lan."],
    ["session.resetByType", "{group: {atHour: 25}}", "At group.atHour: Expected an hour from 0 to 23."],
    ["mcp.servers", '{a: {args: ["(hidden)"]}}', "To add to a list or take from it"],
    ["bindings", "{}", "Expected a list"],
    ["bindings", "[{", "not valid JSON"],
    ["channels", '{irc: {replyToken: "(hidden)"}}', "Nothing is saved at channels.irc.replyToken"],
  ] as const;
  for (const [key, value, message] of mistakes) {
    for (const method of ["settings.check", "settings.set"] as const) {
      expect.soft((await client.refusal(method, { key, value })).message).toContain(message);
    }
  }
  expect(readFileSync(sandbox.settingsFile, "utf8")).toBe(saved);
});

test("a map is edited with its keys unseen and its comments kept, and takes no key where there is no keychain", async () => {
  const sandbox = new Sandbox();
  sandbox.writeSettings(`{ models: { providers: { near: {
    baseUrl: "http://127.0.0.1:1/v1", // the small box
    apiKey: "written-by-hand",
    headers: { Authorization: "\${TEAM}" },
    models: [{ id: "m" }],
  } } } }`);
  const { client } = await startGateway(sandbox);
  const key = "models.providers";
  const { fields } = await client.call("settings.fields", {});
  const shown = JSON.stringify(fields.find((field) => field.key === key)?.value);
  expect(shown).toMatch(/"apiKey":"\(hidden\)".*\$\{TEAM\}/);

  await client.call("settings.set", { key, value: shown.replace('"m"', '"m", contextWindow: 4096') });
  const saved = readFileSync(sandbox.settingsFile, "utf8");
  expect(saved).toMatch(/the small box.*written-by-hand.*TEAM.*4096/s);

  const refusal = await client.refusal("settings.set", { key, value: shown.replace("(hidden)", "typed") });
  expect(refusal.message).toMatch(/no keychain.*environment variable/);
  expect(readFileSync(sandbox.settingsFile, "utf8")).toBe(saved);
});

test.each(["8192.0", "8.192e3", "8192."])("a whole number may be written as %s", async (written) => {
  const sandbox = new Sandbox();
  sandbox.useModel(await ModelServer.start(), { contextWindow: 12_345 });
  const text = readFileSync(sandbox.settingsFile, "utf8");
  writeFileSync(sandbox.settingsFile, `// zażółć 1.0\n${text.replace(/\b12345\b(?=\s*[,}])/, written)}`);
  const { client } = await startGateway(sandbox);
  await client.turn(MAIN, "Hello.");
  expect((await client.row(MAIN)).contextTokens).toBe(8192);
});
