import { expect, test } from "vitest";
import { assistant, history, marker, NOON, user } from "../testing";
import { contentOf } from "./content";
import { type Step, toRows } from "./rows";

const call = (id: string, name: string) => ({ type: "toolCall", id, name, arguments: {} });
const result = (toolCallId: string, content: string, isError = false) => ({
  role: "toolResult",
  toolName: "tool",
  toolCallId,
  content,
  isError,
});

const stepLabel = (step: Step) =>
  step.type === "thought" ? "thought" : `${step.name}=${step.result?.text ?? "?"}${step.failed ? "!" : ""}`;

const outline = (messages: Parameters<typeof history>[0]) =>
  toRows(history(messages)).map((row) => (row.type === "steps" ? row.steps.map(stepLabel) : row.type));

test("calls meet their results by id, and a run of them is one row", () => {
  expect(
    outline([
      user("go"),
      assistant([{ type: "text", text: "Looking." }, call("a", "read"), call("b", "grep")]),
      result("b", "none", true),
      result("a", "text"),
      assistant([{ type: "thinking", thinking: "Hm." }, call("c", "edit")]),
      result("c", "ok"),
      assistant("Done."),
    ]),
  ).toEqual(["day", "message", "message", ["read=text", "grep=none!", "thought", "edit=ok"], "message"]);
});

test("a call id that a server reuses pairs with the latest call", () => {
  expect(
    outline([assistant([call("0", "read")]), assistant([call("0", "edit")]), result("0", "ok")]),
  ).toEqual(["day", ["read=?", "edit=ok"]]);
});

test("a result whose call is on another page is still shown, as is a shell command", () => {
  const shell = { role: "bashExecution", command: "false", output: "no", exitCode: 1 };
  expect(outline([result("gone", "text"), shell])).toEqual(["day", ["tool=text", "shell=no!"]]);
});

test("a reply that was stopped with nothing said keeps its row", () => {
  expect(outline([assistant([], "aborted"), assistant([call("a", "read")], "error")])).toEqual([
    "day",
    "message",
    "message",
    ["read=?"],
  ]);
});

test("days are separated, and a missing time starts none", () => {
  const at = (recordTimestampMs: number) => ({ ...user("hi"), meta: { recordTimestampMs } });
  expect(outline([at(NOON), at(0), marker("compaction"), at(NOON + 86_400_000)])).toEqual([
    "day",
    "message",
    "message",
    "marker",
    "day",
    "message",
  ]);
});

test("content of any shape is read, and unknown blocks stay visible", () => {
  expect(contentOf({}).text).toBe("");
  expect(contentOf({ content: 42 }).text).toBe("42");
  expect(contentOf({ content: [null, "a", { text: "b" }] }).text).toBe("a\n\nb");
  expect(contentOf({ content: [{ type: "audio", transcript: "hello" }] }).text).toContain("hello");
});
