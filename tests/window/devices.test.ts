import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Desktop } from "../support/desktop";
import { AFAR, Device } from "../support/device";
import { until } from "../support/wait";
import { App, id, KEY } from "../support/webdriver";

test("the window approves a device, and hands a browser a link that signs it in", async () => {
  const desktop = await Desktop.start();
  await desktop.skipWizard();
  mkdirSync(desktop.path("bin"));
  writeFileSync(desktop.path("bin/xdg-open"), '#!/bin/sh\necho "$1" > "$HOME/opened"\n', { mode: 0o755 });
  desktop.env.PATH = `${desktop.path("bin")}:${desktop.env.PATH}`;
  const app = await App.open(desktop);
  await app.see(id("composer"));
  const gateway = JSON.parse(readFileSync(join(desktop.stateDir, "gateway.json"), "utf8"));

  const laptop = new Device();
  await laptop.ask(gateway);
  await app.click(id("status-pairing"));
  await app.click(id("approve-device"));
  await app.gone("dialog");
  await laptop.enter(gateway, { headers: AFAR });

  await app.press(KEY.control, ",");
  await app.scrollTo(id("device"), "Laptop");
  await app.screenshot("window-devices");
  await app.click(id("open-in-browser"));
  const opened = desktop.path("opened");
  const link = await until(
    "the link",
    () => (existsSync(opened) && readFileSync(opened, "utf8").trim()) || false,
  );
  const [page, token] = link.split("#token=");
  expect(await (await fetch(page)).text()).toContain("<title>Creel</title>");
  await new Device().enter(gateway, { token });
});
