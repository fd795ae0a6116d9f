import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { filler, textsOf } from "../support/messages";
import { ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import type {
  AgentList,
  Compacted,
  History,
  Report,
  SearchResults,
  SessionList,
  Status,
} from "../support/protocol";
import { Sandbox } from "../support/sandbox";

const GARDEN = "agent:main:garden";
const WORK = "agent:work:main";
const OLD = "agent:main:old";

describe.each([
  ["with no gateway", false],
  ["through a running gateway", true],
])("%s", (_, running) => {
  async function withChats() {
    const sandbox = new Sandbox();
    const model = await ModelServer.start();
    sandbox.useModel(model, { compaction: { keepRecentTokens: 600 } });
    sandbox.env.MODEL_KEY = "key-from-the-environment";
    const gateway = running ? await startGateway(sandbox) : undefined;
    const source = new OpenClawState(sandbox.path("openclaw"));
    source.chat(OLD, { updatedAt: Date.now() - 7 * 86_400_000 }).exchange("Is it filed?", "Long ago.");
    source.chat(WORK).exchange("When is the ferry audit?", "In March.");
    source.chat(GARDEN, { label: "Garden" }).exchanges(12, 800);
    source.chat(MAIN).exchange("Book the ferry.", "Booked for 09:40.");
    const report = await sandbox.json<Report>("import", "--from", source.dir);
    expect(report.totals).toMatchObject({ targets: 2, importedEntries: 4, issues: 0 });
    return { sandbox, model, gateway };
  }

  test("status counts the chats, names the fullest and says whether a gateway answers", async () => {
    const { sandbox } = await withChats();
    expect(await sandbox.json<Status>("status")).toMatchObject({
      stateDir: sandbox.stateDir,
      gateway: { reachable: running },
      sessions: { count: 4, fullest: [{ key: GARDEN }, {}, {}] },
      problems: [],
    });
    expect(await sandbox.text("status")).toContain(sandbox.stateDir);
  });

  test("sessions lists newest first, by agent, limit and recent activity", async () => {
    const { sandbox } = await withChats();
    const list = (...args: string[]) => sandbox.json<SessionList>("sessions", ...args);
    const keys = async (...args: string[]) => (await list(...args)).sessions.map((row) => row.key);
    expect(await keys("--all-agents", "--limit", "all")).toEqual([MAIN, GARDEN, WORK, OLD]);
    expect(await keys("--agent", "work")).toEqual([WORK]);
    expect(await keys("--agent", "main", "--active", "1440")).toEqual([MAIN, GARDEN]);
    expect(await list("--all-agents", "--limit", "1")).toMatchObject({
      count: 1,
      totalCount: 4,
      hasMore: true,
    });
    expect(await sandbox.text("sessions")).toMatch(/agent:main:garden.*\d+%|\d+%.*agent:main:garden/);
  });

  test("history and search show what was said", async () => {
    const { sandbox } = await withChats();
    const history = await sandbox.json<History>("sessions", "history", "main");
    expect(textsOf(history)).toEqual(["Book the ferry.", "Booked for 09:40."]);
    expect(await sandbox.text("sessions", "history", MAIN)).toMatch(/Book the ferry\..*Booked for 09:40\./s);

    const search = (...args: string[]) => sandbox.json<SearchResults>("sessions", "search", ...args);
    expect((await search("ferry")).results.map((hit) => hit.sessionKey).sort()).toEqual([MAIN, WORK]);
    expect((await search("ferry", "--limit", "1")).results).toHaveLength(1);
    expect(await sandbox.text("sessions", "search", "ferry audit")).toContain("When is the");
  });

  test("send prints the reply and stores the turn", async () => {
    const { sandbox, model, gateway } = await withChats();
    model.willReply("Bicycle ", "added.");
    expect(await sandbox.text("sessions", "send", MAIN, "Add a bicycle.")).toContain("Bicycle added.");
    const texts = ["Book the ferry.", "Booked for 09:40.", "Add a bicycle."];
    expect(textsOf(model.lastTurn).slice(-3)).toEqual(texts);
    expect(textsOf(await sandbox.json("sessions", "history", MAIN))).toEqual([...texts, "Bicycle added."]);
    await gateway?.client.event("chat", (event) => event.sessionKey === MAIN && event.state === "final");
  });

  test("send fails with the address of a server that is down", async () => {
    const { sandbox, model } = await withChats();
    await model.stop();
    expect(await sandbox.failure("sessions", "send", MAIN, "Anyone there?")).toContain(
      new URL(model.url).host,
    );
  });

  test("compact passes on instructions, and keeps the newest messages when asked", async () => {
    const { sandbox, model } = await withChats();
    const args = ["sessions", "compact", GARDEN, "--keep-recent", "--instructions", "Mind the rhubarb."];
    const { compacted, result } = await sandbox.json<Compacted>(...args);
    expect(compacted).toBe(true);
    expect(result?.tokensAfter).toBeLessThan(result?.tokensBefore ?? 0);
    expect(textsOf(model.summaries[0]).join("\n")).toContain("Mind the rhubarb.");

    await sandbox.text("sessions", "send", GARDEN, "Go on.");
    expect(textsOf(model.lastTurn)).toContain(`Answer 12. ${filler(800)}`);
    expect(textsOf(model.lastTurn)).not.toContain("Question 1.");
  });

  test("a cleanup preview counts every chat and removes none", async () => {
    const { sandbox } = await withChats();
    const { stores } = await sandbox.json<{ stores: object[] }>(
      "sessions",
      "cleanup",
      "--dry-run",
      "--all-agents",
    );
    expect(stores).toMatchObject([
      { agentId: "main", dryRun: true, beforeCount: 3, afterCount: 3 },
      { agentId: "work", dryRun: true, beforeCount: 1, afterCount: 1 },
    ]);
    expect((await sandbox.json<Status>("status")).sessions.count).toBe(4);
  });

  test("models connect saves a model that answers, and only the name of its key", async () => {
    const { sandbox } = await withChats();
    const other = await ModelServer.start(9000);
    other.apiKey = sandbox.env.MODEL_KEY;
    const connect = ["models", "connect", "--url", other.url, "--model", other.id];
    const before = readFileSync(sandbox.settingsFile, "utf8");
    expect(await sandbox.failure(...connect)).toMatch(/key/i);
    expect(readFileSync(sandbox.settingsFile, "utf8")).toBe(before);

    const printed = await sandbox.text(...connect, "--context-window", "8000", "--key-env", "MODEL_KEY");
    expect(printed + readFileSync(sandbox.settingsFile, "utf8")).not.toContain(other.apiKey);
    other.willReply("From the other model.");
    expect(await sandbox.text("sessions", "send", MAIN, "Who is this?")).toContain("From the other model.");
    expect((await sandbox.json<Status>("status")).sessions.defaults.contextTokens).toBe(8000);
  });

  test("gateway call reaches the method table", async () => {
    const { sandbox } = await withChats();
    const { agents } = await sandbox.json<AgentList>("gateway", "call", "agents.list");
    expect(agents.map((agent) => agent.id)).toEqual(["main", "work"]);
    expect(await sandbox.call("sessions.describe", { key: GARDEN })).toMatchObject({
      session: { title: "Garden", messageCount: 24 },
    });
  });

  test("a mistake exits 1 and is named", async () => {
    const { sandbox } = await withChats();
    expect(await sandbox.failure("sessions", "history", "agent:main:nowhere")).toContain(
      "agent:main:nowhere",
    );
    expect(await sandbox.failure("sessions", "compact", "agent:main:nowhere")).toContain(
      "agent:main:nowhere",
    );
    expect(await sandbox.failure("gateway", "call", "no.such.method")).toContain("no.such.method");
    expect(await sandbox.failure("gateway", "call", "status", "--params", "{oops")).toMatch(/JSON/);

    const forPeople = await sandbox.run("gateway", "call", "no.such.method");
    expect(forPeople).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("no.such.method"),
    });
  });
});
