import { describe, expect, test } from "vitest";
import { FERRY, FIG, issuesOf, Patient } from "../support/doctor";
import { startGateway } from "../support/gateway";
import { textsOf } from "../support/messages";
import { onLinux } from "../support/mishaps";
import { ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { OpenClaw, type OpenClawChats } from "../support/openclaw-program";
import type { Report } from "../support/protocol";

const [BORN, COMPACTED, RESET] = ["agent:main:born", "agent:main:compacted", "agent:main:afresh"];
const SUMMARY = "The boat is to be painted green.";

/** What each chat shows, and what its next turn must and must not send to the model. */
type Wanted = { key: string; shown: string[]; sent?: string[]; withheld?: string[] };

async function exportTo(dir: string): Promise<Wanted[]> {
  const creel = new Patient();
  const model = await creel.withModel();
  const source = new OpenClawState(creel.path("openclaw"));
  source.chat(MAIN).exchange(...FERRY);
  source
    .chat(RESET)
    .exchange("Forget the cellar.", "Forgotten.")
    .event({ type: "reset", reason: "new" })
    .exchange(...FIG);
  await creel.copy(source.dir);
  await creel.say(MAIN, "Add a bicycle.");
  await creel.say(BORN, "Is the harbour open?");
  await creel.say(COMPACTED, "Which paint for the hull?");
  model.willSummarise(SUMMARY);
  expect(await creel.call("sessions.compact", { key: COMPACTED })).toMatchObject({ compacted: true });
  await creel.say(COMPACTED, "And how many coats?");
  await creel.text("export", "--to", dir);
  return [
    { key: MAIN, shown: [...FERRY, "Add a bicycle.", "Reply 1."] },
    { key: BORN, shown: ["Is the harbour open?", "Reply 2."] },
    { key: RESET, shown: [...FIG], withheld: ["Forget the cellar."] },
    {
      key: COMPACTED,
      shown: ["Which paint for the hull?", "Reply 3.", "And how many coats?", "Reply 4."],
      sent: [SUMMARY, "And how many coats?", "Reply 4."],
      withheld: ["Which paint for the hull?"],
    },
  ];
}

async function expectChatsToGoOn(gateway: OpenClawChats, model: ModelServer, wanted: Wanted[]) {
  for (const { key, shown, sent = shown, withheld = [] } of wanted) {
    expect.soft(await gateway.texts(key), key).toEqual(shown);
    const question = `What next in ${key}?`;
    await gateway.turn(key, question);
    const prompts = model.turns.map((request) => textsOf(request).join("\n"));
    const prompt = prompts.find((text) => text.includes(question)) ?? "";
    for (const text of sent) expect.soft(prompt.includes(text), `${key} sends: ${text}`).toBe(true);
    for (const text of withheld) expect.soft(prompt.includes(text), `${key} sends: ${text}`).toBe(false);
  }
}

describe.runIf(onLinux)("OpenClaw itself", { timeout: 600_000 }, () => {
  test("2026.6.11 runs on an export", async () => {
    const model = await ModelServer.start(200_000);
    const openclaw = new OpenClaw("2026.6.11", model);
    const wanted = await exportTo(openclaw.stateDir);
    await expectChatsToGoOn(await openclaw.gateway(), model, wanted);
  });

  test("2026.9.6 imports an export with no issue, and goes on with its chats", async () => {
    const model = await ModelServer.start(200_000);
    const openclaw = new OpenClaw("2026.9.6", model);
    const wanted = await exportTo(openclaw.stateDir);
    const report = await openclaw.json<Report>("doctor", "--session-sqlite", "import");
    expect(issuesOf(report)).toEqual([]);
    expect(report.totals.importedEntries).toBe(wanted.length);
    await expectChatsToGoOn(await openclaw.gateway(), model, wanted);
  });

  test("a running 2026.9.6 is followed turn by turn, and its files are left where they are", async () => {
    const model = await ModelServer.start(200_000);
    const openclaw = new OpenClaw("2026.9.6", model);
    const theirs = await openclaw.gateway();
    await theirs.turn(MAIN, "Is the harbour open?");

    const creel = new Patient();
    const { client } = await startGateway(creel);
    const from = openclaw.stateDir;
    expect((await client.call("import.detect", { from })).sources).toMatchObject([{ running: true }]);
    expect((await client.refusal("migration.restore", { dir: from })).message).toMatch(/running/i);
    await client.call("import.follow", { from });
    const mirrored = async () => textsOf(await client.history(MAIN));
    await expect.poll(mirrored).toEqual(await theirs.texts(MAIN));

    for (const [question, answer] of [FERRY, FIG]) {
      const announced = client.events("sessions.changed").length;
      model.willReply(answer);
      await theirs.turn(MAIN, question);
      await expect.poll(async () => (await mirrored()).slice(-2)).toEqual([question, answer]);
      await expect.poll(() => client.events("sessions.changed").length).toBeGreaterThan(announced);
    }
    expect(await creel.chats()).toEqual({ [MAIN]: await theirs.texts(MAIN) });
  });
});
