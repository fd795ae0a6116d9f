import { describe, expect, test } from "vitest";
import { startWithModel } from "../support/gateway";
import { textsOf } from "../support/messages";
import { onLinux } from "../support/mishaps";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { OpenClaw } from "../support/openclaw-program";

async function start() {
  const gateway = await startWithModel();
  await gateway.client.turn("main", "Is the harbour open?");
  const openclaw = new OpenClaw("2026.9.6", gateway.model);
  openclaw.useGateway(gateway);
  return { ...gateway, openclaw };
}

describe.runIf(onLinux)("OpenClaw 2026.9.6 as a client of Creel", { timeout: 600_000 }, () => {
  test("gateway call reads and writes", async () => {
    const { openclaw, client } = await start();
    const call = (method: string, params: object) =>
      openclaw.json("gateway", "call", method, "--params", JSON.stringify(params));
    expect(await call("sessions.list", { limit: 5 })).toMatchObject({ sessions: [{ key: MAIN }] });
    await call("sessions.patch", { key: "main", label: "Harbour" });
    expect((await client.row("main")).label).toBe("Harbour");
  });

  test("agent --message runs a turn in the stored chat", async () => {
    const { openclaw, client, model } = await start();
    model.willReply("The lock opens at nine.");
    expect(await openclaw.json("agent", "--message", "And the lock?")).toMatchObject({
      status: "ok",
      result: { payloads: [{ text: "The lock opens at nine." }] },
    });
    expect(textsOf(await client.history("main")).slice(1)).toEqual([
      "Reply 1.",
      "And the lock?",
      "The lock opens at nine.",
    ]);
  });

  test("tui shows the history, streams a turn, aborts one and compacts", async () => {
    const { openclaw, client, model } = await start();
    const tui = await openclaw.inTerminal("tui");
    await tui.see(/Is the harbour open\?.*Reply 1\./s);
    await tui.see(new RegExp(`${model.id}.*/32k`));

    const gate = new Gate();
    model.willReply("High tide comes", gate, " at noon.");
    await tui.enter("When is high tide?");
    await tui.see("High tide comes");
    gate.open();
    await tui.see(/High tide comes at noon\..*idle/s);

    model.willReply("Long ago", new Gate());
    await tui.enter("Tell me everything.");
    await tui.see("Long ago");
    await tui.press("Escape");
    await tui.see("aborted");
    await expect.poll(() => model.lastTurn.abandoned).toBe(true);
    await client.idle("main");

    await tui.enter("/compact");
    await tui.see(/Compacted/);
    expect((await client.row("main")).compactionCount).toBe(1);
    await tui.enter("Go on.");
    await tui.see("Reply 4.");
    expect(textsOf(model.lastTurn).join()).toContain("Digest 1");

    const screen = await tui.screen();
    expect(screen).not.toMatch(/error|failed|unknown method/i);
    for (const once of ["When is high tide?", "High tide comes"])
      expect(screen.split(once), once).toHaveLength(2);
  });
});
