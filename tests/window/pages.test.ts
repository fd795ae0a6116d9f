import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { MAIN } from "../support/openclaw";
import { jsonl } from "../support/records";
import { ENTER, id, KEY } from "../support/webdriver";
import { openWorkspace } from "./workspace";

const TRIP = "agent:main:trip";

test("the palette leads to a page, a chat and a setting, and the Overview to a full chat", async () => {
  const message = {
    role: "assistant",
    content: "Pack light.",
    provider: "p",
    model: "big",
    usage: { input: 30_000 },
  };
  const { app } = await openWorkspace((source) => {
    source.chat(TRIP, { label: "Coast trip" }).event({ type: "message", message });
    source.chat(MAIN).exchange("Good morning.", "Good morning!");
  });
  const go = async (words: string) => {
    await app.press(KEY.control, "k");
    await app.type(id("palette-input"), `${words}${ENTER}`);
    await app.gone("dialog");
  };
  await go("overview");
  await app.see("main", "1 chat fills more than 70%");
  await app.scrollTo(id("model-spending"), "unknown");
  await app.screenshot("overview");
  expect(await accessibilityFaults(app)).toEqual([]);
  await app.click(id("set-prices"));
  await app.type(id("price-input"), "10");
  await app.type(id("price-output"), `50${ENTER}`);
  await app.see(id("model-spending"), "$0.30");
  await app.click(id("fullest"));
  await app.see(id("message"), "Pack light.");

  await go("archive");
  await app.see(id("toast"), "Archived");
  await go("main chat");
  await app.see(id("message"), "Good morning!");
  await go("smallest reserve");
  await app.see(id("setting"), "Smallest reserve");
  expect(await app.all(id("setting"))).toHaveLength(1);

  await app.press(KEY.control, "k");
  await app.see(id("destination"));
  expect(await accessibilityFaults(app)).toEqual([]);
  await app.type(id("palette-input"), "zzz");
  await app.see(id("palette-status"), "Nothing has that name");
});

test("the log follows its end, holds still when scrolled, filters, and draws only what is in view", async () => {
  const { desktop, app } = await openWorkspace((source) => source.chat(MAIN).exchange("Hi.", "Hello."), {
    dark: true,
    small: true,
  });
  const write = (level: string, ...messages: string[]) => {
    const lines = messages.map((message) => ({
      time: new Date().toISOString(),
      level,
      subsystem: "test",
      message,
    }));
    appendFileSync(join(desktop.stateDir, "logs/gateway.log"), jsonl(lines));
  };
  await app.openPage("logs");
  await app.see(id("log-line"), "gateway listening");
  write("info", ...Array.from({ length: 6000 }, (_, n) => `Step ${n}.`));
  await app.see(id("log-line"), "Step 5999.");
  await app.see(id("log-count"), "the last 5,000 lines");
  expect((await app.all(id("log-line"))).length).toBeLessThan(60);

  await app.evaluate("document.querySelector(arguments[0]).scrollTop = 0;", id("log"));
  await app.see(id("log-line"), "Step 1000.");
  write("warn", "The <b>tide</b> is out.");
  await app.see(id("follow"), "New lines");
  await app.see(id("log-line"), "Step 1000.");
  await app.click(id("follow"));
  await app.see(id("log-line"), "The <b>tide</b> is out.");
  await app.screenshot("logs-dark");

  await app.type(id("log-filter"), "step 4321");
  await app.see(id("log-count"), "1 of");
  await app.click('input[value="warnings"]');
  await app.see("main", "No line matches");
});
