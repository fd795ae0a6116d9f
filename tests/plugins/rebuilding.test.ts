import { expect, test } from "vitest";
import { engine, startWithPlugin } from "../support/plugins";
import { APIS } from "../support/providers/server";

// What engines with a database of their own do, as lossless-claw does.

test.for(APIS)("messages that an engine rebuilds with few fields are valid for %s", async (api) => {
  const rebuilding = engine(`assemble: ({ messages }) => ({
    estimatedTokens: 0,
    messages: [
      { role: "user", content: "<summary>The harbour was dredged.</summary>" },
      ...messages.map(({ role, content, toolCallId }) => ({ role, content, toolCallId })),
    ],
  })`);
  const { provider, say } = await startWithPlugin(rebuilding, { api, files: { "tides.md": "Noon." } });
  provider.will("turn", { thinking: "The file will say.", calls: [["read", { path: "tides.md" }]] });
  await say("When is high tide?");
  await say("Thank you.");
  expect(provider.lastTurn.text).toContain("The harbour was dredged.");
  expect(provider.results).toEqual([expect.stringContaining("Noon.")]);
});

test("a tool can put a question to a subagent, which has the plugin's tools under its own key", async () => {
  const { provider, plugin, say } = await startWithPlugin(`
    ${engine()}
    const tool = (name, execute) => ({ name, description: name, parameters: { type: "object" }, execute });
    api.registerTool(({ sessionKey }) => tool("expand", () => "Expanded for " + sessionKey), { name: "expand" });
    api.registerTool(tool("delegate", async () => {
      const [{ subagent }, sessionKey] = [api.runtime, "agent:main:subagent:question"];
      const { runId } = await subagent.run({ sessionKey, message: "Expand it.", deliver: false, lane: "subagent" });
      const { status } = await subagent.waitForRun({ runId, timeoutMs: 60000 });
      const { messages } = await subagent.getSessionMessages({ sessionKey, limit: 80 });
      await subagent.deleteSession({ sessionKey, deleteTranscript: true });
      trace("answered", { status, messages });
      return messages.findLast(({ role }) => role === "assistant").content[0].text;
    }));`);
  provider.will("turn", { calls: [["delegate", {}]] }, { calls: [["expand", {}]] }, { text: "It was noon." });
  await say("Ask a subagent.");
  expect(provider.results).toEqual(["It was noon."]);
  const [answered] = plugin.calls("answered");
  expect(answered?.status).toBe("ok");
  expect(JSON.stringify(answered?.messages)).toContain("Expanded for agent:main:subagent:question");
});

test.each([
  ["as they came", "messages"],
  [
    "from its own store",
    `messages.map((one) => (one.role === "toolResult" ? { ...one, content: "x ".repeat(5000) } : one))`,
  ],
  [
    "with few fields",
    `messages.map(({ role, content, toolCallId }) => ({ role, toolCallId, content: toolCallId ? "x ".repeat(5000) : content }))`,
  ],
])("old tool results are pruned when an engine gives them %s", async (_, messages) => {
  const { provider, say } = await startWithPlugin(
    engine(`assemble: ({ messages }) => ({ estimatedTokens: 0, messages: ${messages} })`),
    {
      window: 64_000,
      defaults: { contextPruning: { mode: "cache-ttl" } },
      past: (chat) =>
        Array.from({ length: 9 }, () => chat.toolExchange("Look.", ["x ".repeat(5000)], "Seen.")),
    },
  );
  await say("Go on.");
  expect(provider.results[0].length).toBeLessThan(5000);
  expect(provider.results.at(-1)?.length).toBeGreaterThan(9000);
  const first = provider.lastTurn.pieces;
  await say("And on.");
  expect(provider.lastTurn.pieces.slice(0, first.length)).toEqual(first);
});
