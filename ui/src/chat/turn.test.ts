import { expect, test } from "vitest";
import { assistant, history, marker, user } from "./testing";
import { isStored, unfinished } from "./turn";

test("an answered, empty or reset chat offers no retry", () => {
  expect(unfinished([])).toBeUndefined();
  expect(unfinished(history([user("hi"), assistant("hello")]), "A later failure")).toBeUndefined();
  expect(unfinished(history([user("hi"), marker("reset")]))).toBeUndefined();
});

test("a compaction does not answer a message", () => {
  expect(unfinished(history([user("hi"), marker("compaction")]))).toEqual({ state: "unanswered" });
});

test("a stopped reply can be retried", () => {
  expect(unfinished(history([user("hi"), assistant("hel", "aborted")]))).toEqual({ state: "stopped" });
});

test("a failure is told by its event, or after a restart by the stored reply", () => {
  expect(unfinished(history([user("hi")]), "No server")).toEqual({ state: "failed", reason: "No server" });
  const stored = history([user("hi"), { ...assistant([], "error"), errorMessage: "Wrong key" }]);
  expect(unfinished(stored)).toEqual({ state: "failed", reason: "Wrong key" });
});

test("a run's reply counts as stored even when a compaction follows it, but not for a retry", () => {
  const messages = history([{ ...assistant("hello"), __creel: { runId: "first" } }, marker("compaction")]);
  expect(isStored(messages, "first")).toBe(true);
  expect(isStored(messages, "retry")).toBe(false);
});
