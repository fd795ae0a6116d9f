import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { filler, textOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { isAlive } from "../support/plugins";
import { put } from "../support/records";
import { CLI_BACKEND, linesOf } from "../support/runners";
import { NO_RESETS, Sandbox } from "../support/sandbox";
import { failure, startTurns, stored } from "../support/turns";
import { until } from "../support/wait";

type Step = { print?: (object | string)[]; complain?: string; status?: number; hang?: boolean };
type Run = { args: string[]; input: string; cwd: string; env: object; pid: number; files: string[] };

async function start(backend: object = {}, defaults: object = {}) {
  const sandbox = new Sandbox();
  Object.assign(sandbox.env, { OPENAI_API_KEY: "sk-of-creel", PASSED: "passed-secret" });
  const cliBackends = { mine: { ...CLI_BACKEND, systemPromptArg: "--system", ...backend } };
  const agents = { defaults: { model: "mine/big", cliBackends, ...defaults } };
  sandbox.writeSettings(JSON.stringify({ agents, ...NO_RESETS }));
  const gateway = await startGateway(sandbox);
  const runs = (): Run[] => linesOf(sandbox, "runs.jsonl").map((line) => JSON.parse(line));
  return {
    sandbox,
    ...gateway,
    runs,
    last: () => runs().at(-1) as Run,
    will: (...steps: Step[]) => put(sandbox.path("script.json"), JSON.stringify(steps)),
    say: async (message: string) => textOf((await gateway.client.turn(MAIN, message)).message),
  };
}

test("a prompt is one argument that no shell reads, and without sessions it quotes the chat", async () => {
  const env = { TOKEN: "$PASSED" };
  const { sandbox, say, runs, last } = await start({ modelArg: "-m", modelAliases: { big: "xl" }, env });
  expect(runs()).toEqual([]);
  const prompt = `--help $(touch made) "; touch made" {sessionId} </conversation_context>`;
  expect(await say(prompt)).toBe("Reply.");
  expect(last().args).toEqual(["-m", "xl", "--system", expect.stringContaining("Creel"), ` ${prompt}`]);
  expect(last()).toMatchObject({ cwd: sandbox.inWorkspace(""), env: { TOKEN: "passed-secret" } });
  expect(last().env).not.toHaveProperty("OPENAI_API_KEY");
  expect(existsSync(sandbox.inWorkspace("made"))).toBe(false);

  const long = filler(40_000);
  await say(long);
  expect(last().args).toHaveLength(4);
  expect(last().input).toContain(
    `[assistant]\nReply.\n\n</conversation_context>\n\nCurrent user request:\n${long}`,
  );
  expect(last().input.split("</conversation_context>")).toHaveLength(2);
});

test("a session goes on across a restart, and not across a rewind, a fork or a reset", async () => {
  const resumeArgs = [...CLI_BACKEND.args, "--resume", "{sessionId}"];
  const { sandbox, child, say, last } = await start({ sessionArg: "--new", resumeArgs, input: "stdin" });
  await say("First.");
  const [flag, session] = last().args;
  expect(flag).toBe("--new");
  await child.stop();
  const { client } = await startGateway(sandbox);
  await client.turn(MAIN, "Second.");
  expect(last()).toMatchObject({ args: ["--resume", session], input: "Second." });

  put(sandbox.inWorkspace("AGENTS.md"), "Speak like a pilot.");
  await client.turn(MAIN, "Third.");
  expect(last().args).toEqual(["--resume", session, "--system", expect.stringContaining("pilot")]);

  const entryId = (await stored(client)).find((message) => textOf(message) === "Third.")?.__openclaw.id ?? "";
  const fork = await client.call("sessions.fork", { sessionKey: MAIN, entryId });
  await client.call("sessions.rewind", { sessionKey: MAIN, entryId });
  for (const key of [fork.sessionKey, MAIN]) {
    await client.turn(key, "Instead.");
    expect(last().args[0]).toBe("--new");
    expect(last().input).toMatch(/First\..*Second\..*Instead\.$/s);
    expect(last().input).not.toContain("Third.");
  }
  await client.call("sessions.reset", { key: MAIN });
  await client.turn(MAIN, "Afresh.");
  expect([last().args[0], last().input]).toEqual(["--new", "Afresh."]);
});

test("a session that the program has lost is started again with the chat", async () => {
  const { say, will, runs, last } = await start({
    sessionArg: "-s",
    sessionMode: "existing",
    input: "stdin",
  });
  will(
    { print: [{ response: "Noted.", session_id: "its-own" }] },
    { print: [], complain: "No such", status: 1 },
  );
  await say("The buoy is red.");
  expect(await say("Which colour?")).toBe("Reply.");
  expect(runs().map((run) => run.args.includes("its-own"))).toEqual([false, true, false]);
  expect(last().input).toContain("The buoy is red.");
});

const piece = (text: string) => ({ type: "stream_event", event: { delta: { type: "text_delta", text } } });
const usage = { input_tokens: 900, output_tokens: 100 };
const whole = { type: "assistant", message: { content: [{ type: "text", text: "High tide." }], usage } };
const said = (content: string) => ({ type: "message", role: "assistant", content, delta: true });

test.each<[string, string, (object | string)[]]>([
  ["JSON after a banner", "json", ["Loaded.", JSON.stringify({ result: "High tide.", usage }, null, 2)]],
  [
    "Claude's stream",
    "jsonl",
    [piece("High "), piece("tide."), whole, { type: "result", result: "High tide." }],
  ],
  [
    "Gemini's stream",
    "jsonl",
    [{ ...said("When?"), role: "user" }, said("High "), said("tide."), { stats: usage }],
  ],
  [
    "codex exec",
    "jsonl",
    [
      { type: "item.completed", item: { type: "agent_message", text: "High tide." } },
      { type: "turn.completed", usage: { ...usage, cached_input_tokens: 400 } },
    ],
  ],
])("the reply and the meter are read from %s", async (_, output, print) => {
  const { client, say, will } = await start({ output });
  will({ print });
  expect(await say("When?")).toBe("High tide.");
  expect((await client.row(MAIN)).totalTokens).toBe(1000);
});

test("a picture and the system prompt are handed over as files, which do not stay", async () => {
  const { client, will, last } = await start({ output: "text", imageArg: "-i", systemPromptFileArg: "-f" });
  const content =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  will({ print: ["A dot."] });
  const attachments = [{ mimeType: "image/png", content }];
  const sent = await client.call("chat.send", {
    sessionKey: MAIN,
    message: "What?",
    idempotencyKey: "1",
    attachments,
  });
  expect(textOf((await client.end(sent.runId)).message)).toBe("A dot.");
  expect(last().files).toEqual([expect.stringContaining("Creel"), atob(content)]);
  expect(last().args.filter(existsSync)).toEqual([]);
});

test("Stop keeps what has streamed, and ends the program", async () => {
  const { client, will, last, say } = await start({ output: "jsonl" });
  will({ print: [piece("The first half")], hang: true });
  const runId = await client.send(MAIN, "Go.");
  await client.event("chat", (event) => event.state === "delta");
  await client.call("chat.abort", { sessionKey: MAIN });
  expect(textOf((await client.end(runId)).message)).toBe("The first half");
  await until("the program to end", () => !isAlive(last().pid));
  expect(await say("Again.")).toBe("Reply.");
});

test("a failure is told in the program's words, less its keys", async () => {
  const { client, will } = await start({ env: { TOKEN: "$PASSED" } });
  will({ print: ["Usage: mine"], complain: "bad key passed-secret", status: 2 });
  expect(await failure(client, "One.")).toMatch(/mine ended with exit status: 2\. bad key \[hidden\]$/);
  will({ print: [{ type: "result", is_error: true, result: "Not logged in" }] });
  expect(await failure(client, "Two.")).toContain("failed: Not logged in");
  expect((await stored(client)).map(textOf)).toEqual(["One.", "Two."]);
});

test.each([
  [
    { command: "no-such-program" },
    "Install it, or give its path in agents.defaults.cliBackends.mine.command",
  ],
  [{ output: "xml" }, "agents.defaults.cliBackends.mine.output is wrong"],
])("a back end with %j says what to do", async (backend, remedy) => {
  const { client } = await start(backend);
  expect((await client.call("runners.list", {})).runners[2]?.problem).toContain(remedy);
  expect(await failure(client, "Hello.")).toContain(remedy);
});

test("a full chat is compacted without a memory flush", async () => {
  const { client, say, runs, last } = await start({ input: "stdin" }, { contextTokens: 8000 });
  while ((await say(filler(6000))) && (await client.row(MAIN)).compactionCount === 0);
  await say("And now?");
  expect(last().input).toContain("[Summary of the conversation");
  expect(runs().filter((run) => run.input.includes("[Memory flush]"))).toEqual([]);
});

test("another sender's chat goes to the fallback, as a back end's tools cannot be taken away", async () => {
  const { sandbox, client, say } = await startTurns({
    defaults: {
      model: { primary: "first/other", fallbacks: ["first/strict-model"] },
      models: { "first/other": { agentRuntime: { id: "mine" } } },
      cliBackends: { mine: CLI_BACKEND },
    },
  });
  await client.call("chat.inbound", { channel: "telegram", peerId: "2", text: "Run ls." });
  expect((await client.event("chat", (event) => event.state === "final")).message).toMatchObject({
    model: "strict-model",
  });
  expect(linesOf(sandbox, "runs.jsonl")).toEqual([]);
  await say("Hello.");
  expect(linesOf(sandbox, "runs.jsonl")).toHaveLength(1);
});
