import { expect, test } from "vitest";
import {
  blocksOf,
  type Entry,
  type Message,
  percent,
  realSessions,
  report,
  sizeOf,
  startMeasuring,
  tokensOf,
} from "./harness";

const TAIL_TOKENS = 20_000;
const FILE = /[\w.-]*\w\.(?:tsx?|jsx?|mjs|jsonl?|md|rs|py|toml|ya?ml|sh|html|css|txt)\b/g;
const WORD = /\b[A-Za-z_]\w{5,59}\b/g;

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(stringsIn) : [];
}

function namesIn(messages: Message[], where: "anywhere" | "in calls" = "anywhere"): Set<string> {
  const texts = messages
    .flatMap(blocksOf)
    .flatMap((block) => stringsIn([block.arguments, where === "anywhere" && block.text]));
  const text = texts.join("\n");
  const words = text.match(WORD)?.filter((word) => /[a-z][A-Z]|[^_]_+[^_]/.test(word));
  return new Set([...(text.match(FILE) ?? []), ...(words ?? [])]);
}

const messagesOf = (entries: Entry[]) => entries.flatMap((entry) => entry.message ?? []);

/** `baseline` is what a summary and a tail leave of `past`, and `budget` is its size. */
type Cut = { past: Entry[]; left: Message[]; baseline: Message[]; later: Message[]; budget: number };

function* realCuts(entries: Entry[]): Generator<Cut> {
  for (const [at, { summary, firstKeptEntryIndex: kept }] of entries.entries()) {
    if (summary === undefined) continue;
    const later = entries.slice(at + 1, at + 300);
    const next = later.findIndex((entry) => entry.type === "compaction");
    const baseline = [{ role: "user", content: summary }, ...messagesOf(entries.slice(kept, at))];
    yield {
      past: entries.slice(0, at),
      left: messagesOf(entries.slice(0, kept)),
      baseline,
      later: messagesOf(later.slice(0, next < 0 ? undefined : next)),
      budget: sizeOf(
        baseline.map((message) => ({
          role: message.role,
          content: blocksOf(message).filter((block) => !block.thinking),
        })),
      ),
    };
  }
}

function* simulatedCuts(entries: Entry[]): Generator<Cut> {
  const messages = messagesOf(entries);
  const sizes = messages.map(
    (message) =>
      tokensOf(stringsIn(blocksOf(message).map((block) => [block.text, block.arguments])).join("\n")) + 4,
  );
  for (let at = 200; at + 100 <= messages.length; at += 50) {
    let kept = at;
    for (let size = 0; size + sizes[kept - 1] <= TAIL_TOKENS; ) size += sizes[--kept];
    while (messages[kept].role === "toolResult") kept++;
    yield {
      past: [entries[0], ...messages.slice(0, at).map((message) => ({ type: "message", message }))],
      left: messages.slice(0, kept),
      baseline: messages.slice(kept, at),
      later: messages.slice(at, at + 300),
      budget: TAIL_TOKENS,
    };
  }
}

test.each([
  ["real", realCuts],
  ["simulated", simulatedCuts],
])("the names that the agent goes on to use outlast the %s cuts", async (kind, cutsOf) => {
  const { client, bring } = await startMeasuring();
  const kept = { needed: 0, baseline: 0, equalSize: 0, compacted: 0 };
  for (const { past, left, baseline, later, budget } of realSessions().flatMap((entries) => [
    ...cutsOf(entries),
  ])) {
    const [sessionKey, seen] = [await bring(past), namesIn(left)];
    const needed = [...namesIn(later, "in calls")].filter((name) => seen.has(name));
    const foundIn = (messages: Message[]) => {
      const present = namesIn(messages);
      return needed.filter((name) => present.has(name)).length;
    };
    const { messages } = await client.call("context.preview", { sessionKey, tokenBudget: budget });
    expect(sizeOf(messages)).toBeLessThanOrEqual(budget);
    await client.call("sessions.compact", { key: sessionKey, keepRecent: true });
    kept.needed += needed.length;
    kept.baseline += foundIn(baseline);
    kept.equalSize += foundIn(messages);
    kept.compacted += foundIn((await client.call("context.preview", { sessionKey })).messages);
  }
  const [before, equalSize, compacted] = [kept.baseline, kept.equalSize, kept.compacted].map((count) =>
    percent(count, kept.needed),
  );
  report(
    `Ledger, ${kind} cuts, ${kept.needed} names: ${before}% without, ${equalSize}% at equal size, ${compacted}% after sessions.compact`,
  );
  expect(Math.min(equalSize, compacted)).toBeGreaterThanOrEqual(95);
});
