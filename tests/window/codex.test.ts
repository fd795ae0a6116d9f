import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { MAIN } from "../support/openclaw";
import { CODEX_STAND_IN, linesOf, withAppServer } from "../support/runners";
import { id } from "../support/webdriver";
import { openWorkspace, say, undo } from "./workspace";

const thread = (number: number) => id("thread", { id: `thread-${number}` });

async function open(appServer: object, options = {}) {
  const { desktop, app } = await openWorkspace(
    (source) => source.chat(MAIN).exchange("Hi.", "Hello."),
    options,
  );
  const settings = JSON.parse(readFileSync(desktop.settingsFile, "utf8"));
  desktop.writeSettings(JSON.stringify({ ...settings, ...withAppServer(appServer) }));
  await app.openPage("codex");
  return { desktop, app };
}

test("the Codex page lists, pins and archives threads, and lets Codex answer", async () => {
  const { desktop, app } = await open(CODEX_STAND_IN);
  await app.see(id("start-codex"));
  expect(linesOf(desktop, "codex-starts")).toEqual([]);
  await app.click(id("start-codex"));
  await app.click(`${thread(2)} ${id("pin")}`);
  await app.see(thread(2), "Pinned");
  await app.screenshot("codex");
  expect(await accessibilityFaults(app)).toEqual([]);

  const archive = async (number: number) => {
    await app.click(`${thread(number)} ${id("archive")}`);
    await app.see(`${id("confirm")}:disabled`);
    await app.click(id("no-other-runner"));
    await app.click(id("confirm"));
  };
  await archive(1);
  await app.see(id("error"), "a turn is running");
  await app.screenshot("codex-archive");
  await app.click(id("cancel"));
  await archive(0);
  await app.gone(thread(0));
  await undo(app, "Archived “Fix the tide table”");
  await app.see(thread(0));
  await app.click(id("more-threads"));
  await app.scrollTo(thread(22));

  await app.choose(id("codex-model"), "small");
  await app.click(id("use-codex"));
  await app.see(id("toast"), "codex/small");
  await app.click(id("close-page"));
  await say(app, "Who is there?", "An answer from small.");
  await app.openPage("codex");
  await app.type(id("thread-filter"), "moorings");
  await app.gone(thread(0));
  await app.click(`${id("runner", { id: "embedded" })} ${id("use-runner")}`);
  await app.see(id("runner", { id: "embedded" }), "In use");
});

test("without Codex, the page says what to install", async () => {
  const { app } = await open({ command: "no-such-codex" }, { dark: true, small: true });
  await app.see(".notice", "no program no-such-codex. Install it with `npm install -g @openai/codex`");
  await app.scrollTo(id("runner", { id: "embedded" }), "In use");
  await app.screenshot("codex-missing");
});
