import { expect, test } from "vitest";
import { lineOf, placeOf } from "./places";

const unfolded = { index: 1, children: 2 };

test("children take the lines under their parent, and push the other chats down", () => {
  const places = [0, 1, 2, 3, 4].map((line) => placeOf(line, unfolded));
  expect(places.map(({ child, index }) => `${child ? "child" : "chat"} ${index}`)).toEqual([
    "chat 0",
    "chat 1",
    "child 0",
    "child 1",
    "chat 2",
  ]);
  expect([0, 1, 2].map((index) => lineOf(index, unfolded))).toEqual([0, 1, 4]);
});
