import { expect, test } from "vitest";
import { filler, textOf } from "../support/messages";
import { Gate } from "../support/model";
import { type Chat, MAIN } from "../support/openclaw";
import { checkpoints, startTurns } from "../support/turns";
import { until } from "../support/wait";

const past = (chat: Chat) =>
  chat.exchange("Deploy build 9f8e7d6c5b to the harbour.", "Deployed.").exchanges(6, 1200);
const hard = { key: MAIN, keepRecent: false };
const HEADINGS = ["Decisions", "Open TODOs", "Constraints/Rules", "Pending user asks", "Exact identifiers"];
const sound = `${HEADINGS.map((heading) => `## ${heading}\nNone.`).join("\n")}\nQuestion 6. 9f8e7d6c5b`;

test.each(["fails", "is absent", "writes nothing", "falls silent"])(
  "when the model %s, the checkpoint is made without it and says so",
  async (trouble) => {
    const compaction = trouble === "falls silent" ? { timeoutSeconds: 1 } : {};
    const { client, provider, say } = await startTurns({ past, compaction });
    const { sessionId } = await client.row(MAIN);
    if (trouble === "fails") provider.will("summary", { status: 400, message: "Not today" });
    else if (trouble === "is absent") await provider.stop();
    else provider.will("summary", { text: trouble === "falls silent" ? ["Half a", new Gate()] : [] });
    expect(await say("/compact")).toContain("without a model");
    expect(await checkpoints(client)).toMatchObject([
      { withoutModel: expect.any(String), summary: expect.stringContaining("9f8e7d6c5b") },
    ]);
    expect((await client.row(MAIN)).sessionId).toBe(sessionId);
  },
);

test.each(["finished", "cancelled"])(
  "a message sent during a compaction is answered once that is %s",
  async (end) => {
    const { client, provider } = await startTurns({ past });
    const gate = new Gate();
    provider.will("summary", { text: ["A slow ", gate, "summary."] });
    const compacting = await client.send(MAIN, "/compact");
    await client.event("session.operation", (event) => event.phase === "progress" && event.steps === 1);
    await until("the summary to start", () => provider.of("summary")[0]);
    const waiting = await client.send(MAIN, "Meanwhile.");
    expect((await client.history(MAIN)).queued).toHaveLength(1);
    if (end === "finished") gate.open();
    else await client.request("chat.abort", { sessionKey: MAIN, runId: compacting });
    expect(textOf((await client.end(waiting)).message)).toBe("Reply.");
    expect(provider.lastTurn.text.includes("A slow summary.")).toBe(end === "finished");
  },
);

test("safeguard takes a sound summary at once, and quotes the last turns", async () => {
  const { client, provider } = await startTurns({
    past,
    compaction: { mode: "safeguard", recentTurnsPreserve: 2 },
  });
  provider.will("summary", { text: sound });
  const { result } = await client.call("sessions.compact", hard);
  expect(provider.of("summary")).toHaveLength(1);
  expect(result?.summary).toMatch(/^## Decisions.*Answer 5\..*Answer 6\./s);
  expect(result?.summary).not.toContain("Answer 4.");
});

test("safeguard asks again, naming what was missing", async () => {
  const { client, provider } = await startTurns({ past, compaction: { mode: "safeguard" } });
  provider.will("summary", { text: "Vague." }, { text: sound });
  const { result } = await client.call("sessions.compact", hard);
  expect(provider.of("summary")[1].text).toMatch(/fell short.*## Decisions.*9f8e7d6c5b/s);
  expect(result?.summary).toContain(sound);
});

test.each([
  [{ maxRetries: 2 }, 3],
  [{ maxRetries: 50 }, 4],
  [{ enabled: false }, 1],
])(
  "with the guard at %j, the last of %i poor summaries is kept and gets the identifiers",
  async (qualityGuard, count) => {
    const { client, provider } = await startTurns({ past, compaction: { mode: "safeguard", qualityGuard } });
    const { result } = await client.call("sessions.compact", hard);
    expect(provider.of("summary")).toHaveLength(count);
    expect(result?.summary).toMatch(new RegExp(`^Digest ${count}\\..*9f8e7d6c5b`, "s"));
    expect(result?.withoutModel).toBeUndefined();
  },
);

test("a custom identifier policy replaces the strict one", async () => {
  const compaction = {
    mode: "safeguard",
    identifierPolicy: "custom",
    identifierInstructions: "Keep boat names.",
  };
  const { client, provider } = await startTurns({ past, compaction });
  const { result } = await client.call("sessions.compact", hard);
  expect(provider.of("summary")[0].text).toContain("Keep boat names.");
  expect(result?.summary).not.toContain("9f8e7d6c5b");
});

test.each([[["red lines"]], [[]], [undefined]])(
  "postCompactionSections %j",
  async (postCompactionSections) => {
    const files = {
      "AGENTS.md": "## Red Lines\nNever sail in fog.\n### Night\nNor at night.\n## Style\nBe terse.\n",
    };
    const { provider, say } = await startTurns({ past, files, compaction: { postCompactionSections } });
    for (const message of ["/compact", "Go on."]) await say(message);
    const { text } = provider.lastTurn;
    expect(/Never sail in fog.*Nor at night/s.test(text)).toBe(Boolean(postCompactionSections?.length));
    expect(text).not.toContain("Be terse.");
  },
);

test("Chinese text is measured, cut and summarised by its real size", async () => {
  const write = (chat: Chat) => {
    for (let n = 0; n < 40; n++) chat.exchange("潮水几点来", "中午涨潮船都转向".repeat(125));
  };
  const { client, provider, say } = await startTurns({ window: 16_000, past: write });
  expect((await client.row(MAIN)).totalTokens).toBeGreaterThan(35_000);
  expect(await say("然后呢")).toBe("Reply.");
  expect(provider.overflows).toEqual([]);
  expect(provider.of("summary").at(-1)?.text).toContain("Digest");
});

test("a message far larger than the window is summarised in stages that fit", async () => {
  const { client, provider } = await startTurns({
    window: 4096,
    past: (chat) => chat.exchange(filler(30_000), "Noted."),
  });
  const { result } = await client.call("sessions.compact", hard);
  expect(provider.of("summary").length).toBeGreaterThan(1);
  expect(provider.overflows).toEqual([]);
  expect(result?.withoutModel).toBeUndefined();
});

test("a summary may take longer than the timeout, as long as it keeps coming", async () => {
  const { client, provider } = await startTurns({ past, compaction: { timeoutSeconds: 3 } });
  const gates = Array.from({ length: 40 }, () => new Gate());
  provider.will("summary", { text: gates.flatMap((gate) => ["word ", gate]) });
  const compacting = client.call("sessions.compact", hard);
  await until("the summary to start", () => provider.of("summary")[0]);
  const pace = setInterval(() => gates.shift()?.open(), 100);
  const { result } = await compacting.finally(() => clearInterval(pace));
  expect(result?.summary.split("\n")[0]).toBe("word ".repeat(40).trim());
});

test("a chat too large for the window is answered even if it cannot be summarised", async () => {
  const { client, provider, say } = await startTurns({
    window: 4096,
    past: (chat) => past(chat).exchanges(30, 1200),
  });
  provider.will("summary", { status: 400, message: "Not today" });
  expect(await say("Go on.")).toBe("Reply.");
  expect(await checkpoints(client)).toMatchObject([{ withoutModel: expect.stringContaining("Not today") }]);
});
