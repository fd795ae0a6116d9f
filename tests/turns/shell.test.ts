import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import { startTurns, stored } from "../support/turns";
import { until } from "../support/wait";

/** Stops where the first command waits for the owner. */
async function startAsking(...commands: string[]) {
  const started = await startTurns({ api: "anthropic-messages" });
  started.provider.will("turn", { calls: commands.map((command) => ["exec", { command }]) });
  const runId = await started.client.send(MAIN, "Run it.");
  return { ...started, runId, approval: await started.client.event("exec.approval.requested") };
}

test("a command waits for approval, and then runs once in the workspace", async () => {
  const command = "echo ran >> log.txt; echo all done";
  const { client, provider, inWorkspace, runId, approval } = await startAsking(command);
  expect(approval.request).toMatchObject({ command, sessionKey: MAIN, runId });
  expect(await client.call("exec.approval.list", {})).toEqual([approval]);
  expect(existsSync(inWorkspace("log.txt"))).toBe(false);

  await client.call("exec.approval.resolve", { id: approval.id, decision: "allow-once" });
  expect((await client.end(runId)).state).toBe("final");
  expect(provider.results).toEqual(["all done\n"]);
  expect(readFileSync(inWorkspace("log.txt"), "utf8")).toBe("ran\n");
  expect(await client.call("exec.approval.list", {})).toEqual([]);
});

test("a denied command does not run, and the model is told", async () => {
  const { client, provider, inWorkspace, runId, approval } = await startAsking("touch ran");
  await client.call("exec.approval.resolve", { id: approval.id, decision: "deny" });
  expect((await client.end(runId)).state).toBe("final");
  expect(provider.results[0]).toContain("did not approve");
  expect(existsSync(inWorkspace("ran"))).toBe(false);
});

test("Stop withdraws the question, and a late yes runs nothing", async () => {
  const { client, say, inWorkspace, runId, approval } = await startAsking("touch ran", "touch ran");
  await client.call("chat.abort", { sessionKey: MAIN });
  expect((await client.end(runId)).state).toBe("aborted");
  expect(await client.event("exec.approval.resolved")).toEqual({ id: approval.id, decision: "deny" });
  await client.request("exec.approval.resolve", { id: approval.id, decision: "allow-once" });
  expect(await say("Never mind.")).toBe("Reply.");
  expect(existsSync(inWorkspace("ran"))).toBe(false);
});

test("Stop ends a running command and what it started", async () => {
  const { client, say, inWorkspace, runId, approval } = await startAsking("sleep 100 & echo $! > pid; wait");
  await client.call("exec.approval.resolve", { id: approval.id, decision: "allow-once" });
  const file = inWorkspace("pid");
  const pid = await until(
    "the command to start",
    () => existsSync(file) && (Number(readFileSync(file, "utf8")) || null),
  );
  await client.call("chat.abort", { sessionKey: MAIN });
  expect((await client.end(runId)).state).toBe("aborted");
  await until("the command to end", () => {
    try {
      return !process.kill(pid, 0);
    } catch {
      return true;
    }
  });
  expect(await say("Something else.")).toBe("Reply.");
});

test("after kill -9 with calls pending, the next turn works and no call runs twice", async () => {
  const commands = ["one", "two", "three", "four"].map((word) => `echo ${word} >> log.txt`);
  const { sandbox, child, client, provider, inWorkspace, approval } = await startAsking(...commands);
  await client.call("exec.approval.resolve", { id: approval.id, decision: "allow-once" });
  await client.event("exec.approval.requested", ({ id }) => id !== approval.id);
  await child.stop("SIGKILL");

  const restarted = (await startGateway(sandbox)).client;
  await restarted.turn(MAIN, "What happened?");
  expect(provider.results.map((result) => result.includes("interrupted"))).toEqual([false, true, true, true]);
  expect(readFileSync(inWorkspace("log.txt"), "utf8")).toBe("one\n");
  expect((await stored(restarted)).filter((message) => message.role === "toolResult")).toHaveLength(1);
});
