import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { DAY, Life } from "../support/life";
import { filler, textsOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { put } from "../support/records";
import { bringPast, expectSame, preview, startRecalling } from "./setup";

const chat = { sessionKey: MAIN };
const inForce = async (life: Life) => (await life.call("compaction.list", chat)).compactions[0];

async function longChat(compaction: object = {}): Promise<Life> {
  const life = await Life.start({ compaction: { keepRecentTokens: 1000, ...compaction } });
  await bringPast(life, (past) => past.exchange("Fix parseTide.", filler(3000)).exchanges(40, 400));
  return life;
}

test("a preview changes nothing, and exactly its summary and cut are then stored", async () => {
  const life = await longChat();
  const before = await preview(life);
  const { draft } = await life.call("compaction.preview", chat);
  if (!draft) throw new Error("Nothing to compact");
  expect(await preview(life)).toEqual(before);
  expect(draft.cut.largestLeft[0].headline).toMatch(/^The tide came in/);
  expect(draft.cut.leftMessages).toBeGreaterThan(50);

  await life.tell(MAIN, "Said after the preview.");
  const { compactions } = await life.call("compaction.apply", { ...chat, ...draft });
  expect(compactions).toMatchObject([{ summary: draft.summary, cut: draft.cut, inForce: true }]);
  expect(life.provider.of("summary")).toHaveLength(1);
  await life.tell(MAIN, "Go on.");
  expect(life.provider.lastTurn.text).toContain(draft.summary);
  expect(life.provider.lastTurn.text).toContain("Said after the preview.");
  expect(await life.refusal("compaction.apply", { ...chat, ...draft })).toContain("Preview it again");
});

test.each([false, true])(
  "after an undo the next request is as it was before (truncating: %s)",
  async (truncateAfterCompaction) => {
    const life = await longChat({ truncateAfterCompaction });
    life.provider.will("turn", { thinking: "Hm.", calls: [["read", { path: "." }]] });
    await life.tell(MAIN, "Look around.");
    const [before, row] = [await preview(life, "Next."), await life.client.row(MAIN)];
    await life.call("sessions.compact", { key: MAIN });
    await life.call("compaction.edit", { ...chat, summary: "Shorter." });
    expect((await inForce(life)).cut.leftMessages).toBeGreaterThan(50);
    expect(await life.call("compaction.undo", chat)).toEqual({ compactions: [] });

    const { sessionId, totalTokens, compactionCount } = row;
    expect(await life.client.row(MAIN)).toMatchObject({ sessionId, totalTokens, compactionCount });
    await life.call("store.rebuild", {});
    expect(await preview(life, "Next.")).toEqual(before);
    await life.tell(MAIN, "Next.");
    expect(life.provider.lastTurn.pieces.slice(0, -2)).toEqual(life.provider.of("turn").at(-2)?.pieces);
    expect(await life.refusal("compaction.undo", chat)).toContain("not in force");
  },
);

test.each([false, true])(
  "an undo keeps what was said since, and brings back the earlier summary (truncating: %s)",
  async (truncateAfterCompaction) => {
    const life = await longChat({ truncateAfterCompaction });
    await life.call("sessions.compact", { key: MAIN });
    const first = await inForce(life);
    await life.tell(MAIN, "Between the two.");
    const before = textsOf(await preview(life));
    await life.call("sessions.compact", { key: MAIN, keepRecent: false });
    await life.tell(MAIN, "After the second.");
    expect(await life.refusal("compaction.undo", { ...chat, id: first.id })).toContain("not in force");

    await life.text("sessions", "compactions", MAIN, "--undo");
    expect(textsOf(await preview(life))).toEqual([...before, "After the second.", "Reply."]);
    expect(await inForce(life)).toEqual(first);
    const fork = await life.call("sessions.create", { parentSessionKey: MAIN, fork: true });
    expect((await life.call("context.preview", { sessionKey: fork.key })).messages).toEqual(
      (await preview(life)).messages,
    );
  },
);

test("the command line previews, applies and edits", async () => {
  const life = await longChat();
  await life.stop();
  const saved = put(
    life.path("draft.json"),
    await life.text("sessions", "compactions", MAIN, "--preview", "--json"),
  );
  expect(await life.text("sessions", "compactions", MAIN)).toContain("No compaction");
  expect(await life.text("sessions", "compactions", MAIN, "--apply", saved)).toMatch(
    /Kept from[\s\S]*Digest 1\./,
  );
  const { cut } = await inForce(life);
  await life.text(
    "sessions",
    "compactions",
    MAIN,
    "--edit",
    put(life.path("summary.md"), "We fixed the tides."),
  );
  expect((await life.call("compaction.list", chat)).compactions).toMatchObject([{ reason: "edit", cut }]);
  expect(textsOf(await preview(life))[0]).toContain("We fixed the tides.");
  for (const text of [" ", filler(90_000)]) {
    expect(
      await life.failure("sessions", "compactions", MAIN, "--edit", put(life.path("bad.md"), text)),
    ).toContain("A summary must");
  }
});

test.each(["with", "without"])(
  "%s a model, the ledger carries names through compactions, and no secret",
  async (model) => {
    const life = await Life.start();
    const compact = async () => {
      if (model === "without") life.provider.will("summary", { status: 400, message: "No." });
      return (await life.call("sessions.compact", { key: MAIN })).result?.summary ?? "";
    };
    await bringPast(life, (past) =>
      past
        .toolExchange("Look.", ["fn parse_tide()\nAPI_KEY=sk-live-Ab12Cd34Ef56Gh78"], "Seen.")
        .event({ type: "compaction", summary: "Another program's summary." })
        .exchange("Log in with password: blue_Heron42", "Done."),
    );
    for (const name of ["highWater", "ebb_table.csv"]) {
      await life.tell(MAIN, "Go on.");
      life.provider.will("turn", { text: `${filler(2000)} It is ${name}.` });
      await life.tell(MAIN, "Which one?");
      expect(await compact()).toContain(name);
    }
    const { summary } = await inForce(life);
    for (const name of ["parse_tide", "highWater", "Files read:\n- tides.txt"])
      expect(summary).toContain(name);
    expect(summary).not.toMatch(/Ab12Cd34|Heron42/);
    expect(summary.split("## Names in use")).toHaveLength(2);
    expect(life.provider.of("summary").at(-1)?.text).not.toContain("parse_tide");
  },
);

test("a pinned message stays through compactions and automatic resets, until it is unpinned or the chat starts afresh", async () => {
  const [life, rule] = [await startRecalling(), "Never book a night ferry."];
  await life.tell(MAIN, rule);
  const [messageId, before] = [await life.idOf(rule), await preview(life)];
  await life.text("sessions", "pin-message", MAIN, messageId);
  expect(await preview(life)).toMatchObject({ messages: before.messages, pins: [{ messageId }] });
  const sends = async (message: string) => {
    await life.tell(MAIN, message);
    return life.provider.lastTurn.text.split(rule).length - 1;
  };
  for (const message of ["Hello.", "Which ferry, then?"]) {
    await life.call("sessions.compact", { key: MAIN });
    expect(await sends(message)).toBe(1);
  }
  life.advance(DAY);
  expect(await sends("Hi.")).toBe(1);
  const shown = await preview(life, "OK.");
  expect(shown.parts.pinned).toBeGreaterThan(0);
  await sends("OK.");
  expectSame(shown, life.provider.lastTurn);

  await life.text("sessions", "unpin-message", MAIN, messageId);
  expect(await sends("Thanks.")).toBe(0);
  await life.call("context.pin", { ...chat, messageId, pinned: true });
  await life.tell(MAIN, "/new");
  expect(await sends("Hello.")).toBe(0);
});

test("a pin that is too large, or of no message, is refused", async () => {
  const life = await Life.start();
  await life.tell(MAIN, filler(20_000));
  const refusal = (messageId: string) => life.refusal("context.pin", { ...chat, messageId, pinned: true });
  expect(await refusal(await life.idOf(filler(20_000)))).toContain("Unpin another");
  expect(await refusal("nothing")).toContain("Only a message with text");
});

test.each([false, true])(
  "an undo keeps the pins made since (truncating: %s)",
  async (truncateAfterCompaction) => {
    const life = await longChat({ truncateAfterCompaction });
    await life.tell(MAIN, "Said before.");
    await life.call("sessions.compact", { key: MAIN });
    await life.tell(MAIN, "Said since.");
    for (const text of ["Said before.", "Said since."])
      await life.call("context.pin", { ...chat, messageId: await life.idOf(text), pinned: true });
    await life.call("compaction.undo", chat);
    expect((await preview(life)).pins.map((pin) => pin.headline)).toEqual(["Said before.", "Said since."]);
  },
);

test("in an export, only the compaction that is in force reaches the model", async () => {
  const life = await longChat();
  const exported = async (name: string) => {
    await life.text("export", "--to", life.path(name));
    const file = life.path(`${name}/agents/main/sessions/${await life.sessionId()}.jsonl`);
    const events = readFileSync(file, "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    return events.filter(({ type }) => type === "compaction").map(({ summary }) => summary);
  };
  await life.call("sessions.compact", { key: MAIN });
  await life.call("compaction.edit", { ...chat, summary: "Shorter." });
  expect(await exported("edited")).toEqual(["Shorter."]);
  await life.call("compaction.undo", chat);
  expect(await exported("undone")).toEqual([]);

  const fresh = await Life.start();
  await fresh.call("import.run", { from: life.path("undone") });
  expect((await preview(fresh)).messages).toEqual((await preview(life)).messages);
});

test("maxLines keeps at most so many messages, parts no call from its result, and loses no word", async () => {
  const life = await longChat();
  life.provider.will("turn", { calls: [["read", { path: "." }]] });
  await life.tell(MAIN, "Look around.");
  const kept = async () => (await preview(life)).largest.length;
  expect(await life.call("sessions.compact", { key: MAIN, maxLines: 500 })).toMatchObject({
    compacted: false,
  });
  await life.text("sessions", "compact", MAIN, "--max-lines", "6");
  expect(await kept()).toBe(6);
  await life.call("sessions.compact", { key: MAIN, maxLines: 2 });
  expect(await kept()).toBe(1);
  expect(await life.search("parseTide")).not.toEqual([]);
});
