import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { Desktop } from "../support/desktop";
import { MAIN, OpenClawState } from "../support/openclaw";
import { App, ENTER, id } from "../support/webdriver";

async function desktopWithChat(): Promise<Desktop> {
  const desktop = await Desktop.start();
  const source = new OpenClawState(desktop.path("source"));
  source.chat(MAIN).exchange("Where is the barometer?", "In the hall.");
  await desktop.text("import", "--from", source.dir);
  return desktop;
}

test("a store that does not open leads to Health, where Repair brings the chats back", async () => {
  const desktop = await desktopWithChat();
  const store = join(desktop.stateDir, "agents/main/agent/creel-agent.sqlite");
  writeFileSync(store, readFileSync(store).fill("x", 0, 16));

  const app = await App.open(desktop);
  await app.see(id("finding", { id: "store", level: "error" }), "corrupt");
  await app.click(id("status-problem"));
  await app.screenshot("health-corrupt");
  await app.click(id("repair"));
  await app.see(id("fixes"), "creel-agent");
  await app.see(id("finding", { id: "store", level: "ok" }));
  await app.gone(id("status-problem"));
  await app.screenshot("health-repaired");
  await app.click(id("close-page"));
  await app.see(id("message"), "In the hall.");
});

test("in the smallest window: upkeep, a backup, its restore, and the undoing of that", async () => {
  const desktop = await desktopWithChat();
  desktop.env.GTK_THEME = "Adwaita:dark";
  const app = await App.open(desktop);
  await app.see(id("message"), "In the hall.");
  await app.shrink(desktop);
  await app.click(id("open-health"));
  await app.scrollTo(id("store"), "1 chat");
  await app.screenshot("health-small-dark");
  await app.click(id("rebuild"));
  await app.scrollTo(".notice", "The index was rebuilt.");
  await app.click(id("vacuum"));
  await app.scrollTo(".notice", "Vacuum");

  await app.click(id("back-up"));
  await app.scrollTo(id("backup"), "1 chat");
  await desktop.call("sessions.create", { key: "agent:main:later", label: "Made later" });
  const later = id("session-row", { key: "agent:main:later" });
  await app.see(later);
  await app.click(id("restore-backup"));
  await app.see("dialog", "The backup is sound.");
  await app.screenshot("backup-confirm-dark");
  await app.click(id("restore-backup-confirm"));
  await app.gone(later);
  await app.scrollTo(id("backup"), "from before a restore");
  await app.screenshot("backup-restored-dark");
  await app.click(id("undo-restore"));
  await app.click(id("restore-backup-confirm"));
  await app.see(later);
  await app.gone("dialog");

  await app.click(id("back-up-to"));
  await app.type(id("folder-path"), `${desktop.path("drive")}${ENTER}`);
  await app.click(id("folder-close"));
  const [backup] = readdirSync(desktop.path("drive"));
  await app.click(id("restore-elsewhere"));
  await app.type(id("folder-path"), `${desktop.path("drive", backup)}${ENTER}`);
  await app.see("dialog", "2 chats");
});
