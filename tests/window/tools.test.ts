import { existsSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { Desktop } from "../support/desktop";
import { Gate } from "../support/model";
import { App, ENTER, id } from "../support/webdriver";
import { useToolModel } from "./tool-model";

const timesShown = async (app: App, text: string) =>
  (await app.see(".transcript")).text.split(text).length - 1;

test("a command waits for its approval, runs, and each reply of the turn shows once", async () => {
  const desktop = await Desktop.start();
  const [started, release, gate] = [desktop.path("started"), desktop.path("release"), new Gate()];
  const command = `touch ${started}\nuntil [ -e ${release} ]; do sleep 0.1; done; echo $((6 * 7)) boats`;
  const requests = await useToolModel(
    desktop,
    ["I will count them.", { command }],
    ["There are", gate, " 42."],
  );
  const app = await App.open(desktop);
  await app.type(id("composer"), `How many boats?${ENTER}`);
  expect((await app.see(id("approval-command"))).text).toBe(command);
  await app.see(id("approval"), "workspace");
  await app.see(id("tool-busy"), "Needs approval");
  await app.type(id("composer"), ENTER + ENTER);
  await app.screenshot("approval");
  expect(await accessibilityFaults(app, "main")).toEqual([]);
  expect(existsSync(started)).toBe(false);

  await app.click(id("approval-allow"));
  await app.see(id("tool-busy"), "Running");
  writeFileSync(release, "");
  await app.see(id("streaming"), "There are");
  await app.gone(id("tool-busy"));
  expect(await timesShown(app, "I will count them.")).toBe(1);
  gate.open();
  await app.see(id("message", { role: "assistant" }), "There are 42.");
  await app.gone(id("streaming"));
  expect(await timesShown(app, "There are")).toBe(1);
  expect(requests.at(-1)?.at(-1)?.content).toContain("42 boats");
});

test("an approval is found from another chat, shows what is hidden in it, and can be denied", async () => {
  const desktop = await Desktop.start();
  const made = desktop.path("made");
  await useToolModel(desktop, [{ command: `touch ${made} # \u202eelif\r` }], ["I left it alone."]);
  desktop.env.GTK_THEME = "Adwaita:dark";
  const app = await App.open(desktop);
  await app.see(id("composer"));
  await app.shrink(desktop);
  const key = "agent:main:other";
  await desktop.call("chat.send", { sessionKey: key, message: "Make a file." });
  await app.see(id("session-row", { key }), "Needs approval");
  expect(await app.all(id("approval"))).toEqual([]);

  await app.evaluate("window.stale = true; location.reload()");
  await expect.poll(() => app.evaluate("return 'stale' in window")).toBe(false);
  await app.click(id("status-approval"));
  await app.see(id("approval-command"), "# U+202EelifU+000D");
  await app.see(id("tool-busy"), "Needs approval");
  await app.screenshot("approval-dark");
  await app.click(id("approval-deny"));
  await app.see(id("message", { role: "assistant" }), "I left it alone.");
  await app.gone(id("status-approval"));
  expect(existsSync(made)).toBe(false);
});

test("a silent turn leaves nothing behind", async () => {
  const desktop = await Desktop.start();
  const gate = new Gate();
  await useToolModel(desktop, ["NO_", gate, "REPLY"]);
  const app = await App.open(desktop);
  await app.type(id("composer"), `Just so you know.${ENTER}`);
  await app.see(id("streaming"));
  gate.open();
  await app.gone(id("stop"));
  expect(
    await app.all(`${id("streaming")}, ${id("retry")}, ${id("message", { role: "assistant" })}`),
  ).toEqual([]);
});
