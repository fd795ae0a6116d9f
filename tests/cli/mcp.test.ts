import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway";
import { ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { binary, Sandbox } from "../support/sandbox";

const WORK = "agent:work:main";

async function withChats(): Promise<Sandbox> {
  const sandbox = new Sandbox();
  const source = new OpenClawState(sandbox.path("openclaw"));
  source
    .chat(MAIN, { label: "Island trip" })
    .exchange("Where is the barometer?", "In the hall.")
    .exchanges(30);
  source.chat(WORK).exchange("Order a barometer.", "Ordered.");
  await sandbox.text("import", "--from", source.dir);
  sandbox.useModel(await ModelServer.start());
  return sandbox;
}

/** The official client, on a `creel mcp` of its own. */
async function connect(sandbox: Sandbox, ...flags: string[]) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: binary("creel"), args: ["mcp", ...flags], env: sandbox.env }),
  );
  onTestFinished(() => client.close());
  const use = async (name: string, args: Record<string, unknown> = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const [{ text }] = content as { text: string }[];
    return isError ? { failure: text } : JSON.parse(text);
  };
  return { client, use };
}

test.each(["alone", "through a gateway"])("history is listed, searched and fetched %s", async (way) => {
  const sandbox = await withChats();
  if (way !== "alone") await startGateway(sandbox);
  const { client, use } = await connect(sandbox);
  const { tools } = await client.listTools();
  expect(Object.fromEntries(tools.map((tool) => [tool.name, tool.annotations?.readOnlyHint]))).toEqual({
    search_history: true,
    fetch_messages: true,
    list_chats: true,
  });
  expect((await use("list_chats", { search: "island" })).chats).toMatchObject([
    { sessionKey: MAIN, messages: 62 },
  ]);
  expect((await use("search_history", { query: "barometer" })).results).toHaveLength(2);

  const [hit] = (await use("search_history", { query: "barometer", sessionKey: MAIN })).results;
  const { sessionKey, sessionId, messageId } = hit;
  const around = await use("fetch_messages", { sessionKey, sessionId, messageId, limit: 4 });
  expect(around.messages.slice(0, 2)).toMatchObject([
    { messageId, role: "user", text: "Where is the barometer?", time: hit.time },
    { role: "assistant", text: "In the hall." },
  ]);
  const newest = await use("fetch_messages", { sessionKey, limit: 60 });
  expect(newest.hasOlder).toBe(true);
  const oldest = await use("fetch_messages", { sessionKey, beforeSeq: newest.messages[0].seq });
  expect(oldest).toEqual({ messages: around.messages.slice(0, 2), hasOlder: false });

  expect(await use("fetch_messages", { sessionKey: "nope" })).toEqual({
    failure: expect.stringContaining("no such chat"),
  });
  expect(await use("search_history", { query: 7 })).toHaveProperty("failure");
  await expect(use("chat.send")).rejects.toThrow(/no tool/);
});

test("a gateway can start and stop while it serves, and what is said meanwhile is found", async () => {
  const sandbox = await withChats();
  const { use } = await connect(sandbox);
  const hits = async (query: string) => (await use("search_history", { query })).results;
  expect(await hits("lighthouse")).toEqual([]);
  const { client, child } = await startGateway(sandbox);
  await client.turn("main", "Paint the lighthouse.");
  expect(await hits("lighthouse")).toHaveLength(1);

  const joined = await connect(sandbox);
  await child.stop();
  expect(await joined.use("search_history", { query: "lighthouse" })).toMatchObject({
    results: [{ sessionKey: MAIN }],
  });
});

test("with --agent, no other agent's words can be reached", async () => {
  const sandbox = await withChats();
  const [{ sessionId }] = (await sandbox.call("sessions.search", { query: "hall" })).results;
  const { use } = await connect(sandbox, "--agent", "work");
  expect((await use("list_chats")).chats).toMatchObject([{ sessionKey: WORK }]);
  expect((await use("search_history", { query: "barometer" })).results).toMatchObject([{ sessionKey: WORK }]);
  const tries = [
    use("search_history", { query: "barometer", sessionKey: MAIN }),
    use("fetch_messages", { sessionKey: MAIN, limit: 100 }),
    use("fetch_messages", { sessionKey: WORK, sessionId, limit: 100 }),
  ];
  expect(JSON.stringify(await Promise.all(tries))).not.toContain("Where is");
});
