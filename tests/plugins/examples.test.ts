import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import { checkpoints, failure, type Setup, shown, startTurns } from "../support/turns";

function startExample(id: string, config: object, setup: Setup = {}) {
  const paths = [join(import.meta.dirname, "../../examples/plugins", id)];
  const plugins = {
    load: { paths },
    slots: { contextEngine: id },
    entries: { [id]: { enabled: true, config } },
  };
  return startTurns({ ...setup, settings: { plugins } });
}

test("the delegating example adds its rules to requests, and to the gateway's own compaction", async () => {
  const { provider, client, say } = await startExample("house-rules", { rules: ["Measure in fathoms."] });
  await say("How deep is the harbour?");
  expect(provider.lastTurn.system).toMatch(/^House rules:\n- Measure in fathoms\./);

  await say("/compact Keep the depths.");
  const [summary] = provider.of("summary");
  for (const part of ["Measure in fathoms.", "Keep the depths.", "How deep is the harbour?"]) {
    expect(`${summary?.system}${summary?.text}`).toContain(part);
  }
  expect(await checkpoints(client)).toHaveLength(1);
  await say("And the channel?");
  expect(provider.lastTurn.text).toContain("Digest 1.");
});

describe("the owning example", () => {
  test("writes its own summary, which outlives a restart and takes nothing from the history", async () => {
    const { provider, client, child, sandbox, say } = await startExample("sliding-summary", { keepTurns: 1 });
    for (const words of ["The mooring is number 12.", "Again.", "Again."]) await say(words);
    await say("/compact");
    expect(provider.of("summary").map(({ text }) => text)).toEqual([expect.stringContaining("number 12")]);
    expect(await shown(client)).toContain("The mooring is number 12.");

    await child.stop();
    await (await startGateway(sandbox)).client.turn(MAIN, "Which mooring?");
    expect(provider.lastTurn.items.map(({ text }) => text).join("|")).toMatch(
      /^Earlier in this chat:\nDigest 1\.[^A]*Again\.\|Reply\.\|[^A]*Which mooring\?$/,
    );
  });

  test("compacts by itself as the window fills", async () => {
    const { provider, client, say } = await startExample(
      "sliding-summary",
      { keepTurns: 1 },
      { window: 16_000 },
    );
    for (let turn = 0; turn < 16; turn++)
      await say(`Log ${turn}. ${"Calm sea and a light wind. ".repeat(150)}`);
    await expect.poll(() => provider.of("summary")).not.toHaveLength(0);
    await say("Anything to report?");
    expect(provider.lastTurn.text).toContain("Earlier in this chat:");
    expect(provider.lastTurn.text).not.toContain("Log 0.");
    expect(await checkpoints(client)).toEqual([]);
  });

  test("stays in charge when the model refuses to summarise", async () => {
    const { provider, client, say } = await startExample("sliding-summary", { keepTurns: 1 });
    for (const words of ["One.", "Two."]) await say(words);
    provider.will("summary", { status: 400, message: "Not today" });
    expect(await failure(client, "/compact")).toContain("Not today");
    await say("/compact");
    await say("Three.");
    expect(provider.lastTurn.text).toContain("Earlier in this chat:");
  });
});
