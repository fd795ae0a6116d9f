import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { journal, running, startHttpServer, stdioServer } from "../support/mcp";
import { MAIN } from "../support/openclaw";
import { freePort } from "../support/ports";
import { APIS, type Api, extendsRequest, Provider } from "../support/providers/server";
import { NO_RESETS, Sandbox } from "../support/sandbox";
import { useProvider } from "../support/turns";

const TOKEN = "low-water-mark";

type Setup = { api?: Api; window?: number; sandbox?: Sandbox };

async function startWith(servers: object, { api, window, sandbox = new Sandbox() }: Setup = {}) {
  const provider = await Provider.start(api, window);
  const configure = (servers: object) =>
    useProvider(sandbox, provider, { settings: { ...NO_RESETS, mcp: { servers } } });
  configure(servers);
  const { client, child } = await startGateway(sandbox);
  const use = async (name: string, args = {}) => {
    provider.will("turn", { calls: [[name, args]] });
    await client.turn(MAIN, "Go on.");
    return provider.results.at(-1) ?? "";
  };
  const offered = async () => {
    await client.turn(MAIN, "Hello.");
    return provider.lastTurn.tools.filter((name) => name.includes("__"));
  };
  const server = async (name: string) =>
    (await client.call("mcp.list", {})).servers.find((server) => server.name === name);
  return { sandbox, provider, client, child, configure, use, offered, server };
}

/** With its servers ready, so that no turn depends on how soon they start. */
async function startReady(servers: object, setup?: Setup) {
  const started = await startWith(servers, setup);
  await started.client.call("mcp.probe", {});
  return started;
}

function journalled(manner: Parameters<typeof stdioServer>[0] = "sound") {
  const sandbox = new Sandbox();
  const file = sandbox.path("journal");
  return { sandbox, file, tides: { ...stdioServer(manner), env: { JOURNAL: file } } };
}

test.each(APIS)("tools, their text and their pictures pass through %s", async (api) => {
  const { provider, use } = await startReady({ tides: stdioServer() }, { api });
  const from = { name: "Oban", depth: null };
  expect(JSON.parse(await use("tides__route-plan", { from, _top: [1, "a"] }))).toEqual({
    from,
    $top: [1, "a"],
  });
  expect(await use("tides__refuse")).toBe("No such harbour.");
  expect(await use("tides__high_tide", { at: 7 })).toMatch(/expected string/i);

  expect(await use("tides__chart")).toMatch(
    /The chart:.*Left out.*audio\/wav.*chart:\/\/legend.*Blue is deep/s,
  );
  expect(JSON.stringify(provider.lastTurn.body).match(/iVBORw0KGgo/g)).toHaveLength(1);
  await use("tides__high_tide", { at: "Oban" });
  const turns = provider.of("turn");
  expect(turns.slice(1).every((turn, at) => extendsRequest(turn, turns[at]))).toBe(true);
});

test("odd names and schemas become valid, in an order that does not depend on the server's", async () => {
  const circle = { type: "object", properties: { next: { $ref: "#" }, list: { type: "array" } } };
  const either = { type: "object", oneOf: [circle, { properties: { n: { exclusiveMinimum: true } } }] };
  const names = ["b.c", "b c", "9 lives", "x".repeat(70), `${"x".repeat(70)}y`, "潮"];
  const tools = names.map((name, at) => ({ name, inputSchema: at % 2 ? circle : either }));
  const listing = (tools: object[]) => ({ "12306 rail": stdioServer("listing", JSON.stringify(tools)) });
  const [one, other] = [await startReady(listing(tools)), await startReady(listing(tools.toReversed()))];
  const ends = ["b-c", "b-c-2", "tool--", "tool-9-lives", `${"x".repeat(46)}-2`, "x".repeat(48)];
  expect(await one.offered()).toEqual(ends.map((end) => `mcp-12306-rail__${end}`));
  await other.offered();
  expect(other.provider.lastTurn.pieces[0]).toBe(one.provider.lastTurn.pieces[0]);
});

test.each([
  [200_000, "more tools than providers take"],
  [8000, "tools that would fill the window"],
])("a window of %i is not sent %s, and the model is told", async (window) => {
  const description = "Does one of very many things. ".repeat(10);
  const tools = Array.from({ length: 150 }, (_, at) => ({
    name: `t${at}`,
    description,
    inputSchema: { type: "object" },
  }));
  const { offered, provider } = await startReady(
    { many: stdioServer("listing", JSON.stringify(tools)) },
    { window },
  );
  const { length } = await offered();
  expect(length).toBeGreaterThan(10);
  expect(provider.lastTurn.system).toContain(`${150 - length} more tools`);
  expect(provider.overflows).toEqual([]);
});

test("a server starts when the owner first talks, once, and ends with the gateway, children and all", async () => {
  const { sandbox, file, tides } = journalled("stubborn");
  const { client, child, provider, offered, server } = await startWith({ tides }, { sandbox });
  await client.call("chat.inbound", { channel: "telegram", peerId: "stranger", message: "Hello." });
  expect(provider.lastTurn.tools.join()).not.toContain("__");
  await client.call("doctor.check", {});
  expect(await server("tides")).toMatchObject({ state: "idle", tools: [] });
  expect(journal(file)).toEqual([]);

  await expect.poll(offered).toContain("tides__high_tide");
  await offered();
  expect(running(file)).toHaveLength(2);
  expect(client.events("mcp.changed").length).toBeGreaterThan(0);
  await child.stop();
  await expect.poll(() => running(file)).toEqual([]);
});

test("missing, misconfigured, dying, slow and noisy servers fail no turn, and each shows its error", async () => {
  const sandbox = new Sandbox();
  const { offered, server, client } = await startWith(
    {
      missing: { command: "no-such-program" },
      muddled: { command: "node", args: "one" },
      old: { url: "http://127.0.0.1/sse", transport: "sse" },
      unset: { ...stdioServer(), env: { KEY: `\${NOT_SET}` } },
      absent: { url: `http://127.0.0.1:${await freePort()}/mcp` },
      dying: stdioServer("dying"),
      mute: { ...stdioServer("slow", sandbox.path("never")), connectionTimeoutMs: 300 },
      slow: { ...stdioServer("slow", sandbox.path("go")), connectionTimeoutMs: 200_000 },
      noisy: stdioServer("noisy"),
    },
    { sandbox },
  );
  await expect.poll(offered).toContain("noisy__high_tide");
  expect(await server("slow")).toMatchObject({ state: "starting" });
  writeFileSync(sandbox.path("go"), "");
  await expect.poll(offered).toContain("slow__high_tide");

  const { servers } = await client.call("mcp.probe", {});
  expect(Object.fromEntries(servers.flatMap(({ name, error }) => (error ? [[name, error]] : [])))).toEqual({
    missing: expect.stringContaining("no-such-program was not found"),
    muddled: expect.stringContaining("`args`"),
    old: expect.stringContaining("streamable HTTP"),
    unset: expect.stringContaining("NOT_SET"),
    absent: expect.stringMatching(/could not be reached: Connection refused/),
    dying: expect.stringMatching(/exit status: 2.*has expired/s),
    mute: expect.stringContaining("connectionTimeoutMs"),
  });
  expect(JSON.stringify(await client.call("doctor.check", {}))).toContain("The MCP server missing failed");
});

test("after a crash the model is told why, the tools stay as they were, and the next call works", async () => {
  const { provider, use, server } = await startReady({ tides: stdioServer() });
  expect(await use("tides__crash")).toMatch(/tides failed.*exit status: 3.*Ran aground/s);
  expect(await server("tides")).toMatchObject({ state: "failed", error: expect.stringContaining("aground") });
  expect(await use("tides__high_tide", { at: "Oban" })).toBe("High tide at Oban is at noon.");
  expect(new Set(provider.of("turn").map((turn) => turn.pieces[0])).size).toBe(1);
  expect(await server("tides")).not.toHaveProperty("error");
});

test("a call ends at Stop or at its time limit, and the server hears of it", async () => {
  const { sandbox, file, tides } = journalled();
  const servers = { tides, hasty: { ...tides, requestTimeoutMs: 200 } };
  const { provider, client, use, server } = await startReady(servers, { sandbox });
  const cancelled = () => journal(file).filter((line) => line === "cancelled").length;
  provider.will("turn", { calls: [["tides__hang", {}]] });
  const runId = await client.send(MAIN, "Wait for it.");
  await expect.poll(() => journal(file)).toContain("hangs");
  await client.call("chat.abort", { sessionKey: MAIN });
  expect(await client.end(runId)).toMatchObject({ state: "aborted" });
  await expect.poll(cancelled).toBe(1);

  expect(await use("hasty__hang")).toContain("no answer within 200ms");
  expect(await server("hasty")).toMatchObject({ state: "ready", error: expect.stringContaining("hang") });
  expect(await use("tides__high_tide", { at: "Oban" })).toContain("noon");
});

test("edits to the settings and the server's own news change the tools, and leave other servers running", async () => {
  const { sandbox, file, tides } = journalled();
  const kept = { ...stdioServer(), toolFilter: { include: ["*_tide", "learn"], exclude: ["high*"] } };
  const { configure, use, offered } = await startReady({ kept, tides }, { sandbox });
  await use("kept__learn");
  configure({ kept, tides: { ...tides, enabled: false } });
  await expect.poll(() => running(file)).toEqual([]);
  await expect.poll(offered).toEqual(["kept__learn", "kept__low_tide"]);
  expect(await use("kept__high_tide", { at: "Oban" })).toContain("There is no tool");
});

test("a server at an address gets its header, and is found again after it was away", async () => {
  const [sandbox, port] = [new Sandbox(), await freePort()];
  sandbox.env.HARBOUR_TOKEN = TOKEN;
  const first = await startHttpServer(port, TOKEN);
  const far = { url: `http://127.0.0.1:${port}/mcp`, headers: { Authorization: `Bearer \${HARBOUR_TOKEN}` } };
  const wrong = { ...far, headers: { Authorization: "Bearer ebb-and-flow" } };
  const { use, server } = await startReady({ far, wrong }, { sandbox });
  expect(await use("far__high_tide", { at: "Oban" })).toContain("noon");
  expect((await server("wrong"))?.error).toMatch(/403.*\(hidden\) is wrong/);

  await first.stop();
  expect(await use("far__high_tide", { at: "Oban" })).toContain("could not be reached");
  await startHttpServer(port, TOKEN);
  expect(await use("far__high_tide", { at: "Mull" })).toContain("Mull");
});

test("a server inherits no keys, and its own reach no client, model, log or file", async () => {
  const sandbox = new Sandbox();
  Object.assign(sandbox.env, { OPENAI_API_KEY: "model-key", UNRELATED: "unrelated" });
  const { client, child, provider, use } = await startWith({}, { sandbox });
  const env = { TIDE_TOKEN: TOKEN, HARBOUR: "Tobermory", DEPTH: 7 };
  const refusal = await client.refusal("mcp.add", {
    name: "dying",
    server: { ...stdioServer("dying"), env },
  });
  expect(refusal.message).toMatch(/not saved.*The token \(hidden\) has expired in \(hidden\)/s);
  const added = await client.call("mcp.add", { name: "tides", server: { ...stdioServer(), env } });
  expect(added.servers).toMatchObject([{ state: "ready", warning: expect.stringContaining("no keychain") }]);

  const seen = JSON.parse(await use("tides__environment"));
  expect(seen).toMatchObject({
    TIDE_TOKEN: "(hidden)",
    HARBOUR: "Tobermory",
    DEPTH: "7",
    HOME: sandbox.home,
  });
  expect(
    Object.keys(seen)
      .filter((name) => name in sandbox.env)
      .sort(),
  ).toEqual(["HOME", "LANG", "PATH", "TZ"]);
  const files = ["creel.json", "logs/gateway.log"].map((name) =>
    readFileSync(join(sandbox.stateDir, name), "utf8"),
  );
  const answers = [
    added,
    await client.call("config.get", {}),
    await client.history(MAIN),
    client.events("agent"),
  ];
  expect(JSON.stringify([answers, files, child.stderr, provider.requests])).not.toContain(TOKEN);
});
