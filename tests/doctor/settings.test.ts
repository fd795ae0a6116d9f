import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Patient, threeChats } from "../support/doctor";
import { fingerprint } from "../support/files";
import { startGateway } from "../support/gateway";
import { ModelServer } from "../support/model";
import { MAIN } from "../support/openclaw";
import { put } from "../support/records";

const KEY = "sk-test-0000aaaa1111";
const SAFE = ["providers", "agents", "session"] as const;

async function setUp(more: object = {}) {
  const [creel, model] = [new Patient(), await ModelServer.start()];
  model.apiKey = KEY;
  const from = threeChats(creel.path("openclaw")).state.dir;
  const local = { baseUrl: model.url, api: "openai-completions", apiKey: KEY, models: [{ id: model.id }] };
  const written = {
    models: { providers: { local } },
    agents: { defaults: { model: { primary: `local/${model.id}` } }, list: [{ id: "main" }, { id: "work" }] },
    session: {
      dmScope: "main",
      maintenance: { pruneAfter: "90d", maxDiskBytes: "1gb", rotateBytes: "10mb" },
    },
    channels: { telegram: { botToken: KEY } },
    ...more,
  };
  put(join(from, "openclaw.json"), `// JSON5\n${JSON.stringify(written)}`);
  return { creel, model, from, saved: () => readFileSync(creel.settingsFile, "utf8") };
}

test("a disk budget and shared direct messages each need a yes of their own", async () => {
  const { creel, from, saved } = await setUp();
  const { groups } = await creel.call("import.offerSettings", { from });
  expect(groups.filter((group) => !group.caution).map((group) => group.id)).toEqual(SAFE);
  expect(groups.filter((group) => group.caution).map((group) => group.id)).toEqual([
    "diskBudget",
    "sharedDirectMessages",
  ]);

  await creel.text("import", "--from", from, "--settings");
  expect(saved()).toContain("90d");
  expect(saved()).not.toMatch(/maxDiskBytes|dmScope|rotateBytes|telegram/);
  await creel.text("import", "--from", from, "--settings", "diskBudget");
  expect(saved()).toContain("maxDiskBytes");
  expect(saved()).not.toContain("dmScope");
  await creel.text("import", "--from", from, "--settings", "sharedDirectMessages");
  expect(saved()).toContain("dmScope");
  const { findings } = await creel.checkup();
  expect(findings.filter(({ id }) => id === "settings")).toMatchObject([{ level: "ok" }]);
});

test("MCP servers come only by name, and without their keys in the file", async () => {
  const tides = { command: "tides-mcp", env: { API_KEY: KEY, HARBOUR: "Oban" } };
  const { creel, from, saved } = await setUp({ mcp: { servers: { tides } } });
  await creel.text("import", "--from", from, "--settings");
  expect(saved()).not.toContain("tides");
  await creel.text("import", "--from", from, "--settings", "mcpServers");
  expect(await creel.call("mcp.list", {})).toMatchObject({
    servers: [{ name: "tides", state: "idle", env: ["API_KEY", "HARBOUR"] }],
  });
  expect(saved()).not.toContain(KEY);
});

test("the key reaches the model, and is in no file and no reply", async () => {
  const { creel, model, from } = await setUp();
  const { client, child } = await startGateway(creel);
  const { stdout, stderr } = await creel.run("import", "--from", from, "--settings", "--dry-run");
  const replies = [
    await client.call("import.offerSettings", { from }),
    await client.call("import.takeSettings", { from, groups: [...SAFE] }),
    await client.call("settings.get", {}),
    await client.call("doctor.check", {}),
    await client.call("status", {}),
  ];
  await client.turn(MAIN, "Hello.");
  expect(model.lastTurn.authorization).toBe(`Bearer ${KEY}`);
  expect(JSON.stringify([replies, stdout, stderr, child.stdout, child.stderr])).not.toContain(KEY);
  const paths = Object.keys(fingerprint(creel.stateDir)).map((name) => join(creel.stateDir, name));
  expect(paths.filter((path) => statSync(path).isFile() && readFileSync(path).includes(KEY))).toEqual([]);
});

test("nothing is taken unasked or in a dry run, and what is set in Creel stays", async () => {
  const { creel, from, saved } = await setUp();
  const own = '// Mine.\n{ session: { maintenance: { pruneAfter: "400d" } } }\n';
  creel.writeSettings(own);
  await creel.copy(from);
  await creel.text("import", "--from", from, "--settings", "--dry-run");
  expect(saved()).toBe(own);
  await creel.text("import", "--from", from, "--settings");
  for (const part of ["// Mine.", "400d", "baseUrl"]) expect(saved()).toContain(part);
  expect(saved()).not.toContain("90d");
});

test.each([
  ["2026.6.11", "daily"],
  ["2026.9.6", "none"],
])("of the defaults of %s, only the reset mode is offered", async (lastTouchedVersion, mode) => {
  const { creel, from } = await setUp({ session: {}, meta: { lastTouchedVersion } });
  const { groups } = await creel.call("import.offerSettings", { from });
  expect(groups.map((group) => group.id)).toEqual(SAFE);
  expect(groups[2].values).toEqual([`session.reset.mode: "${mode}"`]);
});

test("settings that do not parse are named without being quoted", async () => {
  const { creel, from } = await setUp();
  put(join(from, "openclaw.json"), `{ apiKey: ${KEY} }`);
  const message = await creel.failure(
    "gateway",
    "call",
    "import.offerSettings",
    "--params",
    JSON.stringify({ from }),
  );
  expect(message).toContain("openclaw.json");
  expect(message).not.toContain(KEY);
});
