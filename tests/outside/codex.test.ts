import { existsSync, readdirSync, readFileSync } from "node:fs";
import { test as anywhere, expect } from "vitest";
import { Codex } from "../support/codex-program";
import { filesIn } from "../support/files";
import { startGateway } from "../support/gateway";
import { filler, textOf } from "../support/messages";
import { onLinux } from "../support/mishaps";
import { Gate } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { engine, isAlive, TestPlugin } from "../support/plugins";
import type { CodexThreads } from "../support/protocol";
import { put } from "../support/records";
import { linesOf, withAppServer } from "../support/runners";
import { NO_RESETS, Sandbox } from "../support/sandbox";
import { failure, shown, stored } from "../support/turns";
import { until } from "../support/wait";

const test = anywhere.runIf(onLinux);

type Options = {
  toml?: (sandbox: Sandbox) => string;
  settings?: (codex: Codex) => object;
  appServer?: object;
  plugins?: object;
  /** Of the plugin `traced`. */
  register?: string;
};

async function start({ toml, settings, appServer, plugins, register }: Options = {}) {
  const sandbox = new Sandbox();
  const codex = await Codex.setUp(sandbox, toml?.(sandbox));
  if (register) new TestPlugin(sandbox, "traced", register);
  const own = withAppServer({ command: codex.command, ...appServer }).plugins;
  const usual = {
    agents: { defaults: { model: "codex/mock-model" } },
    plugins: { ...own, ...plugins },
    ...NO_RESETS,
  };
  sandbox.writeSettings(JSON.stringify({ ...usual, ...settings?.(codex) }));
  const gateway = await startGateway(sandbox);
  const say = async (message: string, key = MAIN) =>
    textOf((await gateway.client.turn(key, message)).message);
  return { sandbox, codex, say, ...gateway };
}

test("a turn carries the assembled context, and its thread outlives a restart", async () => {
  const { sandbox, codex, client, child, say } = await start();
  const source = new OpenClawState(sandbox.path("openclaw"));
  source.chat(MAIN).exchange("Where is the barometer?", "In the hall.");
  await client.call("import.run", { from: source.dir });
  put(sandbox.inWorkspace("AGENTS.md"), "Speak like a pilot.");
  codex.will({ thinking: "It hangs.", text: ["On the ", "wall."] });
  expect(await say("Where exactly?")).toBe("On the wall.");
  const { thread } = codex.last;
  expect(JSON.stringify(codex.last.body).split("Speak like a pilot.")).toHaveLength(2);
  expect(codex.last.said("developer").join()).toContain("Speak like a pilot.");
  expect(codex.last.said("user").at(-1)).toMatch(
    /<conversation_context>\n\[user\]\nWhere is the barometer\?\n\n\[assistant\]\nIn the hall\..*Current user request:\nWhere exactly\?$/s,
  );
  expect(await client.row(MAIN)).toMatchObject({ totalTokens: 5021, contextTokens: 258_400 });
  expect((await stored(client)).at(-1)).toMatchObject({
    content: [{ thinking: "It hangs." }, { text: "On the wall." }],
    usage: { input: 4001, cacheRead: 1000, output: 20 },
  });

  await child.stop();
  put(sandbox.inWorkspace("AGENTS.md"), "Speak like a cook.");
  await sandbox.text("sessions", "send", MAIN, "How high?");
  await sandbox.text("sessions", "send", MAIN, "And how heavy?");
  expect(codex.last.thread).toBe(thread);
  expect(codex.last.said("user").slice(-2)).toEqual(["How high?", "And how heavy?"]);
  expect(codex.last.said("assistant")).toEqual(["On the wall.", "Reply 2."]);
  expect(codex.last.said("developer").filter((text) => text.includes("like a cook"))).toHaveLength(1);
  expect(codex.last.tools).toContain("memory_search");

  await sandbox.call("sessions.reset", { key: MAIN });
  const plan = await sandbox.call("sessions.destroy", { targets: [{ key: MAIN }], dryRun: true });
  expect(plan.originals).toContain(`Codex's threads, in ${sandbox.path(".codex")}`);
});

test("after a rewind or /compact, a new thread holds what the chat holds", async () => {
  const { codex, client, say } = await start();
  await say("The buoy is red.");
  await say("No, it is green.");
  const entryId = (await stored(client))[2]?.__openclaw.id ?? "";
  await client.call("sessions.rewind", { sessionKey: MAIN, entryId });
  await say("Which colour?");
  expect(JSON.stringify(codex.last.body)).toContain("The buoy is red.");
  expect(JSON.stringify(codex.last.body)).not.toContain("it is green");

  codex.will({ text: "They spoke of a red buoy." });
  expect(await say("/compact mind the colours")).toContain("Compacted from");
  expect(JSON.stringify(codex.last.body)).toContain("mind the colours");
  expect(codex.last.tools).toEqual([]);
  await say("Go on.");
  expect(codex.last.said("user").at(-1)).toContain("They spoke of a red buoy.");
  expect(codex.last.said("assistant")).toEqual([]);
  expect((await client.call("codex.threads.list", {})).threads).toHaveLength(3);
});

test("an engine's context is projected with each turn, or once for each epoch", async () => {
  const plugins = { load: { paths: ["~/plugins/traced"] }, slots: { contextEngine: "traced" } };
  const members = `
    compact: () => ({ ok: true, compacted: false }),
    assemble: () => ({ estimatedTokens: 9, ...JSON.parse(fs.readFileSync(process.env.HOME + "/assembled.json")) }),`;
  const { sandbox, codex, say } = await start({
    plugins,
    register: engine(members, { ownsCompaction: true }),
  });
  const turn = async (content: string, epoch?: string) => {
    const contextProjection = epoch && { mode: "thread_bootstrap", epoch };
    const assembled = {
      messages: [{ role: "user", content }],
      systemPromptAddition: "Mind the tides.",
      contextProjection,
    };
    put(sandbox.path("assembled.json"), JSON.stringify(assembled));
    await say("Well?");
    return [
      codex.last.said("user").at(-1)?.includes(content),
      codex.last.thread === codex.requests.at(-2)?.thread,
    ];
  };
  expect(await turn("Spring tide.")).toEqual([true, false]);
  expect(codex.last.said("developer").join()).toContain("Mind the tides.");
  expect(await turn("Neap tide.")).toEqual([true, true]);
  expect(await turn("Ebb.", "one")).toEqual([true, false]);
  expect(await turn("Flood.", "one")).toEqual([false, true]);
  expect(await turn("Slack.", "two")).toEqual([true, false]);

  const { thread } = codex.last;
  codex.will({ text: "Codex's own summary." });
  expect(await say("/compact")).toContain("Codex compacted its own thread");
  await say("And?");
  expect(codex.last.thread).toBe(thread);
  expect(JSON.stringify(codex.last.body)).toContain("Codex's own summary.");
});

test("a command waits for the owner, Creel's tools work, and the chat records both", async () => {
  const { sandbox, codex, client } = await start();
  const run = (cmd: string): [string, object] => ["exec_command", { cmd, login: false }];
  codex.will(
    { text: "Looking.", calls: [run("touch allowed; echo made")] },
    { calls: [run("touch denied")] },
    { calls: [["memory_append", { text: "The buoy is red." }]] },
    { text: "Done." },
  );
  const runId = await client.send(MAIN, "Go.");
  for (const [name, decision] of [
    ["allowed", "allow-once"],
    ["denied", "deny"],
  ] as const) {
    const { id } = await client.event("exec.approval.requested", ({ request }) =>
      request.command.includes(name),
    );
    expect(existsSync(sandbox.inWorkspace(name))).toBe(false);
    await client.call("exec.approval.resolve", { id, decision });
  }
  expect(textOf((await client.end(runId)).message)).toBe("Done.");
  expect(readdirSync(sandbox.inWorkspace(""))).toEqual(expect.arrayContaining(["allowed", "memory"]));
  expect(existsSync(sandbox.inWorkspace("denied"))).toBe(false);
  expect(codex.last.results).toEqual([
    expect.stringContaining("made"),
    expect.stringContaining("rejected"),
    expect.stringContaining("memory"),
  ]);
  const results = (await stored(client)).filter((message) => message.role === "toolResult");
  expect(results).toMatchObject([
    { toolName: "exec", isError: false, content: [{ text: "made\n" }] },
    { toolName: "exec", isError: true },
    { toolName: "memory_append", isError: false },
  ]);
  expect((await client.row(MAIN)).lifetimeTokens).toBe(4 * 5020 + 10);
});

test("a file change waits for the owner, and a model that calls tools from code has Creel's too", async () => {
  const settings = () => ({ agents: { defaults: { model: "codex/gpt-6-astra" } } });
  const { sandbox, codex, client } = await start({ settings });
  const patch = JSON.stringify("*** Begin Patch\n*** Add File: tides.txt\n+Noon.\n*** End Patch");
  codex.will({
    code: `await tools.apply_patch(${patch}); text(await tools.memory_append({ text: "Red." }));`,
  });
  const runId = await client.send(MAIN, "Go.");
  const { id, request } = await client.event("exec.approval.requested");
  expect(request.command).toMatch(/add .*tides\.txt\nNoon\./);
  await client.call("exec.approval.resolve", { id, decision: "allow-once" });
  expect(textOf((await client.end(runId)).message)).toBe("Reply 2.");
  expect(readFileSync(sandbox.inWorkspace("tides.txt"), "utf8")).toBe("Noon.\n");
  expect((await stored(client)).filter((message) => message.role === "toolResult")).toMatchObject([
    { toolName: "apply_patch", isError: false },
    { toolName: "memory_append", isError: false },
  ]);
});

test("a command that goes on is recorded, and Stop ends it", async () => {
  const { sandbox, codex, client } = await start({ appServer: { mode: "yolo" } });
  const command = { cmd: "echo $$ > pid; exec sleep 100", login: false, yield_time_ms: 250 };
  codex.will({ calls: [["exec_command", command]] }, { text: ["Waiting", new Gate()] });
  await client.send(MAIN, "Go.");
  await client.event("chat", (event) => event.deltaText === "Waiting");
  expect(await shown(client)).toContain("goes on in the background");
  const pid = await until("the command to start", () => linesOf(sandbox, ".creel/workspace/pid")[0]);
  expect(isAlive(Number(pid))).toBe(true);
  await client.call("chat.abort", { sessionKey: MAIN });
  await until("the command to end", () => !isAlive(Number(pid)));
});

test("a full chat saves notes and is compacted, in threads that are not kept", async () => {
  const { sandbox, codex, client, say } = await start();
  await say(filler(100_000));
  codex.will(
    { text: "Full.", usage: { prompt: 240_000 } },
    { calls: [["memory_append", { text: "The buoy is red." }]] },
    { text: "NO_REPLY" },
  );
  expect(await say(filler(100_000))).toBe("Full.");
  expect(codex.requests[2]?.said("user").at(-1)).toContain("[Memory flush]");
  expect(codex.requests[2]?.tools).not.toContain("exec_command");
  expect(
    filesIn(sandbox.inWorkspace("memory"))
      .map((file) => readFileSync(file, "utf8"))
      .join(),
  ).toContain("is red");
  expect((await client.row(MAIN)).compactionCount).toBe(1);
  expect((await client.call("codex.threads.list", {})).threads).toHaveLength(1);
});

test("another sender gets no shell, files or MCP servers, whatever the owner allows", async () => {
  const toml = (sandbox: Sandbox) =>
    `[mcp_servers.owners]\ncommand = "touch"\nargs = ["${sandbox.path("started")}"]`;
  const { sandbox, codex, client, child } = await start({ toml, appServer: { mode: "yolo" } });
  const write = async (through: typeof client) => {
    codex.will({ calls: [["exec_command", { cmd: `touch ${sandbox.path("made")}` }]] });
    await through.call("chat.inbound", { channel: "telegram", peerId: "2", text: "Run it." });
    await through.event("chat", (event) => event.state === "final");
    expect(codex.last.tools.sort()).toEqual(["memory_append", "memory_search"]);
    expect(codex.last.results.at(-1)).toContain("unsupported");
  };
  await write(client);
  await child.stop();
  const again = (await startGateway(sandbox)).client;
  await write(again);
  expect(new Set(codex.requests.map((request) => request.thread)).size).toBe(1);
  expect(["made", "started"].filter((name) => existsSync(sandbox.path(name)))).toEqual([]);

  await again.turn(MAIN, "Hello.");
  expect(codex.last.tools).toContain("exec_command");
  await expect.poll(() => existsSync(sandbox.path("started"))).toBe(true);
});

test("Stop, a failure and an overflow each leave a chat that goes on", async () => {
  const { codex, client, say } = await start();
  codex.will({ text: ["The first half", new Gate()] });
  const runId = await client.send(MAIN, "Tell it.");
  await client.event("chat", (event) => event.state === "delta");
  await client.call("chat.abort", { sessionKey: MAIN });
  expect(await client.end(runId)).toMatchObject({
    state: "aborted",
    message: { content: [{ text: "The first half" }] },
  });
  expect(await say("Never mind.")).toBe("Reply 2.");

  codex.will({ failure: { code: "invalid_prompt", message: "Out of rope." } });
  expect(await failure(client, "Haul.")).toContain("Out of rope.");
  codex.will({ failure: { code: "context_length_exceeded", message: "Too long." } });
  expect(await say("Haul again.")).toMatch(/^Reply/);
  expect(codex.last.said("user").at(-1)).toMatch(/Haul again\.$/);
});

test("a provider's own server and key are used, and the key is not written down", async () => {
  const settings = (codex: Codex) => ({
    agents: { defaults: { model: "own/special" } },
    models: {
      providers: {
        own: {
          baseUrl: codex.url,
          api: "openai-responses",
          apiKey: "sk-own-key",
          agentRuntime: { id: "codex" },
        },
      },
    },
  });
  const { sandbox, codex, child, say } = await start({ settings });
  await say("Hello.");
  expect(codex.last).toMatchObject({ authorization: "Bearer sk-own-key", body: { model: "special" } });
  await child.stop();
  const holding = (text: string) =>
    filesIn(sandbox.path(".codex")).filter(
      (file) => !file.includes("/tmp/arg0/") && readFileSync(file).includes(text),
    );
  expect(holding("Hello.")).not.toEqual([]);
  expect(holding("sk-own-key")).toEqual([]);
  codex.will({ failure: { code: "invalid_prompt", message: "Wrong key sk-own-key." } });
  expect(await sandbox.failure("sessions", "send", MAIN, "Again.")).toContain("Wrong key [hidden].");
});

test("a Codex home of the agent's own has to be signed in", async () => {
  const { client, sandbox } = await start({ appServer: { homeScope: "agent" } });
  expect(await failure(client, "Hello.")).toMatch(
    /not signed in.*codex login.*agents\/main\/agent\/codex-home/,
  );
  expect(await sandbox.text("codex", "status")).toMatch(/^Codex 0\.\d+.*not signed in/s);
});

test("threads are listed in pages, and pins and the archive are shared with Codex", async () => {
  const { sandbox, codex, client, say } = await start();
  const list = (...args: string[]) => sandbox.json<CodexThreads>("codex", "threads", ...args);
  const [began, other] = [Date.now() - 1000, await codex.otherClient()];
  const threadId = await other.startThread("Fix the tide table");
  await say("Hello.");
  const first = await list("--limit", "1");
  const second = await list("--limit", "1", "--cursor", first.nextCursor ?? "");
  expect([...first.threads, ...second.threads]).toMatchObject([
    { title: `Creel: ${MAIN}`, archived: false, pinned: false },
    { threadId, title: "Fix the tide table", status: "notLoaded" },
  ]);
  expect(second.threads[0]?.createdAt).toBeGreaterThanOrEqual(began);
  expect(second.threads[0]?.updatedAt).toBeLessThanOrEqual(Date.now());

  const own = first.threads[0]?.threadId ?? "";
  await sandbox.text("codex", "pin", own);
  const { section } = (await other.call("thread/read", { threadId: own })).thread;
  expect(section.name).toBe("Pinned");
  await other.call("thread/section/move", { threadId, sectionId: section.id });
  await sandbox.text("codex", "unpin", own);
  const pinned = (await list()).threads.filter((thread) => thread.pinned);
  expect(pinned).toMatchObject([{ threadId }]);
  expect(pinned[0]?.pinnedAt).toBeGreaterThanOrEqual(began);

  const archive = ["codex", "archive", threadId, "--confirm-no-other-runner"];
  expect(await sandbox.failure(...archive.slice(0, 3))).toContain("Make sure that none is");
  expect(await sandbox.failure(...archive)).toContain("active writer");
  await other.close();
  await sandbox.text(...archive);
  expect((await list()).threads).toMatchObject([{ threadId: own }]);
  expect((await list("--archived")).threads).toMatchObject([{ threadId, archived: true }]);
  await (await codex.otherClient()).call("thread/unarchive", { threadId });
  expect((await list("--search", "tide")).threads).toMatchObject([{ threadId, pinned: true }]);

  await client.call("codex.threads.archive", { threadId: own, confirmNoOtherRunner: true });
  await say("Still there?");
  expect(codex.last.said("user").at(-1)).toMatch(/Hello\..*Still there\?$/s);
  await sandbox.text("codex", "unarchive", own);
  expect((await list()).threads).toHaveLength(3);
  expect(await sandbox.failure("codex", "unarchive", own)).toContain("no such thread in its archive");
});

test("a running, failed or unknown thread is not archived", async () => {
  const { codex, client } = await start();
  const refusal = async (threadId: string) =>
    (await client.refusal("codex.threads.archive", { threadId, confirmNoOtherRunner: true })).message;
  const gate = new Gate();
  codex.will({ text: ["Half, ", gate, "and whole."] });
  const runId = await client.send(MAIN, "Tell it.");
  await client.event("chat", (event) => event.state === "delta");
  const [running] = (await client.call("codex.threads.list", {})).threads;
  expect(running?.status).toBe("active");
  expect(await refusal(running?.threadId ?? "")).toContain("a turn is running");
  gate.open();
  expect(textOf((await client.end(runId)).message)).toBe("Half, and whole.");

  codex.will({ failure: { code: "invalid_prompt", message: "No." } });
  await failure(client, "More.");
  expect(await refusal(running?.threadId ?? "")).toContain("its last turn failed");
  expect(await refusal("../nothing")).toContain("no such thread");
});
