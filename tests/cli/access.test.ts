import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { AFAR, Device, READ } from "../support/device";
import { startGateway, startWithModel } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import type { Devices } from "../support/protocol";
import { Sandbox } from "../support/sandbox";

const linesOf = (printed: string) =>
  printed
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

test("devices are listed, approved, rejected, revoked and removed", async () => {
  const gateway = await startWithModel();
  const { sandbox } = gateway;
  const [laptop, stranger] = [new Device(), new Device()];
  const requestId = await laptop.ask(gateway);
  const listed = await sandbox.text("devices");
  for (const fact of [laptop.id.slice(0, 16), "203.0.113.7", `creel devices approve ${requestId}`]) {
    expect(listed).toContain(fact);
  }
  await sandbox.text("devices", "reject", await stranger.ask(gateway));
  await sandbox.text("devices", "approve", requestId, "--read-only");
  expect(await sandbox.json<Devices>("devices")).toMatchObject({
    pending: [],
    paired: [{ deviceId: laptop.id, scopes: [READ] }],
  });
  expect(await sandbox.failure("devices", "approve", requestId)).toMatch(/request/i);
  expect(await sandbox.failure("devices", "revoke", "")).toMatch(/device/i);

  const { client } = await laptop.enter(gateway, { headers: AFAR });
  await sandbox.text("devices", "revoke", laptop.id.slice(0, 16));
  expect(await client.closed()).toBe(1008);
  await gateway.child.stop();
  expect(await sandbox.text("devices")).toContain("revoked");
  await sandbox.text("devices", "remove", laptop.id);
  expect((await sandbox.json<Devices>("devices")).paired).toEqual([]);
});

test("dashboard prints a link that signs a device in, and says so when no gateway runs", async () => {
  const sandbox = new Sandbox();
  expect(await sandbox.failure("dashboard")).toMatch(/gateway/i);
  const gateway = await startGateway(sandbox);
  const [page, token] = (await sandbox.text("dashboard")).trim().split("#token=");
  expect(page).toBe(`http://127.0.0.1:${gateway.port}/`);
  await new Device().enter(gateway, { token });
});

test("logs prints the last lines, follows new ones, and reads a stopped gateway's", async () => {
  const gateway = await startWithModel();
  const { sandbox } = gateway;
  await new Device().ask(gateway);
  const text = expect.any(String);
  expect(linesOf(await sandbox.text("logs", "--limit", "1", "--json"))).toEqual([
    { type: "meta", file: text, cursor: expect.any(Number), size: expect.any(Number) },
    { type: "log", time: text, level: text, subsystem: text, message: text, raw: text },
  ]);

  const following = sandbox.start("logs", "--follow", "--json");
  await following.firstLine();
  const requestId = await new Device().ask(gateway);
  await expect.poll(() => following.stdout).toContain(requestId);
  expect(await following.stop("SIGINT")).toBe(0);
  const raws = linesOf(following.stdout).flatMap((line) => line.raw ?? []);
  expect(raws).toEqual([...new Set(raws)]);

  await gateway.child.stop();
  expect(await sandbox.text("logs")).toContain(requestId);
});

test("status, sessions and the deleting verbs print what scripts for OpenClaw read", async () => {
  const { sandbox, client, port } = await startWithModel();
  await client.call("agents.create", { name: "scout" });
  for (const key of ["main", "spare", "agent:scout:main"]) await client.turn(key, "Hello.");
  const [number, text] = [expect.any(Number), expect.any(String)];
  expect.soft(await sandbox.json("status")).toMatchObject({
    gateway: { mode: "local", url: `ws://127.0.0.1:${port}`, reachable: true },
    agents: expect.anything(),
    os: expect.anything(),
    sessions: { count: 3 },
  });
  expect.soft(await sandbox.json("sessions", "delete", "spare", "--yes")).toMatchObject({
    ok: true,
    operation: "delete",
    dryRun: false,
    results: [{ key: "agent:main:spare", ok: true, status: text }],
  });
  expect.soft(await sandbox.json("sessions", "--active", "5", "--limit", "1")).toMatchObject({
    path: text,
    count: 1,
    totalCount: 1,
    limitApplied: 1,
    hasMore: false,
    activeMinutes: 5,
    sessions: [{ key: MAIN, ageMs: number, totalTokens: number }],
  });
  expect.soft(await sandbox.json("agents", "delete", "scout", "--force")).toMatchObject({
    agentId: "scout",
    workspace: text,
    agentDir: text,
    sessionsDir: text,
    removedBindings: 0,
    removed: expect.any(Array),
    failed: [],
  });
});

test("a port that is taken is named, with the way out", async () => {
  const { port } = await startGateway(new Sandbox());
  expect(await new Sandbox().failure("gateway", "run", "--port", String(port))).toMatch(
    new RegExp(`${port}.*--port`),
  );
});

test("completions offer the commands in each shell", async () => {
  const sandbox = new Sandbox();
  for (const shell of ["bash", "zsh", "fish", "powershell"]) {
    expect(await sandbox.text("completions", shell), shell).toContain("devices");
  }
  const ask = "COMP_WORDS=(creel devices re); COMP_CWORD=2; _creel creel re devices; declare -p COMPREPLY";
  const offered = execFileSync("bash", ["-s"], {
    input: `${await sandbox.text("completions", "bash")}\n${ask}`,
  });
  expect(offered.toString()).toMatch(/"reject".*"revoke".*"remove"/);
});
