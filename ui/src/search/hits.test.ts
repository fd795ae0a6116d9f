import { expect, test } from "vitest";
import { nearFirstMatch } from "./hits";

const match = { text: "ferry", matched: true };
const lead = (text: string) => nearFirstMatch([{ text, matched: false }, match])[0]?.text;

test("a long lead is cut between words, and a short one stays", () => {
  expect(lead("We could walk along the harbour and then take the ")).toBe("…harbour and then take the ");
  expect(lead("Take the ")).toBe("Take the ");
});

test("a cut splits no character", () => {
  expect(lead("🚢".repeat(50))).toBe(`…${"🚢".repeat(30)}`);
});
