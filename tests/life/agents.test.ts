import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WORK } from "../support/doctor";
import { HOUR, Life } from "../support/life";
import { MAIN } from "../support/openclaw";
import { Provider } from "../support/providers/server";
import { put } from "../support/records";

const ids = async (life: Life) => (await life.call("agents.list", {})).agents.map((agent) => agent.id);

test("a new agent has its own model, workspace and store", async () => {
  const second = await Provider.start();
  const life = await Life.start({ others: { second }, files: { "AGENTS.md": "Speak like a pilot." } });
  const agent = await life.call("agents.create", { name: "Night Shift", model: `second/${second.id}` });
  expect(agent).toMatchObject({ id: "night-shift", workspace: join(life.stateDir, "workspace-night-shift") });
  put(join(agent.workspace, "AGENTS.md"), "Speak like an owl.");
  await life.tell("agent:night-shift:main", "Hello.");
  expect(second.lastTurn.system).toContain("owl");
  expect(second.lastTurn.system).not.toContain("pilot");
  expect(existsSync(life.storePath("night-shift"))).toBe(true);
  expect(await life.call("agents.list", {})).toMatchObject({ defaultId: "main" });
  expect(await ids(life)).toEqual(["main", "night-shift"]);
});

test("a taken or unsafe id, the default agent and an unknown one are all refused", async () => {
  const life = await Life.start({ agents: [{ id: "main" }, { id: "work", default: true }] });
  const before = readFileSync(life.settingsFile, "utf8");
  for (const agentId of ["main", "WORK", "../up", "a:b", "NUL", "com1"])
    await life.refusal("agents.create", { name: "New", agentId });
  for (const agentId of ["work", "Work", "nobody"]) await life.refusal("agents.delete", { agentId });
  await life.refusal("agents.restore", { agentId: "nobody" });
  expect(readFileSync(life.settingsFile, "utf8")).toBe(before);
});

test("deleting an agent stops its run, jobs and bindings, and restoring brings them back", async () => {
  const life = await Life.start({
    agents: [{ id: "main" }, { id: "work", name: "Office" }],
    settings: { bindings: [{ agentId: "work", match: { channel: "slack" } }] },
  });
  const fromSlack = async () => (await life.hear({ channel: "slack", peerId: "1" }, "An audit.")).sessionKey;
  const bound = await fromSlack();
  const job = await life.addJob({ kind: "every", everyMs: HOUR }, { agentId: "work" });
  const { agents } = await life.call("agents.list", {});
  const file = put(join(agents[1].workspace, "notes.txt"), "Kept.");
  const { runId } = await life.keepBusy(WORK);
  const preview = await life.call("agents.delete", { agentId: "work", dryRun: true });
  expect(preview).toMatchObject({
    removed: expect.arrayContaining([WORK, bound]),
    removedBindings: 1,
    jobs: 1,
  });
  expect((await life.client.row(WORK)).hasActiveRun).toBe(true);

  expect(await life.call("agents.delete", { agentId: "work" })).toEqual({ ...preview, dryRun: false });
  expect((await life.client.end(runId)).state).toBe("aborted");
  await life.restart();
  expect(await life.call("agents.list", {})).toMatchObject({ agents: [{ id: "main" }], deleted: ["work"] });
  expect([await life.keys(), readFileSync(file, "utf8")]).toEqual([[], "Kept."]);
  expect(await life.search("audit")).toMatchObject([{ sessionKey: bound, whereabouts: "deleted" }]);
  expect(await fromSlack()).toBe("agent:main:slack:direct:1");
  await life.refusal("chat.send", { sessionKey: WORK, message: "Anyone?" });
  await life.passTo(life.now + HOUR);
  expect(life.provider.requests.filter(({ text }) => text.includes("round"))).toEqual([]);

  await life.call("agents.restore", { agentId: "work" });
  expect((await life.call("agents.list", {})).agents).toEqual(agents);
  expect(await life.texts(WORK)).toEqual(["Take your time.", "Working"]);
  expect(await fromSlack()).toBe(bound);
  life.advance(HOUR);
  expect((await life.jobRuns(job.id, 1))[0].status).toBe("ok");
});

test("an import does not bring a deleted agent back, and restoring it leaves a chat that was deleted before", async () => {
  const life = await Life.start();
  const scrap = "agent:work:scrap";
  const { dir } = await life.bring(HOUR, [MAIN, WORK, scrap]);
  await life.call("sessions.delete", { key: scrap });
  await life.call("agents.delete", { agentId: "work" });
  await life.call("import.run", { from: dir });
  expect([await ids(life), await life.keys()]).toEqual([["main"], [MAIN]]);
  await life.call("agents.restore", { agentId: "work" });
  expect([await life.keys({ agentId: "work" }), await life.removedKeys()]).toEqual([[WORK], [scrap]]);
});
