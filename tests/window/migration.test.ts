import { appendFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Desktop } from "../support/desktop";
import { fingerprint } from "../support/files";
import { ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { App, ENTER, id } from "../support/webdriver";
import { scrollBack } from "./workspace";

const figure = (label: string, value: number) => id("figure", { label, value: String(value) });

test("the wizard previews, imports, reports damage by line, and takes only the ticked settings", async () => {
  const desktop = await Desktop.start();
  const model = await ModelServer.start();
  const source = new OpenClawState(desktop.path(".openclaw"));
  source.chat("agent:main:trip", { label: "Island trip" }).exchanges(3);
  const damaged = source.chat(MAIN).exchange("Good morning.", "Good morning!");
  appendFileSync(damaged.file, "not a record\n");
  damaged.exchange("Still there?", "Still here.");
  const provider = { baseUrl: model.url, api: "openai-completions", models: [{ id: model.id }] };
  const settings = {
    meta: { lastTouchedVersion: "2026.6.11" },
    models: { providers: { local: provider } },
    agents: { defaults: { model: { primary: `local/${model.id}` } } },
    session: { dmScope: "main", maintenance: { maxDiskBytes: "500mb" } },
  };
  writeFileSync(join(source.dir, "openclaw.json"), JSON.stringify(settings));
  const original = fingerprint(source.dir);

  const app = await App.open(desktop);
  await app.see(id("wizard"), "OpenClaw 2026.6.11");
  await app.click(id("wizard-preview"));
  await app.see(id("import-preview"), `${source.dir} is only read`);
  await app.see(figure("New chats", 2));
  await app.screenshot("migration-preview");
  await app.scrollTo(id("note"), `${damaged.file}, line 4`);
  expect((await desktop.call("sessions.list", {})).totalCount).toBe(0);
  const unticked = await app.all(`${id("settings-group")}:not(:checked)`);
  expect(unticked.map((group) => group.data.group)).toEqual(["diskBudget", "sharedDirectMessages"]);
  await app.click(id("settings-group", { group: "sharedDirectMessages" }));
  await app.screenshot("migration-settings");

  await app.click(id("wizard-import"));
  await app.see(figure("Chats added", 2));
  await app.see(id("import-verified"), "12 of 12 new records");
  await app.screenshot("migration-report");
  await app.scrollTo(id("note"), `${damaged.file}, line 4`);
  const taken = await readFile(desktop.settingsFile, "utf8");
  expect(taken).toContain("dmScope");
  expect(taken).not.toContain("maxDiskBytes");

  await app.click(id("export-all"));
  await app.click(id("folder-confirm"));
  await app.see(id("folder-done"), "2 chats");
  await app.click(id("folder-close"));
  expect(Object.keys(fingerprint(desktop.path("creel-export")))).toContain(
    "agents/main/sessions/sessions.json",
  );
  await app.click(id("open-restore"));
  await app.see(id("restore-runs"), "Nothing to restore");
  await app.click(id("restore-back"));

  await app.click(id("wizard-next"));
  await app.see(id("model-connected"), model.id);
  await app.screenshot("migration-model");
  await app.click(id("wizard-skip-model"));
  await app.click(id("session-row", { key: MAIN }));
  await app.see(id("message"), "Still here.");
  model.willReply("It carried over.");
  await app.type(id("composer"), `And the model?${ENTER}`);
  await app.see(id("message", { role: "assistant" }), "It carried over.");

  await app.click(id("chat-menu"));
  await app.click(id("menu-export"));
  await app.type(id("folder-path"), `${desktop.path("main.md")}${ENTER}`);
  await app.see(id("folder-done"), "main.md");
  expect(await readFile(desktop.path("main.md"), "utf8")).toContain("Still here.");
  expect(fingerprint(source.dir)).toEqual(original);
});

test("a followed chat grows in place, and does not move under a reader", async () => {
  const desktop = await Desktop.start();
  await desktop.skipWizard();
  const chat = new OpenClawState(desktop.path(".openclaw")).chat(MAIN).exchanges(20, 300);
  const app = await App.open(desktop);
  await app.openPage("import");
  await app.click(id("wizard-preview"));
  await app.click(id("wizard-follow"));
  await app.click(id("wizard-import"));
  await app.click(id("wizard-next"));
  await app.see(id("status-following"), "Following OpenClaw");
  await app.click(id("session-row", { key: MAIN }));
  await app.see(id("message"), "Answer 20.");

  chat.exchange("Any news?", "The ferry is late.");
  await app.see(id("message", { role: "assistant" }), "The ferry is late.");
  await app.screenshot("following");

  await scrollBack(app);
  await app.scrollTo(id("message"), "Question 12.");
  // An element that was drawn anew would have lost this mark.
  const mark = `const read = [...document.querySelectorAll(arguments[0])].find((m) => m.innerText.includes("Question 12."));
    for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
    read.dataset.read = document.querySelector(arguments[1]).dataset.read = "true";`;
  await app.evaluate(mark, id("message"), id("session-row"));
  const top = () =>
    app.evaluate<number>(
      "return document.querySelector(arguments[0]).getBoundingClientRect().top;",
      id("message", { read: "true" }),
    );
  const before = await top();
  chat.exchange("How late?", "An hour.");
  await app.see(id("session-row", { read: "true" }), "An hour.");
  await expect.poll(async () => (await app.all(id("message"))).at(-1)?.text).toContain("An hour.");
  expect(await top()).toBeCloseTo(before, 0);

  await app.click(id("status-following"));
  await app.click(id("stop-following"));
  await app.gone(id("status-following"));
  expect((await desktop.call("settings.get", {})).follow).toBeNull();
});
