import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Desktop } from "../support/desktop";
import { ModelServer } from "../support/model";
import { Notifications } from "../support/notifications";
import { MAIN, OpenClawState } from "../support/openclaw";
import { engine, TestPlugin } from "../support/plugins";
import { Tray } from "../support/tray";
import { App, id } from "../support/webdriver";

const LONG = "agent:main:research";
const IMPORTED = "Import finished";
const LARGE = "Creel’s store has passed 2 GB";

async function start() {
  const desktop = await Desktop.start();
  const model = await ModelServer.start();
  desktop.useModel(model);
  const turn = (name: string, on: boolean) =>
    desktop.text("config", "set", `creel.notifications.${name}`, `${on}`);
  const [tray, notifications] = [await Tray.start(desktop), await Notifications.start(desktop)];
  return { desktop, model, tray, notifications, turn };
}

test("a failed compaction is told of, marks the icon, and opens its chat", async () => {
  const { desktop, model, tray, notifications, turn } = await start();
  const source = new OpenClawState(desktop.path("openclaw"));
  source.chat(LONG, { label: "Field notes" }).exchanges(60, 2000).exchange("Anything else?", "That is all.");
  source.chat(MAIN).exchange("Good morning.", "Good morning!");
  await desktop.text("import", "--from", source.dir);
  const app = await App.open(desktop);
  await app.see(id("message"), "Good morning!");

  await model.stop();
  await desktop.run("sessions", "send", LONG, "One more thing.");
  await expect.poll(() => notifications.titles).toEqual(["Compaction failed: Field notes"]);
  await expect.poll(() => tray.labels()).toContain("⚠ Compaction failed: Field notes");
  expect((await tray.icon()).tooltip).toBe("Creel needs attention");
  notifications.clickLast();
  await app.see(id("message"), "That is all.");
  await expect.poll(async () => (await tray.icon()).tooltip).toBe("Creel");

  await turn("failedCompaction", false);
  await model.listen();
  for (let attempt = 0; attempt < 20; attempt++) model.willSummarise();
  await desktop.text("sessions", "compact", LONG);
  await expect.poll(() => tray.labels()).toContain("⚠ Compacted without a summary: Field notes");
  // What comes next shows that the silence before it was no mere delay.
  await desktop.run("import", "--from", desktop.path("<b>lost & found"));
  await expect.poll(() => notifications.titles.slice(1)).toEqual(["Import failed"]);
  expect(notifications.shown[1].body).toContain("&lt;b&gt;lost &amp; found");
});

test("an import at the start is told of, and so is a large store, once", async () => {
  const { desktop, tray, notifications, turn } = await start();
  new OpenClawState(desktop.stateDir).chat(MAIN).exchange("Good morning.", "Good morning!");
  const first = desktop.launch("--tray");
  await expect.poll(() => notifications.shown).toEqual([{ title: IMPORTED, body: "1 new chat." }]);

  await turn("finishedMigration", false);
  const source = new OpenClawState(desktop.path("openclaw"));
  source.chat("agent:work:main").exchanges(1);
  await desktop.text("import", "--from", source.dir);
  await expect.poll(() => tray.labels()).toContain("Gateway running · 2 chats");
  // A hole takes no space, and SQLite reads no further than its header says.
  const grow = () => truncateSync(join(desktop.stateDir, "agents/work/agent/creel-agent.sqlite"), 2.1e9);
  grow();
  await turn("finishedMigration", true);
  await expect.poll(() => notifications.titles).toEqual([IMPORTED, LARGE]);

  await first.stop();
  grow();
  desktop.launch("--tray");
  await expect.poll(() => tray.labels().catch(() => [])).toContain("Disk use: 2.1 GB in chats and index");
  await desktop.run("import", "--from", desktop.path("nowhere"));
  await expect.poll(() => notifications.titles).toEqual([IMPORTED, LARGE, "Import failed"]);
});

test("a quarantined engine is told of, and the menu retries it", async () => {
  const { desktop, tray, notifications, turn } = await start();
  const plugin = new TestPlugin(
    desktop,
    "traced",
    engine('assemble() { throw new Error("Broken on purpose") }'),
  );
  await desktop.call("plugins.install", { spec: plugin.dir, link: true });
  await desktop.call("plugins.select", { slot: "contextEngine", id: "traced" });
  desktop.launch("--tray");
  await expect.poll(() => tray.labels()).toContain("Gateway running · 0 chats");
  const headline = "Engine quarantined: traced";

  for (const isWanted of [true, false]) {
    await turn("quarantinedEngine", isWanted);
    await desktop.text("sessions", "send", MAIN, "Hello.");
    await expect.poll(() => tray.labels()).toContain(`⚠ ${headline}`);
    await tray.click(/^Retry the engine/);
    await expect.poll(async () => (await tray.icon()).tooltip).toBe("Creel");
    expect((await desktop.call("plugins.list", {})).engine.active).toBe("traced");
  }
  await desktop.run("import", "--from", desktop.path("nowhere"));
  await expect.poll(() => notifications.titles).toEqual([headline, "Import failed"]);
  expect(notifications.shown[0].body).toContain("Broken on purpose");
});
