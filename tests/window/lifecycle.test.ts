import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Child } from "../support/child";
import { Desktop } from "../support/desktop";
import { startGateway } from "../support/gateway";
import { textsOf } from "../support/messages";
import { Gate, ModelServer } from "../support/model";
import { MAIN } from "../support/openclaw";
import type { Status } from "../support/protocol";
import { binary, Sandbox } from "../support/sandbox";
import { App, id } from "../support/webdriver";

test("with no tray, a start at login opens the window after all, and closing it quits", async () => {
  const desktop = await Desktop.start();
  const app = desktop.launch("--tray");
  await desktop.closeWindow();
  expect(await app.exited()).toBe(0);
});

test("SIGTERM during a reply keeps what had arrived", async () => {
  const desktop = await Desktop.start();
  const model = await ModelServer.start();
  desktop.useModel(model);
  const app = desktop.launch();
  await desktop.window();
  await expect.poll(async () => (await desktop.json<Status>("status")).gateway.reachable).toBe(true);
  model.willReply("Half a thought", new Gate());
  const sending = desktop.start("sessions", "send", MAIN, "Think aloud.");
  await expect.poll(() => sending.stdout).toContain("Half a thought");

  expect(await app.stop("SIGTERM")).toBe(0);
  expect(textsOf(await desktop.json("sessions", "history", MAIN))).toEqual([
    "Think aloud.",
    "Half a thought",
  ]);
});

test("the window uses a gateway that is already running, and takes over when it stops", async () => {
  const desktop = await Desktop.start();
  await desktop.skipWizard();
  const { child, client } = await startGateway(desktop);
  await client.call("sessions.create", { label: "Made before" });
  const app = await App.open(desktop);
  await app.see(id("session-row"), "Made before");
  await client.call("sessions.create", { label: "Made meanwhile" });
  await app.see(id("session-row"), "Made meanwhile");

  await child.stop();
  await app.click(id("session-row"));
  await expect.poll(async () => (await desktop.json<Status>("status")).gateway.reachable).toBe(true);
  await desktop.call("sessions.create", { label: "Made after" });
  await app.see(id("session-row"), "Made after");
});

test("a state directory that cannot be used is named, and Retry works once it can", async () => {
  const desktop = await Desktop.start();
  writeFileSync(desktop.stateDir, "A file where the folder should be.");
  const app = await App.open(desktop);
  await app.see(id("error"), desktop.stateDir);
  await app.screenshot("no-gateway");
  rmSync(desktop.stateDir);
  await app.click(id("retry"));
  await app.see(id("wizard"));
});

test("with no display the app says what to use instead", async () => {
  const app = await new Child(binary("creel-desktop"), [], new Sandbox().env).finished();
  expect(app).toMatchObject({ status: 1, stderr: expect.stringContaining("creel gateway run") });
});
