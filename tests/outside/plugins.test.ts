import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway";
import { textOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { refuseNetwork, setting } from "../support/openclaw-program";
import { Provider } from "../support/providers/server";
import { put } from "../support/records";
import { NO_RESETS, Sandbox } from "../support/sandbox";
import { checkpoints, useProvider } from "../support/turns";

/** Installs a package with the real npm, from a cache that was filled beforehand, and starts a gateway. */
async function startWith(spec: string, command: string[], compaction?: object) {
  refuseNetwork();
  const [sandbox, provider] = [new Sandbox(), await Provider.start()];
  Object.assign(sandbox.env, {
    PATH: dirname(setting("CREEL_OPENCLAW_NODE")) + delimiter + sandbox.env.PATH,
    npm_config_cache: join(setting("CREEL_PLUGINS_DIR"), "cache"),
    npm_config_registry: setting("CREEL_NPM_REGISTRY"),
    npm_config_offline: "true",
    MEM0_KEY: "key-of-mem0",
    MEM0_TELEMETRY: "false",
  });
  useProvider(sandbox, provider, { settings: NO_RESETS, compaction });
  await sandbox.text("plugins", "install", spec);
  await sandbox.text("plugins", ...command);
  const { client } = await startGateway(sandbox);
  const say = async (message: string) => textOf((await client.turn(MAIN, message)).message);
  return { sandbox, provider, client, say };
}

const KITCHEN_SINK = "@openclaw/kitchen-sink@0.3.0";
const SINK_ID = "openclaw-kitchen-sink-fixture";

test("kitchen-sink: its engine assembles and delegates, and its tool and command answer", async () => {
  const { provider, client, say } = await startWith(KITCHEN_SINK, ["select", SINK_ID]);
  provider.will("turn", { calls: [["kitchen_sink_search", { query: "tides" }]] });
  await say("Look up the tides.");
  expect(provider.lastTurn.system).toMatch(/^Kitchen Sink context engine fixture is active\./);
  expect(provider.results).toEqual([expect.stringMatching(/Kitchen Sink.*tides/s)]);

  expect(await say("/kitchen search tides")).toMatch(/kitchen/i);
  expect(provider.of("turn")).toHaveLength(2);

  await say("/compact");
  expect(await checkpoints(client)).toHaveLength(1);
  await say("Go on.");
  expect(provider.lastTurn.text).toContain("Digest 1.");
});

test("kitchen-sink: its compaction provider writes the summary", async () => {
  const { provider, say } = await startWith(
    KITCHEN_SINK,
    ["configure", SINK_ID, '{"personality": "conformance"}'],
    { provider: "kitchen-sink-compaction" },
  );
  for (const message of ["High tide is at noon.", "/compact", "Go on."]) await say(message);
  expect(provider.lastTurn.text).toContain("Kitchen Sink compacted 2 turns");
  expect(provider.of("summary")).toEqual([]);
});

test("context-mode: its hooks guide, guard and record tool calls, and bring them back after a compaction", async () => {
  const { sandbox, provider, say } = await startWith("context-mode@1.0.169", ["select", "context-mode"]);
  put(sandbox.path(".claude/settings.json"), JSON.stringify({ permissions: { deny: ["Bash(echo no*)"] } }));
  provider.will("turn", {
    calls: [
      ["write", { file_path: "tides.md", content: "Noon." }],
      ["exec", { command: "echo no" }],
      ["ctx_stats", {}],
    ],
  });
  await say("Note the tide.");
  expect(provider.results.slice(1)).toEqual([
    expect.stringContaining("Blocked by security policy"),
    expect.stringContaining("[context-mode] ctx_stats"),
  ]);
  expect(await say("/ctx-stats")).toMatch(/Events captured: [1-9]/);

  await say("Thank you.");
  expect(provider.lastTurn.system).toContain("context-mode: routing block injected");
  expect(provider.lastTurn.system).not.toContain("tides.md");

  for (let turn = 0; turn < 9; turn++) await say("Calm sea and a light wind. ".repeat(500));
  await say("Where were we?");
  expect(provider.of("turn").filter(({ system }) => system.includes("tides.md"))).toHaveLength(1);
});

test("mem0: in the memory slot, it recalls before a turn, captures after it, and searches on request", async () => {
  const received: string[] = [];
  const server = createServer(async (request, response) => {
    received.push(`${request.url} ${await text(request)}`);
    const results = [{ id: "m1", memory: "The boat is called Petrel.", score: 0.9 }];
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ status: "ok", results }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  // biome-ignore lint/suspicious/noTemplateCurlyInString: how settings name a variable
  const config = JSON.stringify({ baseUrl, apiKey: "${MEM0_KEY}", userId: "owner" });
  const { provider, say } = await startWith("@mem0/openclaw-mem0@1.0.16", [
    "configure",
    "openclaw-mem0",
    config,
  ]);
  await say("What is my boat called? I have just moved her to the mooring by the old lifeboat station.");
  expect(provider.lastTurn.text).toContain("The boat is called Petrel.");
  await expect.poll(() => received).toContainEqual(expect.stringMatching(/memories\/add.*lifeboat/s));

  provider.will("turn", { calls: [["memory_search", { query: "boat" }]] });
  await say("Search your memory.");
  expect(provider.results).toEqual([expect.stringContaining("Petrel")]);
});
