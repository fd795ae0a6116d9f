import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { MCP_SERVER, running, startHttpServer } from "../support/mcp";
import { freePort } from "../support/ports";
import type { McpServers } from "../support/protocol";
import { Sandbox } from "../support/sandbox";

const TIDES = ["--command", "node", "--arg", MCP_SERVER];

test.each(["alone", "through a gateway"])(
  "a server is added, filtered, switched and removed %s",
  async (way) => {
    const sandbox = new Sandbox();
    sandbox.writeSettings("{\n  // mine\n}");
    if (way !== "alone") await startGateway(sandbox);
    const file = sandbox.path("journal");
    expect(await sandbox.text("mcp", "list")).toContain("no MCP servers");
    const added = await sandbox.text(
      "mcp",
      "add",
      "tides",
      ...TIDES,
      "--env",
      `JOURNAL=${file}`,
      "--timeout",
      "5",
    );
    expect(added).toMatch(/tides: ready, 8 tools.*tides__high_tide +Tells high tide/s);
    expect(readFileSync(sandbox.settingsFile, "utf8")).toMatch(/\/\/ mine.*"requestTimeoutMs": 5000/s);
    expect(await sandbox.failure("mcp", "add", "tides", ...TIDES)).toContain("of that name already");

    await sandbox.text("mcp", "tools", "tides", "--include", "high_*,chart");
    const { servers } = await sandbox.json<McpServers>("mcp", "probe", "tides");
    expect(servers[0].tools.map((tool) => tool.name)).toEqual(["tides__chart", "tides__high_tide"]);

    await sandbox.text("mcp", "disable", "tides");
    expect(await sandbox.text("mcp", "list")).toMatch(/tides +off +node/);
    expect(await sandbox.failure("mcp", "probe", "tides")).toContain("creel mcp enable tides");
    await expect.poll(() => running(file)).toEqual([]);
    expect(await sandbox.text("mcp", "enable", "tides")).toContain("starts when needed");
    await sandbox.text("mcp", "unset", "tides");
    expect(await sandbox.failure("mcp", "show", "tides")).toContain("no MCP server tides");
  },
);

test("what cannot work is not saved, unless it is to be saved untried", async () => {
  const sandbox = new Sandbox();
  const refusals = {
    "was not found": ["--command", "no-such-program"],
    "`command` to run": [],
    "NAME=VALUE": [...TIDES, "--env", "alone"],
    "no keychain to keep API_KEY": [...TIDES, "--env", "API_KEY=low-water-mark"],
  };
  for (const [words, flags] of Object.entries(refusals))
    expect(await sandbox.failure("mcp", "add", "tides", ...flags)).toContain(words);
  expect(await sandbox.json("mcp", "list")).toEqual({ servers: [] });

  await sandbox.text("mcp", "set", "tides", "{command: 'no-such-program'}");
  expect(await sandbox.run("mcp", "probe")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("not found"),
  });
});

test("--url names the server, and a header can name a variable", async () => {
  const [sandbox, port] = [new Sandbox(), await freePort()];
  sandbox.env.HARBOUR_TOKEN = "low-water-mark";
  await startHttpServer(port, "low-water-mark");
  const flags = [
    "--url",
    `http://127.0.0.1:${port}/mcp`,
    "--header",
    `Authorization: Bearer \${HARBOUR_TOKEN}`,
  ];
  expect(await sandbox.json("mcp", "add", "far", ...flags)).toMatchObject({
    servers: [{ state: "ready", transport: "streamable-http", headers: ["Authorization"] }],
  });
});
