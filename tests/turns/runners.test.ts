import { expect, test } from "vitest";
import { MAIN } from "../support/openclaw";
import { engine, isAlive, startWithPlugin } from "../support/plugins";
import { put } from "../support/records";
import { CLI_BACKEND, CODEX_STAND_IN, linesOf, withAppServer } from "../support/runners";
import { failure, shown, startTurns } from "../support/turns";
import { until } from "../support/wait";

test("runners are listed and chosen without being started, and a chat cannot choose one", async () => {
  const { sandbox, client, child, say } = await startTurns({
    settings: withAppServer(CODEX_STAND_IN),
    defaults: { cliBackends: { mine: CLI_BACKEND } },
  });
  const { runners } = await client.call("runners.list", {});
  const offering = (name: string) =>
    runners.filter((it) => it.capabilities.includes(name)).map((it) => it.id);
  expect(offering("after-turn")).toEqual(["embedded", "codex", "mine"]);
  expect(offering("assemble-before-prompt")).toEqual(["embedded", "codex"]);
  expect(offering("thread-bootstrap-projection")).toEqual(["codex"]);
  await say("/model codex/large");
  expect(await say("Who answers?")).toBe("Reply.");

  expect(await sandbox.text("runners", "use", "codex/large")).toContain(
    "codex (Codex, answers with codex/large)",
  );
  await client.call("doctor.check", {});
  expect(linesOf(sandbox, "codex-starts")).toEqual([]);
  expect(await say("And now?")).toBe("An answer from large.");
  await child.stop();
  expect(linesOf(sandbox, "codex-starts").map(Number).map(isAlive)).toEqual([false]);
});

test("an engine that needs to assemble the prompt runs on Codex, and stops a CLI back end from starting", async () => {
  const needs = {
    requiredCapabilities: ["assemble-before-prompt"],
    unsupportedMessage: "Use another runner.",
  };
  const { sandbox, client, say } = await startWithPlugin(
    engine("", { hostRequirements: { "agent-run": needs } }),
    {
      plugins: withAppServer(CODEX_STAND_IN).plugins,
      defaults: { model: "mine/any", models: { "codex/large": {} }, cliBackends: { mine: CLI_BACKEND } },
    },
  );
  expect(await failure(client, "Hello.")).toContain("Use another runner.");
  expect(linesOf(sandbox, "runs.jsonl")).toEqual([]);
  await say("/model codex/large");
  expect(await say("Hello.")).toBe("An answer from large.");
});

test("a Codex that crashes keeps what it said, and the next turn starts another", async () => {
  const setup = { settings: withAppServer(CODEX_STAND_IN), defaults: { model: "codex/large" } };
  const { sandbox, client, say } = await startTurns(setup);
  expect(await failure(client, "Crash.")).toMatch(/Codex ended with exit status: 3.*out of rope/);
  expect(await shown(client)).toContain("An answer from large.");
  expect(await say("Again.")).toBe("An answer from large.");
  expect(linesOf(sandbox, "codex-starts")).toHaveLength(2);
});

test.each([
  [withAppServer({ command: "no-such-codex" }), "npm install -g @openai/codex"],
  [withAppServer({ ...CODEX_STAND_IN, transport: "websocket" }), "on this machine"],
  [
    withAppServer({
      command: process.execPath,
      args: ["-e", "process.stdin.resume()"],
      requestTimeoutMs: 50,
    }),
    "did not answer",
  ],
  [{ plugins: { deny: ["codex"] } }, "turned off"],
])("a Codex that cannot run says why (%#)", async (settings, cause) => {
  const { sandbox, client } = await startTurns({ settings, defaults: { model: "codex/large" } });
  expect(await failure(client, "Hello.")).toContain(cause);
  expect(await sandbox.failure("codex", "archive", "thread-0", "--confirm-no-other-runner")).toContain(cause);
});

test("the doctor says that the chosen Codex is missing", async () => {
  const setup = { settings: withAppServer({ command: "no-such-codex" }), defaults: { model: "codex/large" } };
  const { findings } = await (await startTurns(setup)).client.call("doctor.check", {});
  expect(JSON.stringify(findings.filter((finding) => finding.level === "error"))).toContain("npm install");
});

test("a Codex without pins has them kept here, with no gateway running", async () => {
  const { sandbox, child } = await startTurns({ settings: withAppServer(CODEX_STAND_IN) });
  await child.stop();
  await sandbox.text("codex", "pin", "thread-2");
  const listed = await sandbox.text("codex", "threads", "--limit", "3");
  expect(listed).toMatch(
    /thread-2 +2023-11-16 00:00 +notLoaded, pinned +Port the harbour log\n.*--cursor '3'/,
  );
  await sandbox.text("codex", "unpin", "thread-2");
  expect(await sandbox.text("codex", "threads")).not.toContain("pinned");
  await until("each Codex to end", () => !linesOf(sandbox, "codex-starts").map(Number).some(isAlive));
});

test("OpenClaw's runners are imported only on a yes of their own", async () => {
  const { sandbox, client, say } = await startTurns();
  const mine = { ...CLI_BACKEND, env: { MY_TOKEN: "sk-secret-value" } };
  const providers = { first: { models: [{ id: "strict-model", agentRuntime: { id: "mine" } }] } };
  const from = sandbox.path("openclaw");
  put(
    `${from}/openclaw.json`,
    JSON.stringify({ models: { providers }, agents: { defaults: { cliBackends: { mine } } } }),
  );
  const { groups } = await client.call("import.offerSettings", { from });
  expect(JSON.stringify(groups)).not.toContain("sk-secret");
  const safe = groups.filter((group) => !group.caution).map((group) => group.id);
  await client.call("import.takeSettings", { from, groups: safe });
  await say("One.");
  expect(linesOf(sandbox, "runs.jsonl")).toEqual([]);

  await client.call("import.takeSettings", { from, groups: ["runners"] });
  await client.turn(MAIN, "Two.");
  expect(linesOf(sandbox, "runs.jsonl")).toEqual([expect.stringContaining('"MY_TOKEN":"sk-secret-value"')]);
});
