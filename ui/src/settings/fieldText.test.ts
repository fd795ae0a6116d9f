import { expect, test } from "vitest";
import { fromText, toText } from "./fieldText";

test("numbers are read as they are shown, and as people type them", () => {
  expect([20_000, 0.35].map((value) => fromText("number", toText("number", value)))).toEqual([20_000, 0.35]);
  expect(["20k", ".5", "0,5", " "].map((text) => fromText("number", text))).toEqual([20_000, 0.5, 0.5, null]);
  expect(() => fromText("number", "plenty")).toThrow("Enter a number");
});

test("a size is shown in the largest unit that loses nothing", () => {
  expect([0, 1500, 2048, 2 << 20].map((value) => toText("size", value))).toEqual(["0", "1500", "2kb", "2mb"]);
});

test("a list is split at commas, and goes back to its default when emptied", () => {
  expect(fromText("list", "a/b, Red Lines,")).toEqual(["a/b", "Red Lines"]);
  expect(fromText("list", "")).toBeNull();
});
