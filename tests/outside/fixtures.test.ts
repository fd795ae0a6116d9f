import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fingerprint } from "../support/files";
import { startGateway } from "../support/gateway";
import { textOf } from "../support/messages";
import type { History, Report } from "../support/protocol";
import { Sandbox } from "../support/sandbox";
import { unpack } from "./data";

type Line = { role: string; text: string };
type Expected = {
  openclaw_version: string;
  sessions: Record<
    string,
    { session_id: string; label: string | null; pinned: boolean; archived: boolean; messages: Line[] }
  >;
  markers: { text: string; reason: string }[];
};

/** Turns Creel's history into what that version of OpenClaw would show for the same events. */
function asShownBy(version: string, { messages }: History): Line[] {
  const lines = messages.map((message) => ({ role: message.role, text: textOf(message) }));
  if (version.startsWith("2026.7.2")) return lines.filter((_, n) => !messages[n].__openclaw.kind);
  if (version !== "2026.9.6") return lines;
  return lines.map((line) => {
    const prefix = line.role === "user" && /^\[cron:[^\]]*\] /.exec(line.text);
    return prefix ? { role: "assistant", text: line.text.slice(prefix[0].length) } : line;
  });
}

test.each(["2026.6.11", "2026.7.2-beta.2", "2026.7.2-beta.2-migrated", "2026.9.6"])(
  "a state written by OpenClaw %s imports whole, unchanged and once",
  async (name) => {
    const sandbox = new Sandbox();
    const source = unpack(name, sandbox.home);
    const expected: Expected = JSON.parse(readFileSync(sandbox.path("expected.json"), "utf8"));
    const before = fingerprint(source);

    const first = await sandbox.json<Report>("import", "--from", source);
    expect(first.targets.flatMap((target) => target.issues)).toEqual([]);
    const second = await sandbox.json<Report>("import", "--from", source);
    expect(second.totals).toMatchObject({
      importedEntries: 0,
      importedTranscripts: 0,
      importedTranscriptEvents: 0,
      issues: 0,
    });
    expect(fingerprint(source)).toEqual(before);

    const { client } = await startGateway(sandbox);
    const { sessions } = await client.call("sessions.list", { archived: "all" });
    expect(sessions.map((row) => row.key).sort()).toEqual(Object.keys(expected.sessions).sort());
    for (const row of sessions) {
      const { session_id, label, pinned, archived, messages } = expected.sessions[row.key];
      expect({ label: null, ...row }).toMatchObject({ sessionId: session_id, label, pinned, archived });
      expect(row.totalTokens, row.key).toBeGreaterThan(0);
      expect(asShownBy(expected.openclaw_version, await client.history(row.key)), row.key).toEqual(messages);
    }
    expect(await client.row("agent:main:kitchen")).toMatchObject({ compactionCount: 1 });

    expect(expected.markers).not.toEqual([]);
    for (const { text } of expected.markers) {
      const { results } = await client.call("sessions.search", { query: text });
      expect(results, text).not.toEqual([]);
      for (const { sessionKey, sessionId, messageId, whereabouts } of results) {
        expect(whereabouts, text).not.toBe("current");
        const { messages } = await client.call("chat.history", { sessionKey, sessionId, messageId });
        expect(textOf(messages.find((message) => message.__openclaw.id === messageId))).toContain(text);
      }
    }
  },
);
