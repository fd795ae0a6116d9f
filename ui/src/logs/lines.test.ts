import { expect, test } from "vitest";
import { extend } from "./lines";

const tail = (lines: string[], more = {}) => ({
  file: "f",
  cursor: 9,
  size: 9,
  lines,
  truncated: false,
  reset: false,
  ...more,
});

test("a line is read in Creel's form or OpenClaw's, or else shown as it is", () => {
  const raw = [
    '{"level":"warn","message":"ours"}',
    '{"_meta":{"logLevelName":"FATAL"},"message":"theirs"}',
    "{torn",
    "null",
  ];
  expect(extend(undefined, tail(raw)).lines.map(({ level, message }) => `${level} ${message}`)).toEqual([
    "warn ours",
    "error theirs",
    "info {torn",
    "info null",
  ]);
});

test("what was read stays when the file is set aside, and the gap is marked", () => {
  const { lines } = extend(
    extend(undefined, tail(["old"], { truncated: true })),
    tail(["new"], { reset: true }),
  );
  expect(lines.map(({ message }) => message)).toEqual(["old", expect.stringContaining("missed"), "new"]);
});
