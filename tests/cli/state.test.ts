import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { freePort } from "../support/ports";
import type { Status } from "../support/protocol";
import { Sandbox } from "../support/sandbox";

test("the state directory is the flag, else the environment, else ~/.creel", async () => {
  const sandbox = new Sandbox();
  const stateDir = async (...args: string[]) => (await sandbox.json<Status>(...args, "status")).stateDir;
  expect(await stateDir()).toBe(sandbox.path(".creel"));
  sandbox.env.CREEL_STATE_DIR = sandbox.path("from-env");
  expect(await stateDir()).toBe(sandbox.path("from-env"));
  expect(await stateDir("--state-dir", sandbox.path("from flag"))).toBe(sandbox.path("from flag"));
});

test("only the owner can enter the state directory", async () => {
  const sandbox = new Sandbox();
  await sandbox.text("import", "--samples");
  expect(statSync(sandbox.stateDir).mode & 0o777).toBe(0o700);
});

test("a second gateway on the same state is refused, and the first goes on", async () => {
  const sandbox = new Sandbox();
  const { client } = await startGateway(sandbox);
  const port = String(await freePort());
  expect(await sandbox.failure("gateway", "run", "--port", port, "--token", "other")).toMatch(/already/i);
  expect((await client.call("status", {})).problems).toEqual([]);
  expect((await sandbox.json<Status>("status")).gateway.reachable).toBe(true);
});

test("a port that is taken is named", async () => {
  const port = String((await startGateway(new Sandbox())).port);
  expect(await new Sandbox().failure("gateway", "run", "--port", port, "--token", "other")).toContain(port);
});

test("commands work after a gateway was killed", async () => {
  const sandbox = new Sandbox();
  const { child, client } = await startGateway(sandbox);
  const { totals } = await client.call("import.samples", {});
  await child.stop("SIGKILL");
  expect(await sandbox.json<Status>("status")).toMatchObject({
    gateway: { reachable: false },
    sessions: { count: totals.importedEntries },
  });
});
