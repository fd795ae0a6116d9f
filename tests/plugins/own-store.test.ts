import { expect, test } from "vitest";
import { textOf } from "../support/messages";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { COMMITS, engine, startWithPlugin } from "../support/plugins";
import { checkpoints } from "../support/turns";

const OWNS = { ownsCompaction: true };
/** An engine that sends only what it has been told, and knows only the providers' roles. */
const keeping = (method: string, info = {}) =>
  `const chats = {};
  const kept = (id) => (chats[id] ??= []);
  const keep = (id, messages) => kept(id).push(...messages.filter(({ role }) => /^(user|assistant|toolResult)$/.test(role)));
  ${engine(
    `assemble: ({ sessionId }) => ({ messages: kept(sessionId) }),
    ${method}: ({ sessionId, message, messages = [message], prePromptMessageCount }) =>
      (keep(sessionId, messages.slice(prePromptMessageCount)), { status: "committed" })`,
    { ...OWNS, ...info },
  )}`;

test.each([
  ["ingest", {}],
  ["afterTurn", {}],
  ["commitTurn", COMMITS],
])("through %s, a stopped turn and a subagent's answer reach the model, once", async (method, info) => {
  const { say, provider, client } = await startWithPlugin(keeping(method, info));
  const said = () => provider.lastTurn.items.map(({ text }) => text);
  provider.will("turn", { text: ["Half", new Gate()] });
  const runId = await client.send(MAIN, "Book the ferry.");
  await client.event("chat", ({ state }) => state === "delta");
  await client.call("chat.abort", { sessionKey: MAIN });
  await client.end(runId);
  await say("For Monday.");
  expect(said()).toEqual(["Book the ferry.", expect.stringContaining("Half"), "For Monday."]);

  provider.respond = ({ items }) => (items.at(-1)?.text === "Count." ? { text: "Nine boats." } : undefined);
  provider.will("turn", { calls: [["sessions_spawn", { task: "Count.", lightContext: true }]] });
  await say("Delegate.");
  await expect.poll(() => provider.lastTurn.text).toContain("Nine boats.");
  await client.idle(MAIN);
  await say("And?");
  expect(provider.lastTurn.text.match(/Book the ferry|Nine boats/g)).toHaveLength(2);
});

test("in a group, an engine is told who said what", async () => {
  const { provider, client } = await startWithPlugin(keeping("afterTurn"));
  const group = { channel: "telegram", chatType: "group", groupId: "7" } as const;
  await client.call("chat.inbound", { ...group, senderId: "8", senderName: "Ada", message: "I pay." });
  const [{ text }] = provider.lastTurn.items;
  await client.call("chat.inbound", { ...group, senderId: "9", senderName: "Bo", message: "Who pays?" });
  expect([text, provider.lastTurn.items[0].text]).toEqual([expect.stringContaining("Ada"), text]);
});

const SHORTENS = engine(
  `assemble: ({ messages }) => ({ messages: [{ role: "user", content: "Boats. ".repeat(globalThis.size ?? 1) }, ...messages.slice(-3)] })`,
  OWNS,
);

test("the memory flush reads the engine's context, not the history that it has compacted", async () => {
  const { say, provider } = await startWithPlugin(`globalThis.size = 11_000; ${SHORTENS}`, {
    past: (chat) => chat.exchanges(300, 1000),
  });
  await say("Hello.");
  const [{ items }] = provider.of("flush");
  expect(items.map(({ text }) => text.slice(0, 6))).toEqual([
    "Boats.",
    "Answer",
    "Hello.",
    "Reply.",
    "[Memor",
  ]);
});

test("a plugin that is restarted during a turn does not leave its long history to be compacted", async () => {
  const { plugin, provider, client } = await startWithPlugin(SHORTENS, {
    past: (chat) => chat.exchanges(300, 1000),
  });
  const gate = new Gate();
  provider.will("turn", { text: ["Looking.", gate], calls: [["memory_search", { query: "boats" }]] });
  const runId = await client.send(MAIN, "Look.");
  await client.event("chat", ({ state }) => state === "delta");
  await client.call("plugins.configure", { id: plugin.id, config: { depth: 2 } });
  gate.open();
  expect(textOf((await client.end(runId)).message)).toBe("Reply.");
  await client.idle(MAIN);
  expect([await checkpoints(client), provider.requests.length]).toEqual([[], 2]);
  expect(provider.lastTurn.text).toMatch(/^Boats\./);
});

test("a tool loop that outgrows the window is shortened by Creel, since the engine cannot", async () => {
  const { plugin, say, provider } = await startWithPlugin(SHORTENS, {
    window: 8000,
    files: { "a.md": "word ".repeat(1200) },
  });
  for (let step = 0; step < 8; step++) provider.will("turn", { calls: [["read", { path: "a.md" }]] });
  expect(await say("Read.")).toBe("Reply.");
  expect([provider.overflows.length, plugin.calls("compact")]).toEqual([0, []]);
  expect(provider.lastTurn.text).toMatch(/^Boats\..*Read\./s);
});
