import { expect, test } from "vitest";
import { assistant, history, marker, user } from "./testing";
import { hasAnswered, openCall, unfinished, unstored } from "./turn";

const owed = (...messages: Parameters<typeof history>[0]) => ({
  messages: history(messages),
  unanswered: true,
});
const settled = (...messages: Parameters<typeof history>[0]) => ({ ...owed(...messages), unanswered: false });

test("an answered, empty, reset or silently answered chat offers no retry", () => {
  expect(unfinished(settled())).toBeUndefined();
  expect(unfinished(settled(user("hi"), assistant("hello")), "A later failure")).toBeUndefined();
  expect(unfinished(settled(user("hi"), marker("reset")))).toBeUndefined();
  expect(unfinished(settled(user("hi")))).toBeUndefined();
});

test("a compaction does not answer a message", () => {
  expect(unfinished(owed(user("hi"), marker("compaction")))).toEqual({ state: "unanswered" });
});

test("a stopped reply can be retried, also behind a notice", () => {
  const notice = { role: "custom", customType: "creel-notice" };
  expect(unfinished(owed(user("hi"), assistant("hel", "aborted"), notice))).toEqual({ state: "stopped" });
});

test("a failure is told by its event, or after a restart by the stored reply", () => {
  expect(unfinished(owed(user("hi")), "No server")).toMatchObject({ reason: "No server", canRetry: true });
  const stored = owed(user("hi"), { ...assistant([], "error"), errorMessage: "Wrong key" });
  expect(unfinished(stored)).toMatchObject({ reason: "Wrong key", canRetry: true });
});

test("a failed command is told, with nothing to retry", () => {
  expect(unfinished(settled(user("/compact")), "Disk full")).toMatchObject({ canRetry: false });
});

const run = (step: number, text = "") => ({ runId: "r", step, text, compacting: false });
const heard = ["Looking.", "Found it."].map((text, step) => ({ runId: "r", step, text, thinking: "" }));
const calling = {
  ...assistant([{ type: "toolCall", id: "c", name: "read" }], "toolUse"),
  __creel: { runId: "r", step: 0 },
};
const texts = (...given: Parameters<typeof unstored>) => unstored(...given).map(({ text }) => text);

test("a streamed reply stays until it is stored, though the next has begun", () => {
  expect(texts([], run(0, "Look"), heard)).toEqual(["Looking.", "Found it."]);
});

test("a stored reply is not drawn again", () => {
  expect(texts(history([calling]), run(0, "Looking."), heard)).toEqual(["Found it."]);
  expect(texts(history([calling]), run(1), heard)).toEqual(["Found it."]);
});

test("a chat opened in the middle of a reply shows it, whatever an earlier run stored", () => {
  expect(texts(history([calling]), { ...run(0, "Again"), runId: "retry" }, heard)).toEqual(["Again"]);
});

test("a run has answered once it stored a reply that calls no tool", () => {
  const last = { ...assistant("Done."), __creel: { runId: "r", step: 1 } };
  expect(hasAnswered(history([calling]), "r")).toBe(false);
  expect(hasAnswered(history([calling, last, marker("compaction")]), "r")).toBe(true);
});

test("a call is open until its result is stored", () => {
  expect(openCall(history([calling]), "r")).toBe("c");
  expect(openCall(history([calling]), "retry")).toBeUndefined();
  expect(openCall(history([calling, { role: "toolResult", toolCallId: "c" }]), "r")).toBeUndefined();
});
