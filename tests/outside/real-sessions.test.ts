import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startWithModel } from "../support/gateway";
import { textOf } from "../support/messages";
import { MAIN, OpenClawState } from "../support/openclaw";
import type { History } from "../support/protocol";
import { shared } from "./data";

test.each(["large-session", "before-compaction"])("%s reads whole and can be continued", async (name) => {
  const { sandbox, client, model } = await startWithModel({ contextWindow: 64_000 });
  const jsonl = execFileSync("zstd", ["-dc", shared("data", `${name}.jsonl.zst`)], { maxBuffer: 1 << 26 });
  const events = jsonl
    .toString()
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const source = new OpenClawState(sandbox.path("openclaw"));
  const chat = source.chat(MAIN, { sessionId: events[0].id });
  writeFileSync(chat.file, jsonl);
  const { totals } = await client.call("import.run", { from: source.dir });
  expect(totals).toMatchObject({ importedTranscriptEvents: events.length, issues: 0 });

  const { messages } = await sandbox.json<History>("sessions", "history", MAIN);
  const shown = messages.map(({ __openclaw, ...message }) =>
    __openclaw.kind ? __openclaw.summary : message,
  );
  const stored = events.flatMap((event) => event.message ?? event.summary ?? []);
  expect(shown).toEqual(stored);

  const { usage } = events.findLast((event) => event.message?.usage?.output > 0).message;
  const reported = usage.input + usage.cacheRead + usage.cacheWrite + usage.output;
  const { totalTokens } = await client.row(MAIN);
  expect(totalTokens).toBeGreaterThanOrEqual(reported);
  expect(totalTokens).toBeLessThan(reported * 1.2);

  expect(textOf((await client.turn(MAIN, "Where were we?")).message)).toBe("Reply 1.");
  expect((await client.row(MAIN)).totalTokens).toBeLessThan(64_000);
  expect(model.overflows).toEqual([]);
});
