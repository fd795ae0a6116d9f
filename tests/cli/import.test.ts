import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fingerprint } from "../support/files";
import { startGateway } from "../support/gateway";
import { textsOf } from "../support/messages";
import { ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import type { Report, SearchResults, SessionList } from "../support/protocol";
import { Sandbox } from "../support/sandbox";

const FERRY = ["Book the ferry.", "Booked for 09:40."] as const;

function setUp() {
  const sandbox = new Sandbox();
  const source = new OpenClawState(sandbox.path("openclaw"));
  return {
    sandbox,
    source,
    copy: () => sandbox.json<Report>("import", "--from", source.dir),
    texts: async (key: string) => textsOf(await sandbox.json("sessions", "history", key)),
    rows: async () =>
      (await sandbox.json<SessionList>("sessions", "--all-agents", "--limit", "all")).sessions,
  };
}

function writeFalseDatabase(source: OpenClawState, agent: string): string {
  const dir = join(source.dir, "agents", agent, "agent");
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "openclaw-agent.sqlite"), "A shopping list, saved over the database.\n".repeat(50));
  return "openclaw-agent.sqlite";
}

describe("by copy", () => {
  test("leaves the source as it was, and a second run adds nothing", async () => {
    const { source, copy, texts } = setUp();
    source.chat(MAIN).exchange(...FERRY);
    const before = fingerprint(source.dir);
    expect((await copy()).totals).toMatchObject({
      importedEntries: 1,
      importedTranscriptEvents: 3,
      issues: 0,
    });
    expect((await copy()).totals).toMatchObject({
      importedEntries: 0,
      importedTranscriptEvents: 0,
      issues: 0,
    });
    expect(await texts(MAIN)).toEqual(FERRY);
    expect(fingerprint(source.dir)).toEqual(before);
  });

  test("picks up only what the source gained", async () => {
    const { source, copy, texts } = setUp();
    const chat = source.chat(MAIN).exchange(...FERRY);
    await copy();
    chat.exchange("Add a bicycle.", "Added.");
    source.chat("agent:main:garden").exchange("When do I water the fig?", "On Sunday.");
    expect((await copy()).totals).toMatchObject({ importedTranscriptEvents: 5, issues: 0 });
    expect(await texts(MAIN)).toEqual([...FERRY, "Add a bicycle.", "Added."]);
    expect(await texts("agent:main:garden")).toEqual(["When do I water the fig?", "On Sunday."]);
  });

  test("keeps both sides of a chat that went on in both programs", async () => {
    const { sandbox, source, copy, texts, rows } = setUp();
    sandbox.useModel(await ModelServer.start());
    const chat = source.chat(MAIN).exchange(...FERRY);
    await copy();
    await sandbox.text("sessions", "send", MAIN, "Said in Creel.");
    await copy();
    expect(await rows()).toHaveLength(1);

    chat.exchange("Said in OpenClaw.", "Heard there.");
    await copy();
    chat.exchange("And again.", "Heard again.");
    await copy();
    const theirs = [...FERRY, "Said in OpenClaw.", "Heard there.", "And again.", "Heard again."];
    expect(await texts(MAIN)).toEqual([...FERRY, "Said in Creel.", "Reply 1."]);
    expect(await texts(`${MAIN}:openclaw`)).toEqual(theirs);
    expect(await rows()).toHaveLength(2);
  });

  test("reports a torn line by file and number, and keeps the rest", async () => {
    const { source, copy, texts } = setUp();
    const chat = source.chat(MAIN).exchange(...FERRY);
    appendFileSync(chat.file, '{"type":"message","id":"torn","mess');
    const [target] = (await copy()).targets;
    expect(target.issues).toMatchObject([{ file: expect.stringContaining(chat.sessionId), line: 4 }]);
    expect(await texts(MAIN)).toEqual(FERRY);
  });

  test("names a folder that is missing, or holds no history", async () => {
    const { sandbox, source } = setUp();
    expect(await sandbox.failure("import", "--from", source.dir)).toContain(source.dir);
    mkdirSync(source.dir);
    expect(await sandbox.failure("import", "--from", source.dir)).toContain(source.dir);
  });

  test("fails on a file that is no database when there is nothing else to read", async () => {
    const { sandbox, source } = setUp();
    const file = writeFalseDatabase(source, "main");
    const message = await sandbox.failure("import", "--from", source.dir);
    expect(message).toContain(file);
    expect(message).toMatch(/not an? (SQLite )?database/i);
  });

  test("reports a file that is no database, and imports the other agents", async () => {
    const { source, copy, texts } = setUp();
    const file = writeFalseDatabase(source, "broken");
    source.chat(MAIN).exchange(...FERRY);
    const issues = (await copy()).targets.flatMap((target) => target.issues);
    expect(issues).toMatchObject([{ file: expect.stringContaining(file) }]);
    expect(await texts(MAIN)).toEqual(FERRY);
  });
});

describe.each([
  ["with no gateway", false],
  ["through a running gateway", true],
])("in place, %s", (_, running) => {
  test("archives the originals byte for byte and lists the moves in a manifest", async () => {
    const { sandbox, texts } = setUp();
    if (running) await startGateway(sandbox);
    const state = new OpenClawState(sandbox.stateDir);
    const chats = [state.chat(MAIN).exchange(...FERRY), state.chat("agent:work:main").exchanges(2)];
    const originals = new Map(chats.map((chat) => [chat.file, readFileSync(chat.file, "utf8")]));
    const index = readFileSync(join(state.sessionsDir(), "sessions.json"), "utf8");
    const doctor = () =>
      sandbox.json<Report & { migrationRun: { manifestPath: string } }>(
        ...["doctor", "--session-sqlite", "import", "--session-sqlite-all-agents"],
      );

    const { totals, migrationRun } = await doctor();
    expect(totals).toMatchObject({ importedEntries: 2, importedTranscriptEvents: 8, issues: 0 });
    const manifest: { targets: { completedMoves: { sourcePath: string; archivePath: string }[] }[] } =
      JSON.parse(readFileSync(migrationRun.manifestPath, "utf8"));
    const moves = manifest.targets.flatMap((target) => target.completedMoves);
    const archived = new Map(moves.map((move) => [move.sourcePath, readFileSync(move.archivePath, "utf8")]));
    expect(archived).toEqual(originals);
    for (const move of moves) {
      expect(move.archivePath).toContain("session-sqlite-import-archive");
      expect(existsSync(move.sourcePath)).toBe(false);
    }
    expect(readFileSync(join(state.sessionsDir(), "sessions.json"), "utf8")).toBe(index);

    expect((await doctor()).totals).toMatchObject({ importedTranscriptEvents: 0, issues: 0 });
    expect(await texts(MAIN)).toEqual(FERRY);
  });
});

test("the samples can be listed, read and searched with no model", async () => {
  const { sandbox, rows, texts } = setUp();
  expect((await sandbox.json<Report>("import", "--samples")).totals.issues).toBe(0);
  const samples = await rows();
  expect(samples.length).toBeGreaterThan(2);
  expect(samples.filter((row) => row.totalTokens === 0)).toEqual([]);

  const [opening] = await texts(samples[0].key);
  const { results } = await sandbox.json<SearchResults>("sessions", "search", opening.slice(0, 60));
  expect(results.map((hit) => hit.sessionKey)).toContain(samples[0].key);

  expect((await sandbox.json<Report>("import", "--samples")).totals.importedTranscriptEvents).toBe(0);
  expect(await rows()).toHaveLength(samples.length);
});
