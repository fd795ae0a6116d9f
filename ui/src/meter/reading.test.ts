import { expect, test } from "vitest";
import { read, type Usage } from "./reading";

const reading = (totalTokens: number, rest: Partial<Usage> = {}) =>
  read({ totalTokens, totalTokensFresh: true, contextTokens: 200_000, contextTokensKnown: true, ...rest });

test.each([
  [0, "normal", "0% of 200k"],
  [300, "normal", "<1% of 200k"],
  [140_000, "normal", "70% of 200k"],
  [140_001, "warning", "70% of 200k"],
  [180_000, "warning", "90% of 200k"],
  [180_001, "alarm", "90% of 200k"],
])("%i tokens read as %s, %s", (tokens, level, brief) => {
  expect(reading(tokens)).toMatchObject({ level, brief });
});

test("a chat larger than its window tells the true share, and fills the bar only once", () => {
  const over = reading(262_000);
  expect(over).toMatchObject({ level: "alarm", brief: "131% of 200k", fill: 100 });
  expect(over.sentence).toContain("Too large");
});

test("an estimate is marked for the eye and the ear", () => {
  expect(reading(84_000, { totalTokensFresh: false })).toMatchObject({
    brief: "~42% of 200k",
    exact: "~84,000 of 200,000 tokens",
    sentence: "About 84,000 of 200,000 tokens used (42%).",
  });
});

test.each([{ contextTokensKnown: false }, { contextTokens: 0 }])(
  "no window, no share and no alarm: %o",
  (rest) => {
    expect(reading(999_700, rest)).toMatchObject({ level: "unknown", brief: "1M of ?", fill: 0 });
  },
);
