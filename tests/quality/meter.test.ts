import { expect, test } from "vitest";
import { blocksOf, type Entry, percent, realSessions, report, startMeasuring } from "./harness";

const SMALLEST_GROWTH = 200;

function promptOf({ message }: Entry): number {
  if (!message?.usage || ["aborted", "error"].includes(message.stopReason ?? "")) return 0;
  return message.usage.input + message.usage.cacheRead + message.usage.cacheWrite;
}

/** Two counted replies in a row, with only messages between them and no picture. */
function* stepsOf(entries: Entry[]) {
  let before = 0;
  for (const [at, entry] of entries.entries()) {
    if (entry.message?.role === "assistant") {
      const growth = promptOf(entry) - before;
      if (before > 0 && growth >= SMALLEST_GROWTH) yield { at, before, growth };
      before = promptOf(entry);
    } else if (!entry.message || blocksOf(entry.message).some((block) => block.type === "image")) {
      before = 0;
    }
  }
}

test("the meter of an imported chat foresees how much its next prompt has grown", async () => {
  const { client, bring } = await startMeasuring();
  const errors: number[] = [];
  for (const entries of realSessions()) {
    for (const { at, before, growth } of stepsOf(entries)) {
      const { totalTokens } = await client.row(await bring(entries.slice(0, at)));
      errors.push(Math.abs(totalTokens - before - growth) / growth);
    }
  }
  errors.sort((a, b) => a - b);
  const [median, p95] = [0.5, 0.95].map((share) => percent(errors[Math.floor(errors.length * share)], 1));
  report(`Meter, ${errors.length} steps: median error ${median}%, 95th percentile ${p95}%`);
  expect(median).toBeLessThanOrEqual(1);
  expect(p95).toBeLessThanOrEqual(8);
});
