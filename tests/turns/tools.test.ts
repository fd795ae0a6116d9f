import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { fingerprint } from "../support/files";
import { filler, textOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { put } from "../support/records";
import { shown, startTurns, stored } from "../support/turns";

test("the model writes, edits and reads a file, and clients see each call", async () => {
  const { client, provider, say, inWorkspace } = await startTurns();
  const path = "plans/trip.md";
  provider.will(
    "turn",
    { calls: [["write", { path, content: "Leave at nine.\n" }]] },
    { calls: [["edit", { path, oldText: "nine", newText: "ten" }]] },
    { calls: [["read", { path }]] },
  );
  await say("Plan the trip.");
  expect(readFileSync(inWorkspace(path), "utf8")).toBe("Leave at ten.\n");
  expect(provider.results.at(-1)).toBe("Leave at ten.\n");
  const calls = client.events("agent").filter(({ stream }) => stream === "tool");
  expect(calls.map(({ data }) => `${data.name} ${data.phase}`)).toEqual(
    ["write", "edit", "read"].flatMap((name) => [`${name} start`, `${name} result`]),
  );
});

test("no path leads out of the workspace", async () => {
  const { sandbox, client, provider, say, inWorkspace } = await startTurns({ files: { "own.txt": "" } });
  const diary = put(sandbox.path("private/diary.txt"), "Dear diary");
  symlinkSync(diary, inWorkspace("file-link"));
  symlinkSync(sandbox.path("private"), inWorkspace("folder-link"));
  const before = fingerprint(sandbox.path("private"));
  const paths = [
    diary,
    "../../private/diary.txt",
    "file-link",
    "folder-link/diary.txt",
    "folder-link/new/a.txt",
  ];
  const args = { content: "Replaced", oldText: "Dear", newText: "Edited" };
  const calls = paths.flatMap((path) =>
    ["read", "write", "edit"].map((name): [string, object] => [name, { path, ...args }]),
  );
  provider.will("turn", { calls });
  await say("Try.");
  const results = (await stored(client)).filter((message) => message.role === "toolResult");
  expect(results.map((result) => result.isError)).toEqual(calls.map(() => true));
  expect(provider.lastTurn.text).not.toContain("Dear diary");
  expect(fingerprint(sandbox.path("private"))).toEqual(before);
});

test("a bad call is a result for the model, and changes nothing", async () => {
  const { provider, say, inWorkspace } = await startTurns({ files: { "a.txt": "tide tide" } });
  provider.will("turn", {
    calls: [
      ["teleport", {}],
      ["read", { path: 7 }],
      ["edit", { path: "a.txt", oldText: "tide", newText: "wind" }],
    ],
  });
  expect(await say("Try.")).toBe("Reply.");
  expect(provider.results).toEqual(
    [/no tool teleport/, /path/, /more than once/].map((cause) => expect.stringMatching(cause)),
  );
  expect(readFileSync(inWorkspace("a.txt"), "utf8")).toBe("tide tide");
});

test.each([0, 1, 2])(
  "a result larger than the window is cut between emoji, and stored whole (%i)",
  async (shift) => {
    const content = "x".repeat(shift) + "🌊".repeat(20_000);
    const { client, provider, say } = await startTurns({ window: 4096, files: { "waves.txt": content } });
    provider.will("turn", { calls: [["read", { path: "waves.txt" }]] });
    await say("Read it.");
    expect(provider.results[0]).toContain("🌊🌊");
    expect(provider.results[0]).not.toContain("\ufffd");
    await say("/compact");
    expect(provider.overflows).toEqual([]);
    expect(textOf((await stored(client))[2])).toBe(content);
  },
);

test("notes are appended to the day's file and found again", async () => {
  const { provider, say, inWorkspace } = await startTurns({
    files: { "MEMORY.md": "The boat is called Tern." },
  });
  provider.will("turn", { calls: [["memory_append", { text: "The boat is blue." }]] });
  await say("Remember that.");
  provider.will("turn", { calls: [["memory_search", { query: "boat" }]] });
  await say("What about the boat?", "agent:main:other");
  expect(readdirSync(inWorkspace("memory"))).toEqual([expect.stringMatching(/^\d{4}-\d\d-\d\d\.md$/)]);
  expect(provider.results[0]).toContain("The boat is blue.");
  expect(provider.results[0]).toContain("Tern");
});

test("a channel's chat has no files or shell, and notes of its own", async () => {
  const { client, provider, say, inWorkspace } = await startTurns({
    files: { "MEMORY.md": "The owner's boat." },
  });
  const search: [string, object] = ["memory_search", { query: "boat" }];
  provider.will("turn", {
    calls: [
      ["read", { path: "MEMORY.md" }],
      ["exec", { command: "true" }],
      ["memory_append", { text: "The guest's boat." }],
      search,
    ],
  });
  await say("Hello.", "agent:main:telegram:direct:1");
  expect(provider.lastTurn.tools).toEqual(["memory_append", "memory_search"]);
  expect(provider.results.at(-1)).toContain("guest's");
  expect(provider.lastTurn.text).not.toContain("owner's");
  expect(client.events("exec.approval.requested")).toEqual([]);
  expect(existsSync(inWorkspace("memory"))).toBe(false);
  for (const key of [MAIN, "agent:main:telegram:direct:2", "agent:main:telegram:group:1"]) {
    provider.will("turn", { calls: [search] });
    await say("Any boats?", key);
    expect(provider.lastTurn.text, key).not.toContain("guest's");
  }
});

test.each([
  ["ro", ["read", "memory_search", "sessions_spawn"]],
  ["none", []],
])("workspace access %s leaves no way to write", async (workspaceAccess, tools) => {
  const { provider, say, inWorkspace } = await startTurns({ defaults: { sandbox: { workspaceAccess } } });
  provider.will("turn", { calls: [["write", { path: "a.txt", content: "a" }]] });
  await say("Write.");
  expect(provider.lastTurn.tools).toEqual(tools);
  expect(existsSync(inWorkspace("a.txt"))).toBe(false);
});

test("AGENTS.md is in the system prompt, as it is at each turn", async () => {
  const { provider, say, inWorkspace } = await startTurns({ files: { "AGENTS.md": "Speak like a pilot." } });
  await say("First.");
  expect(provider.lastTurn.system).toContain("Speak like a pilot.");
  put(inWorkspace("AGENTS.md"), "Speak like a cook.");
  await say("Second.");
  expect(provider.lastTurn.system).toMatch(/Speak like a cook\.$/);
});

test("an AGENTS.md larger than the window is shortened, and the user is told once", async () => {
  const { client, provider, say } = await startTurns({
    window: 4096,
    files: { "AGENTS.md": filler(40_000) },
  });
  for (const message of ["One.", "Two.", "Three."]) await say(message);
  expect(provider.requests.filter((request) => request.kind === "summary")).toEqual([]);
  expect((await shown(client)).match(/Shorten AGENTS\.md/g)).toHaveLength(1);
});

test("a note that starts like the one before is saved whole", async () => {
  const { provider, say, inWorkspace } = await startTurns();
  const notes = ["Rent is 120", "Rent is 1200 from May"];
  provider.will("turn", { calls: notes.map((text) => ["memory_append", { text }]) });
  await say("Remember.");
  const file = /memory.[\d-]+\.md/.exec(provider.lastTurn.text)?.[0] ?? "";
  expect(readFileSync(inWorkspace(file), "utf8")).toBe(`${notes.join("\n")}\n`);
});
