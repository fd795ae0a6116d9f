import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Child } from "../support/child";
import { Desktop } from "../support/desktop";
import { startWithModel } from "../support/gateway";
import { textsOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import type { Devices, Status } from "../support/protocol";
import { startProxy } from "../support/proxy";
import { addConnection, connection, openEmptyApp, switchHost, use } from "../support/remote";
import { Tray } from "../support/tray";
import { App, ENTER, id, KEY } from "../support/webdriver";
import { openWorkspace } from "./workspace";

async function startHost() {
  const host = await startWithModel();
  await host.client.turn(MAIN, "Is the harbour open?");
  return { ...host, address: `127.0.0.1:${host.port}` };
}

const titles = async ({ env }: Desktop) => (await new Child("wmctrl", ["-l"], env).finished()).stdout;
const draft = async (app: App) => (await app.see(id("composer"))).value;

test("each host has its own chats and drafts, and the window always names it", async () => {
  const host = await startHost();
  const { desktop, app } = await openWorkspace((source) =>
    source.chat(MAIN).exchange("Here?", "Right here."),
  );
  await app.see(id("shown-host"), "This computer");
  await app.type(id("composer"), "A draft for here");
  await addConnection(app, "harbour", `ws://${host.address}`, host.token);
  await app.click(`${connection("harbour")} ${id("test")}`);
  await app.see(connection("harbour"), host.sandbox.stateDir);
  await app.screenshot("connections");

  await use(app, "harbour");
  await app.see(id("message"), "Is the harbour open?");
  await app.see(id("shown-host"), "harbour");
  expect(await draft(app)).toBe("");
  expect(await titles(desktop)).toContain(`harbour (${host.address}) · Creel`);
  expect((await desktop.json<Status>("status")).gateway.reachable).toBe(true);

  await app.click(id("shown-host"));
  await app.click(`${connection("harbour")} ${id("remove")}`);
  await switchHost(app, id("confirm"));
  await app.see(id("message"), "Right here.");
  expect(await draft(app)).toBe("A draft for here");
  expect(await titles(desktop)).toContain("This computer · Creel");
});

test("a lost host is found again with the draft kept, and is remembered across a restart", async () => {
  const host = await startHost();
  const desktop = await Desktop.start();
  const tray = await Tray.start(desktop);
  const app = await openEmptyApp(desktop);
  await addConnection(app, "harbour", `ws://${host.address}`, host.token);
  await use(app, "harbour");
  await app.type(id("composer"), "And the lock?");
  const named = `Host: harbour (${host.address})`;
  await expect
    .poll(async () => (await tray.labels()).slice(0, 2))
    .toEqual([named, "Gateway running · 1 chat"]);

  await app.openPage("settings");
  await app.click(id("desktop-switch", { name: "creel.notifications.largeStore" }));
  await expect.poll(() => readFileSync(desktop.settingsFile, "utf8")).toMatch(/largeStore"?: false/);
  await app.press(KEY.escape);

  await host.child.stop();
  await app.see(id("reconnecting"), "harbour");
  await app.see(id("status-bar"), "Status unknown");
  await expect.poll(() => tray.labels()).toContain("No answer · trying again");
  await app.screenshot("reconnecting");
  // It comes back with a new token, which a paired device does not need.
  host.sandbox.start("gateway", "run", "--port", String(host.port), "--token", "tomorrow");
  await app.gone(id("reconnecting"));
  await app.see(id("status-bar"), "Gateway running");
  expect(await draft(app)).toBe("And the lock?");
  await app.click(id("send"));
  await app.see(id("message", { role: "assistant" }), "Reply 2.");
  expect(textsOf(host.model.lastTurn).at(-1)).toBe("And the lock?");

  await app.kill();
  const again = await App.open(desktop);
  await again.see(id("obstacle", { kind: "token" }), "not in the keychain");
  await again.type(id("token"), `tomorrow${ENTER}`);
  await again.see(id("message"), "And the lock?");
});

test("a wrong token, a refusal and a revocation each stop, and say what to do", async () => {
  const host = await startHost();
  const pending = async () => (await host.sandbox.json<Devices>("devices")).pending;
  const app = await openEmptyApp();
  await addConnection(app, "harbour", `ws://127.0.0.1:${(await startProxy(host.port)).port}`, "yesterday");
  await use(app, "harbour");
  await app.see(id("obstacle", { kind: "token" }), "refused the token");
  await app.screenshot("wrong-token");

  await app.type(id("token"), `${host.token}${ENTER}`);
  await app.see(id("obstacle", { kind: "unapproved" }));
  await host.client.call("device.pair.reject", { requestId: (await pending())[0].requestId });
  await app.see(id("obstacle", { kind: "refused" }), "turned this device away");
  expect(await pending()).toEqual([]);

  await app.click(id("go-on"));
  await app.see(id("obstacle", { kind: "unapproved" }));
  const [{ requestId, deviceId }] = await pending();
  await host.client.call("device.pair.approve", { requestId });
  await app.see(id("message"), "Is the harbour open?");

  await host.client.call("device.token.revoke", { deviceId });
  await app.see(id("obstacle", { kind: "token" }), "it was revoked");
  expect(await pending()).toEqual([]);
  await switchHost(app, id("use-this-computer"));
  await app.see(id("wizard"));
});
