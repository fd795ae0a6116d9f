import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { openBrowser, pageOf, typeToken } from "../support/chromium";
import { AFAR, Device, READ } from "../support/device";
import { startWithModel } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import { startProxy } from "../support/proxy";
import { type App, id, KEY } from "../support/webdriver";
import { row, say } from "../window/workspace";

async function startWithChat() {
  const gateway = await startWithModel();
  await gateway.client.turn("main", "Is the harbour open?");
  const devices = () => gateway.client.call("device.pair.list", {});
  return { ...gateway, devices };
}

const stored = (browser: App) =>
  browser.evaluate<string>("return JSON.stringify([localStorage, sessionStorage])");

const storedKey = (browser: App) =>
  browser.evaluate(`
    const result = (request) => new Promise((done) => { request.onsuccess = () => done(request.result); });
    const database = await result(indexedDB.open("creel"));
    const keys = await result(database.transaction("keys").objectStore("keys").get("device"));
    return keys ? { extractable: keys.privateKey.extractable } : null;`);

test("a link signs in and leaves no token behind; signing out leaves nothing at all", async () => {
  const gateway = await startWithChat();
  const { url } = await gateway.sandbox.json<{ url: string }>("dashboard");
  const browser = await openBrowser(url);
  await browser.type(id("composer"), "A private draft");
  expect(await browser.command("url")).toBe(pageOf(gateway));
  expect(await stored(browser)).not.toContain(url.split("=")[1]);
  expect(await storedKey(browser)).toEqual({ extractable: false });

  // The link is used up by now, but the browser is known.
  await browser.command("url", { url: "about:blank" });
  await browser.command("url", { url });
  expect((await browser.see(id("composer"))).value).toBe("A private draft");
  expect((await gateway.devices()).paired).toMatchObject([{ displayName: "Chrome", connected: true }]);

  await browser.press(KEY.control, ",");
  await browser.scrollTo(id("device"), "This browser");
  await browser.click(id("sign-out"));
  await browser.see(id("token"));
  expect(await stored(browser)).not.toMatch(/draft|token/i);
  expect(await storedKey(browser)).toBeNull();
  expect((await gateway.devices()).paired).toEqual([]);
});

test("a wrong token is named, and so is a revoked browser, whose chats leave the screen", async () => {
  const gateway = await startWithChat();
  const browser = await openBrowser(pageOf(gateway), "--force-dark-mode");
  await typeToken(browser, "wrong");
  await browser.see(id("error"), "did not accept");
  await browser.screenshot("browser-wrong-token");
  expect(await accessibilityFaults(browser)).toEqual([]);
  await typeToken(browser, gateway.token);
  await browser.type(id("composer"), "Half a thought");
  expect(await stored(browser)).not.toContain(gateway.token);

  const [{ deviceId }] = (await gateway.devices()).paired;
  await gateway.client.call("device.token.revoke", { deviceId });
  await browser.see(id("error"), "revoked");
  expect((await browser.see("body")).text).not.toContain("harbour");

  await browser.command("url", { url: `${pageOf(gateway)}#token=${gateway.token}` });
  await browser.see(id("waiting"), deviceId.slice(0, 12));
  await browser.screenshot("browser-waiting");
  const [, ...approve] = (await browser.see(id("approve-command"))).text.split(" ");
  await gateway.sandbox.text(...approve);
  expect((await browser.see(id("composer"))).value).toBe("Half a thought");
  await say(browser, "Back again.", "Reply 2.");
});

test("a browser on another host stops when it is rejected, and can be let in to read", async () => {
  const gateway = await startWithChat();
  const browser = await openBrowser(pageOf(await startProxy(gateway.port)));
  const ask = async () => {
    await typeToken(browser, gateway.token);
    await browser.see(id("waiting"));
    return (await gateway.devices()).pending[0].requestId;
  };
  await gateway.client.call("device.pair.reject", { requestId: await ask() });
  await browser.see(id("error"), "turned this device away");
  expect((await gateway.devices()).pending).toEqual([]);

  await gateway.client.call("device.pair.approve", { requestId: await ask(), scopes: [READ] });
  await browser.see(row(MAIN));
  await browser.see(id("status-host"), "Read-only");
  await gateway.client.turn("main", "And the lock?");
  await browser.see(id("message", { role: "assistant" }), "Reply 2.");
  expect([...(await browser.all(id("error"))), ...(await browser.all(id("toast")))]).toEqual([]);
  await browser.see(id("read-only"), "not write");
  for (const control of ["composer", "new-chat", "compact", "row-menu", "preview-compaction"]) {
    expect(await browser.all(id(control)), control).toEqual([]);
  }
  await browser.click(id("chat-menu"));
  await browser.see(id("menu-find"));
  const items = await browser.all("[role=menuitem]");
  expect(items.map(({ data }) => data.testid)).toEqual(["menu-find", "menu-earlier"]);
  await browser.click(id("menu-find"));
  await browser.type(id("find-input"), "harbour");
  await browser.see(id("find-count"), "1 of 1");
  await browser.screenshot("browser-read-only");
  await browser.press(KEY.control, ",");
  await browser.scrollTo("section", "Only a device with full access");
});

test("a waiting device is announced on any screen, and Settings approves, revokes and removes", async () => {
  const gateway = await startWithChat();
  const browser = await openBrowser(`${pageOf(gateway)}#token=${gateway.token}`);
  await browser.see(row(MAIN));
  const [stranger, reader, laptop] = [new Device(), new Device(), new Device()];
  const button = (rowId: string, device: Device, name: string) =>
    `${id(rowId, { id: device.id })} ${id(name)}`;
  await stranger.ask(gateway);
  await browser.click(id("status-pairing"));
  await browser.see(id("pairing-request"), "203.0.113.7");
  await browser.screenshot("pairing-dialog");
  await browser.click(id("reject-device"));
  await browser.gone("dialog");
  await browser.gone(id("status-pairing"));

  await browser.press(KEY.control, ",");
  for (const device of [reader, laptop]) await device.ask(gateway);
  await browser.see(id("status-pairing"), "2 devices");
  await browser.click(button("pairing-request", reader, "approve-read-only"));
  await browser.scrollTo(id("device", { id: reader.id }), "Read-only");
  await browser.screenshot("devices");
  await browser.click(button("pairing-request", laptop, "approve-device"));
  await browser.scrollTo(id("device", { id: laptop.id }), "Full access");
  expect((await reader.enter(gateway, { headers: AFAR })).hello.auth.scopes).toEqual([READ]);

  const { client } = await laptop.enter(gateway);
  await browser.click(button("device", laptop, "revoke-device"));
  await browser.click(id("confirm"));
  expect(await client.closed()).toBe(1008);
  await browser.scrollTo(id("device", { id: laptop.id }), "Revoked");
  await browser.gone("dialog");
  await browser.click(button("device", laptop, "remove-device"));
  await browser.click(id("confirm"));
  await browser.gone(id("device", { id: laptop.id }));
});
