import { expect, test } from "vitest";
import { textOf } from "../support/messages";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { shown, startTurns } from "../support/turns";

/** Every way to cut `text` into pieces. */
function splits(text: string): string[][] {
  if (text.length < 2) return [[text]];
  return splits(text.slice(1)).flatMap(([next, ...rest]) => [
    [text[0], next, ...rest],
    [text[0] + next, ...rest],
  ]);
}

test("no split of NO_REPLY shows, in events, the history or the list", async () => {
  const { client, provider, say } = await startTurns();
  for (const text of [...splits("NO_REPLY"), ["\n ", "no_", "Reply", " \n"]]) {
    provider.will("turn", { text });
    expect(await say("Anything?")).toBe("");
  }
  const events = client.events("chat").filter(({ state }) => state !== "status");
  expect(events.filter((event) => event.state !== "final" || event.message)).toEqual([]);
  expect(await shown(client)).not.toMatch(/no_reply/i);
  expect((await client.row(MAIN)).lastMessagePreview).not.toMatch(/no_reply/i);
});

test.each(["N", "NO", "NO_", "NO_REPL", "NO_REPLY"])("a stream held at %s shows no text", async (start) => {
  const { client, provider } = await startTurns();
  const gate = new Gate();
  // The thinking is there to give an event to wait for.
  provider.will("turn", { thinking: "Nothing to add.", text: [start, gate, "NO_REPLY".slice(start.length)] });
  const runId = await client.send(MAIN, "Anything?");
  await client.event("chat");
  expect((await client.history(MAIN)).inFlightRun?.text).toBe("");
  gate.open();
  await client.end(runId);
  expect(
    client
      .events("chat")
      .map((event) => textOf(event.message) + (event.deltaText ?? ""))
      .join(""),
  ).toBe("");
});

test.each([
  [["N", "o", ", thanks"], "No, thanks"],
  [["NO"], "NO"],
  [["NO_RE", "PLY", " The ferry is late."], "The ferry is late."],
  [["Say ", "NO_REPLY", " to be quiet."], "Say NO_REPLY to be quiet."],
])("%j shows as %s", async (text, visible) => {
  const { client, provider, say } = await startTurns();
  provider.will("turn", { text });
  expect(await say("Well?")).toBe(visible);
  expect(
    client
      .events("chat")
      .map((event) => event.deltaText ?? "")
      .join(""),
  ).toBe(visible);
  expect(await shown(client)).toBe(`Well?\n${visible}`);
});
