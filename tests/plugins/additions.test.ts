import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { engine, startWithPlugin } from "../support/plugins";
import { Provider } from "../support/providers/server";
import { put } from "../support/records";
import { shown } from "../support/turns";

const STRANGER = { channel: "telegram", chatType: "group", groupId: "7", senderId: "9" } as const;

test("a plugin's tools and commands serve the owner, and nobody else", async () => {
  const register = `
    const parameters = { type: "object", properties: { place: { type: "string" } } };
    api.registerTool(({ sessionKey }) => ({ name: "tide", description: "The tide.", parameters,
      execute: async (_, { place }) => ({ content: [{ type: "text", text: "High at " + place + " for " + sessionKey }] }) }));
    api.registerTool({ name: "sink", description: "Fails.", parameters, execute() { throw new Error("Sunk") } });
    api.registerCommand({ name: "tide", description: "Tell the tide", acceptsArgs: true, handler: ({ args }) => ({ text: "Low at " + args }) });`;
  const { say, provider, client } = await startWithPlugin(register);
  provider.will("turn", {
    calls: [
      ["tide", { place: "Bergen" }],
      ["sink", {}],
    ],
  });
  expect(await say("Tide?")).toBe("Reply.");
  expect(provider.results).toEqual([`High at Bergen for ${MAIN}`, expect.stringContaining("Sunk")]);
  expect(await say("/tide Oslo")).toBe("Low at Oslo");
  expect((await client.call("commands.list", {})).commands).toContainEqual(
    expect.objectContaining({ name: "tide" }),
  );

  await client.call("chat.inbound", { ...STRANGER, message: "Hello." });
  expect(provider.lastTurn.tools).not.toContain("tide");
  expect(
    JSON.stringify(await client.call("chat.inbound", { ...STRANGER, message: "/tide Oslo" })),
  ).not.toContain("Low at");
});

const HOOKS = `
  api.on("before_prompt_build", ({ prompt }) => ({ prependContext: "About " + prompt, appendSystemContext: "Be brief." }));
  api.on("before_prompt_build", () => { throw new Error("Ignored") });
  api.on("before_tool_call", ({ toolName }) => toolName === "write" ? { block: true, blockReason: "Read only." } : { params: { path: "b.md" } });
  for (const name of ["after_tool_call", "agent_end", "session_start", "session_end", "before_reset"]) api.on(name, (event) => trace(name, event));`;

test("hooks add to a request without changing what is stored, steer tools, and hear of sessions", async () => {
  const { plugin, say, provider, client } = await startWithPlugin(HOOKS, {
    files: { "b.md": "Second file." },
  });
  provider.will("turn", {
    calls: [
      ["write", { path: "a.md", content: "x" }],
      ["read", { path: "a.md" }],
    ],
  });
  await say("Boats.");
  expect(provider.lastTurn.system).toMatch(/Be brief\.$/);
  expect(provider.lastTurn.text).toMatch(/^About Boats\.\s+Boats\./);
  expect(provider.results).toEqual([
    expect.stringContaining("Read only."),
    expect.stringContaining("Second file."),
  ]);
  expect(await shown(client)).not.toContain("About");

  const { sessionId } = await client.row(MAIN);
  await say("/new");
  const next = (await client.row(MAIN)).sessionId;
  expect(plugin.calls().slice(1)).toMatchObject([
    { name: "session_start", sessionId },
    { name: "after_tool_call", toolName: "read" },
    { name: "agent_end", success: true, messages: { length: 5 } },
    { name: "before_reset", reason: "new" },
    { name: "session_end", sessionId, reason: "new", nextSessionId: next },
    { name: "session_start", sessionId: next },
  ]);
});

test("the owner can keep a plugin's hooks from the prompt and the chat", async () => {
  const hooks = { allowPromptInjection: false, allowConversationAccess: false };
  const { plugin, say, provider } = await startWithPlugin(HOOKS, {
    plugins: { entries: { traced: { hooks } } },
  });
  await say("Boats.");
  expect([provider.lastTurn.text, plugin.calls("agent_end")]).toEqual(["Boats.", []]);
});

test("the memory slot's section reaches the owner's prompts alone, through an engine too", async () => {
  const memory = `api.registerMemoryCapability({ promptBuilder: () => ["## Memory", "The dog is Rex."] });`;
  const setup = {
    manifest: { kind: ["memory", "context-engine"] },
    plugins: { slots: { memory: "traced" } },
  };
  const { plugin, say, provider, client } = await startWithPlugin(memory, setup);
  await say("Hello.");
  expect(provider.lastTurn.system).toMatch(/## Memory\nThe dog is Rex\.$/);
  await client.call("chat.inbound", { ...STRANGER, message: "Hello." });
  expect(provider.lastTurn.system).not.toContain("Rex");

  plugin.rewrite(
    memory +
      engine(
        "assemble: (params) => ({ messages: [], systemPromptAddition: sdk.buildMemorySystemPromptAddition(params) })",
      ),
  );
  await client.call("plugins.retry", { id: "traced" });
  await client.call("plugins.select", { slot: "contextEngine", id: "traced" });
  await say("Hello.");
  expect(provider.lastTurn.system).toMatch(/^## Memory\nThe dog is Rex\.\n\n(?!.*Rex)/s);
});

test.each([
  [{}, "allowModelOverride"],
  [{ config: { summaryModel: "second/strict-model" } }, "second: Reply."],
  [{ llm: { allowModelOverride: true } }, "second: Reply."],
  [{ llm: { allowModelOverride: true, allowedModels: ["first/strict-model"] } }, "allowModelOverride"],
])("with the entry %j, asking another model gives %s", async (entry, said) => {
  const register = `api.registerCommand({ name: "ask", handler: async () => {
    const { provider, text } = await api.runtime.llm.complete({ model: "second/strict-model", messages: [{ role: "user", content: "Hi." }] });
    return { text: provider + ": " + text };
  } })`;
  const { say } = await startWithPlugin(register, {
    others: { second: await Provider.start() },
    plugins: { entries: { traced: entry } },
  });
  expect(await say("/ask")).toContain(said);
});

test("a plugin runs a subagent of its own, reads its answer and deletes it", async () => {
  const register = `api.registerCommand({ name: "delegate", handler: async () => {
    const [{ subagent }, sessionKey] = [api.runtime, "agent:main:subagent:own"];
    const { status } = await subagent.waitForRun(await subagent.run({ sessionKey, message: "Count." }));
    const { messages } = await subagent.getSessionMessages({ sessionKey });
    await subagent.deleteSession({ sessionKey });
    return { text: status + " " + messages.at(-1).content[0].text };
  } })`;
  const { say, client } = await startWithPlugin(register);
  expect(await say("/delegate")).toBe("ok Reply.");
  expect((await client.call("sessions.list", {})).sessions).toMatchObject([{ key: MAIN }]);
});

test("an engine that is also the memory plugin is kept out of strangers' chats", async () => {
  const remembers = engine(
    `assemble: ({ messages }) => ({ messages, systemPromptAddition: "The dog is Rex." })`,
  );
  const { plugin, provider, client } = await startWithPlugin(remembers, {
    manifest: { kind: ["memory", "context-engine"] },
    plugins: { slots: { memory: "traced", contextEngine: "traced" } },
  });
  await client.call("chat.inbound", { ...STRANGER, message: "Hello." });
  expect(provider.lastTurn.system).not.toContain("Rex");
  expect(plugin.names).toEqual(["register"]);
});

const FLOOD = '"Boats. ".repeat(20_000)';

test.each([
  ["an engine", engine(`assemble: ({ messages }) => ({ messages, systemPromptAddition: ${FLOOD} })`)],
  ["a hook", `api.on("before_prompt_build", () => ({ appendSystemContext: ${FLOOD} }))`],
  ["a hook, to the message,", `api.on("before_prompt_build", () => ({ prependContext: ${FLOOD} }))`],
])("what %s adds cannot crowd the message out of a small window", async (_, register) => {
  const { say, provider } = await startWithPlugin(register, { window: 8000 });
  expect(await say("Hello.")).toBe("Reply.");
  expect(provider.lastTurn.text).toContain("Hello.");
  expect(provider.lastTurn.system + provider.lastTurn.text).toContain("Boats.");
});

test.each(['throw new Error("Broken")', "return new Promise(() => {})", "process.exit(1)"])(
  "a tool does not run when its guard does `%s`",
  async (body) => {
    const { say, provider, sandbox } = await startWithPlugin(
      `api.on("before_tool_call", () => { ${body} })`,
      {
        plugins: { timeoutSeconds: 1 },
      },
    );
    provider.will("turn", { calls: [["write", { path: "a.md", content: "x" }]] });
    expect(await say("Write.")).toBe("Reply.");
    expect(provider.results).toEqual([expect.stringContaining("A plugin stopped this call")]);
    expect(existsSync(sandbox.inWorkspace("a.md"))).toBe(false);
  },
);

test("Stop does not wait for a session's hooks, and plugins hear that the turn has ended", async () => {
  const register = `
    api.on("session_start", () => (trace("session_start"), new Promise(() => {})));
    api.on("agent_end", (event) => trace("agent_end", event));`;
  const { plugin, client, provider } = await startWithPlugin(register, { plugins: { timeoutSeconds: 600 } });
  const stop = async (message: string, isUnderWay: () => unknown) => {
    const runId = await client.send(MAIN, message);
    await expect.poll(isUnderWay).toBeTruthy();
    await client.call("chat.abort", { sessionKey: MAIN });
    expect((await client.end(runId)).state).toBe("aborted");
  };
  await stop("First.", () => plugin.names.includes("session_start"));
  provider.will("turn", { text: [new Gate()] });
  await stop("Second.", () => provider.requests.length);
  await expect.poll(() => plugin.calls("agent_end")).toMatchObject([{ success: false }]);
});

test("a window that a plugin's request has found out shows in the list", async () => {
  const register = `(async () => {
    while (!fs.existsSync(process.env.HOME + "/go")) await new Promise((go) => setTimeout(go, 10));
    await api.runtime.llm.complete({ messages: [{ role: "user", content: "Hi." }] });
  })()`;
  const { sandbox, client } = await startWithPlugin(register, { statedWindow: null, window: 12_345 });
  const window = async () => (await client.call("sessions.list", {})).defaults.contextTokens;
  expect(await window()).not.toBe(12_345);
  put(sandbox.path("go"), "");
  await expect.poll(window).toBe(12_345);
});
