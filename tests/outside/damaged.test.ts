import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { fingerprint } from "../support/files";
import { textOf } from "../support/messages";
import type { History, Report, SessionList } from "../support/protocol";
import { Sandbox } from "../support/sandbox";
import { shared } from "./data";

type Expected = { sessions: Record<string, { messages: string[] }>; must_report: boolean; note: string };

const root = mkdtempSync(join(tmpdir(), "creel-damaged-"));
execFileSync("python3", [shared("fixtures", "make_damaged.py"), root]);
const cases = readdirSync(root);
afterAll(() => rmSync(root, { recursive: true }));

test("every case was generated", () => {
  expect(cases.length).toBeGreaterThanOrEqual(19);
});

test.each(cases)("%s", async (name) => {
  const sandbox = new Sandbox();
  const source = join(root, name);
  const expected: Expected = JSON.parse(readFileSync(join(source, "expected.json"), "utf8"));
  const before = fingerprint(source);

  const { targets, totals } = await sandbox.json<Report>("import", "--from", source);
  expect(totals.issues > 0, expected.note).toBe(expected.must_report);
  if (expected.must_report) {
    const named = /[\w-]+\.jsonl?/.exec(expected.note)?.[0];
    const files = targets.flatMap((target) => target.issues).map((issue) => basename(issue.file));
    expect(files, expected.note).toContain(named);
  }
  const again = await sandbox.json<Report>("import", "--from", source);
  expect(again.totals.importedTranscriptEvents).toBe(0);
  expect(fingerprint(source)).toEqual(before);

  const found: Expected["sessions"] = {};
  for (const { key } of (await sandbox.json<SessionList>("sessions", "--all-agents")).sessions) {
    const { messages } = await sandbox.json<History>("sessions", "history", key);
    found[key] = { messages: messages.filter((message) => message.role !== "system").map(textOf) };
  }
  expect(found, expected.note).toEqual(expected.sessions);
});
