import { describe, expect, test } from "vitest";
import { append, joinTail, prepend, type Stretch, seqOf, trim } from "./pages";
import { history, user } from "./testing";

function stretch(from: number, to: number, hasNewer = false): Stretch {
  const messages = history(Array(to - from + 1).fill(user("hi")), from);
  return { messages, hasOlder: from > 1, hasNewer };
}
const seqs = ({ messages }: Stretch) => messages.map(seqOf);

test("pages that overlap what is held add no message twice", () => {
  expect(prepend(stretch(3, 5), stretch(1, 4))).toEqual(stretch(1, 5));
  expect(append(stretch(1, 3, true), stretch(2, 5))).toEqual(stretch(1, 5));
});

test("a page that adds nothing ends the paging", () => {
  expect(prepend(stretch(3, 5), stretch(3, 5)).hasOlder).toBe(false);
  expect(append(stretch(3, 5, true), stretch(3, 5, true)).hasNewer).toBe(false);
});

describe("joining the newest page", () => {
  test("keeps older pages, and the identity of held messages", () => {
    const held = stretch(1, 4);
    const joined = joinTail(held, stretch(3, 6));
    expect(joined).toEqual(stretch(1, 6));
    expect(joined.messages[3]).toBe(held.messages[3]);
    expect(joinTail(held, stretch(3, 4))).toBe(held);
  });

  test("never hides a gap", () => {
    expect(joinTail(stretch(1, 2), stretch(4, 6))).toEqual(stretch(1, 2, true));
  });

  test("leaves a reader who is far back where they are", () => {
    const held = stretch(1, 2, true);
    expect(joinTail(held, stretch(90, 99))).toBe(held);
  });

  test("starts over when the history was shortened or took another branch", () => {
    const shorter = stretch(1, 2);
    expect(joinTail(stretch(1, 4), shorter)).toBe(shorter);
    const branch = { ...stretch(4, 4), messages: history([{ ...user("other"), meta: { id: "x" } }], 4) };
    expect(joinTail(stretch(1, 4), branch)).toBe(branch);
  });
});

describe("trimming", () => {
  test("drops from one end and remembers that there is more", () => {
    expect(trim(stretch(1, 9), "older", 3, { from: 9, to: 9 })).toEqual(stretch(7, 9));
    expect(trim(stretch(1, 9), "newer", 3, { from: 1, to: 1 })).toEqual(stretch(1, 3, true));
  });

  test("spares what is near the screen", () => {
    expect(seqs(trim(stretch(1, 9), "older", 3, { from: 5, to: 6 }))).toEqual([5, 6, 7, 8, 9]);
    expect(seqs(trim(stretch(1, 9), "newer", 3, { from: 2, to: 4 }))).toEqual([1, 2, 3, 4]);
  });
});
