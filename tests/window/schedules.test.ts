import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { textsOf } from "../support/messages";
import { MAIN, type OpenClawState } from "../support/openclaw";
import { id } from "../support/webdriver";
import { openWorkspace, pick, say, undo } from "./workspace";

const greeting = (source: OpenClawState) => source.chat(MAIN).exchange("Good morning.", "Good morning!");

test("a job is made with a preview, run, read, paused, and removed with an undo", async () => {
  const { desktop, model, app } = await openWorkspace(greeting);
  await app.click(id("open-schedules"));
  await app.see(".empty", "No jobs yet");
  await app.screenshot("schedules-empty");
  await app.click(id("add-job"));
  await app.type(id("job-name"), "Tide table");
  await app.type(id("job-expr"), "61 7 * * *");
  await app.see(`${id("next-times")} .notice-warning`);
  // A leap day, so that it does not come due during the test.
  await app.type(id("job-expr"), "0 7 29 2 *");
  await app.choose(id("job-zone"), "Asia/Tokyo");
  await app.see(id("next-times"), "Feb\u00a028");
  await app.type(id("job-text"), "When is high tide?");
  await app.screenshot("job-form");
  await app.click(id("confirm"));
  await app.see(id("job"), "Next in");

  for (const run of [1, 2]) {
    await app.click(id("job-run"));
    await expect.poll(() => model.turns.length).toBe(run);
    await expect
      .poll(async () => (await desktop.call("cron.list", {})).jobs[0]?.state.runningAtMs)
      .toBeUndefined();
  }
  await app.see(id("job"), "succeeded");
  await app.see(id("unfold"), "1 run");
  await app.screenshot("schedules");
  expect(await accessibilityFaults(app, "main")).toEqual([]);
  await pick(app, id("job-menu"), "pause");
  await app.see(id("job"), "Paused");
  await pick(app, id("job-menu"), "remove");
  await app.gone(id("job"));
  await undo(app, "Removed “Tide table”");
  await app.see(id("job"), "Paused");

  await app.click(id("job-history"));
  await app.see(id("job-run-entry"), "Reply 1.");
  await app.screenshot("job-history");
  await app.click(`${id("job-run-entry")}:last-child button`);
  await app.see(id("message", { role: "assistant" }), "Reply 1.");
});

test("an edited job leaves a notice, which waits for the main chat's next turn", async () => {
  const { desktop, model, app } = await openWorkspace(greeting, { dark: true, small: true });
  await desktop.call("cron.add", {
    name: "Stretch",
    schedule: { kind: "every", everyMs: 7_200_000 },
    payload: { kind: "agentTurn", message: "Remind me to stretch." },
  });
  await app.click(id("open-schedules"));
  await app.see(id("job"), "Every 2 hours");
  await pick(app, id("job-menu"), "edit");
  await app.type(id("job-amount"), "3");
  await app.see(id("next-times"), "Every 3 hours");
  await app.screenshot("job-form-dark");
  await app.choose(id("job-does"), "systemEvent");
  await app.choose(id("job-wake"), "next-heartbeat");
  await app.click(id("confirm"));
  await app.see(id("job"), "Every 3 hours");
  await app.click(id("job-run"));
  await app.see(id("heartbeat"), "Remind me to stretch.");
  await app.screenshot("schedules-dark");

  await app.click(id("heartbeat-settings"));
  await app.see(id("setting", { key: "agents.defaults.heartbeat.every" }));
  await app.screenshot("heartbeat-settings-dark");
  await app.click(id("close-page"));
  await say(app, "Anything new?", "Reply 1.");
  await app.see(id("message", { role: "custom" }), "Remind me to stretch.");
  expect(textsOf(model.lastTurn).join("\n")).toContain("Remind me to stretch.");
  await app.screenshot("notice-dark");
});
