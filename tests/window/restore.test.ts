import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { Desktop } from "../support/desktop";
import { MAIN, OpenClawState } from "../support/openclaw";
import { App, ENTER, id } from "../support/webdriver";

const figure = (label: string, value: number) => id("figure", { label, value: String(value) });

/** Two chats that were migrated in place, so that their files are in the archive. */
async function migrated() {
  const desktop = await Desktop.start();
  const state = new OpenClawState(desktop.stateDir);
  const main = state.chat(MAIN).exchanges(2);
  const trip = state.chat("agent:main:trip").exchanges(3);
  const original = readFileSync(main.file);
  const { migrationRun } = await desktop.call("import.inPlace", { allAgents: true });
  expect(existsSync(main.file)).toBe(false);
  return { desktop, main, trip, original, manifest: migrationRun?.manifestPath ?? "" };
}

async function openWizard(desktop: Desktop): Promise<App> {
  const app = await App.open(desktop);
  await app.click(id("open-health"));
  await app.see(id("verdict"), "Found");
  await app.click(id("open-restore"));
  return app;
}

test("the wizard moves originals back, leaves a conflict alone, and exports what only SQLite has", async () => {
  const { desktop, main, trip, original } = await migrated();
  await desktop.call("sessions.create", { key: "agent:main:born", label: "Born in Creel" });
  desktop.env.GTK_THEME = "Adwaita:dark";
  const app = await openWizard(desktop);
  writeFileSync(trip.file, "Something else.\n");
  await app.see(id("restore-runs"), "completed");
  await app.screenshot("restore-runs-dark");
  expect(await accessibilityFaults(app, "main")).toEqual([]);
  await app.click(id("restore-next"));
  await app.see(figure("To move back", 1));
  await app.see(id("note"), trip.file);
  await app.screenshot("restore-preview-dark");
  expect(existsSync(main.file)).toBe(false);

  await app.click(id("restore-confirm"));
  await app.see(id("restore-result"), "Restored, with 1 conflict");
  expect(readFileSync(main.file)).toEqual(original);
  expect(readFileSync(trip.file, "utf8")).toBe("Something else.\n");
  await app.scrollTo(id("note"), "Born in Creel");
  await app.click(id("export-sqlite-only"));
  await app.screenshot("restore-export-dark");
  await app.click(id("folder-confirm"));
  await app.see(id("folder-done"), "Exported");
  const index = readFileSync(desktop.path("creel-export/agents/main/sessions/sessions.json"), "utf8");
  expect(JSON.parse(index)).toHaveProperty(["agent:main:born"]);
});

test("a copied state folder is restored where it is now", async () => {
  const { desktop, main, original } = await migrated();
  const copy = desktop.path("copy");
  cpSync(desktop.stateDir, copy, { recursive: true });
  const app = await openWizard(desktop);
  await app.click(id("restore-folder"));
  await app.type(id("folder-path"), `${copy}${ENTER}`);
  await app.see(`${id("restore-runs")} .choice`, copy);
  await app.click(id("restore-next"));
  await app.click(id("restore-confirm"));
  await app.see(figure("Moved back", 2));
  expect(readFileSync(main.file.replace(desktop.stateDir, copy))).toEqual(original);
  expect(existsSync(main.file)).toBe(false);
});

test("a run that did not finish is recovered, with an issue report", async () => {
  const { desktop, main, original, manifest } = await migrated();
  const app = await App.open(desktop);
  await app.see(id("session-row"));
  const unfinished = { ...JSON.parse(readFileSync(manifest, "utf8")), completedAt: undefined };
  writeFileSync(manifest, JSON.stringify(unfinished));
  await app.click(id("open-health"));
  await app.click(`${id("finding", { id: "migration" })} button`);
  await app.see(id("restore-runs"), "failed");
  await app.click(id("restore-next"));
  await app.click(id("issue-report"));
  await app.screenshot("recover");
  await app.click(id("recover"));
  await app.see(id("restore-result"), ".failure.md");
  await app.screenshot("recovered");
  expect(readFileSync(main.file)).toEqual(original);
});
