import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Child } from "../support/child";
import { Desktop } from "../support/desktop";
import { textsOf } from "../support/messages";
import { Gate, ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import type { Status } from "../support/protocol";
import { Tray } from "../support/tray";
import { App, id } from "../support/webdriver";
import { useToolModel } from "./tool-model";

const FULLEST = "agent:main:research";
const HOST = "Host: This computer";
const TITLE = "R&D field_notes";

async function desktopWithChats() {
  const desktop = await Desktop.start();
  const model = await ModelServer.start();
  desktop.useModel(model, { compaction: { keepRecentTokens: 3000 } });
  await desktop.skipWizard();
  const source = new OpenClawState(desktop.path("openclaw"));
  source.chat(FULLEST, { label: TITLE }).exchanges(20, 2000).exchange("Anything else?", "That is all.");
  source.chat(MAIN).exchange("Good morning.", "Good morning!");
  const importChats = () => desktop.text("import", "--from", source.dir);
  return { desktop, model, importChats, tray: await Tray.start(desktop) };
}

/** The processes that hold a page, and with it most of the app's memory. */
function webProcesses({ pid }: Child): number {
  return (
    spawnSync("pgrep", ["--parent", `${pid}`, "WebKitWebProc"], { encoding: "utf8" }).stdout.split("\n")
      .length - 1
  );
}

const tooltip = async (tray: Tray) => (await tray.icon()).tooltip;

test("the menu and icon follow the gateway, Open brings the window back, and Quit keeps a partial reply", async () => {
  const { desktop, model, importChats, tray } = await desktopWithChats();
  const app = desktop.launch();
  const foot = [expect.stringMatching(/^Disk use: [\d.]+ [kM]?B/), "Run doctor", "Open Creel", "Quit"];
  await expect
    .poll(() => tray.labels())
    .toEqual([HOST, "Gateway running · 0 chats", "Nothing unread", "Last compaction: none yet", ...foot]);
  const fine = await tray.icon();

  await importChats();
  await desktop.text("sessions", "compact", FULLEST, "--keep-recent");
  await desktop.call("sessions.patch", { key: MAIN, unread: true });
  const { session } = await desktop.call("sessions.describe", { key: FULLEST });
  const percent = Math.round((100 * (session?.totalTokens ?? 0)) / 32_000);
  const time = new Date(session?.compactedAt ?? 0).toISOString().slice(11, 16);
  await expect
    .poll(() => tray.labels())
    .toEqual([
      ...[HOST, "Gateway running · 2 chats"],
      ...["Fullest chats", `${TITLE} · ${percent}%`, "Main chat · 0%"],
      ...["Unread: 1", "Main chat"],
      expect.stringMatching(`^Last compaction: ${TITLE} · .*${time}$`),
      ...foot,
    ]);

  await desktop.closeWindow();
  await expect.poll(() => webProcesses(app)).toBe(0);
  const gate = new Gate();
  model.willReply("A whole", gate, " thought");
  desktop.start("sessions", "send", MAIN, "Think.");
  await expect.poll(() => tooltip(tray)).toBe("Creel is working");
  const working = await tray.icon();
  gate.open();
  await expect.poll(() => tray.icon()).toEqual(fine);

  model.willReply("Half a thought", new Gate());
  const sending = desktop.start("sessions", "send", MAIN, "Think aloud.");
  await expect.poll(() => tray.labels()).toContain("Gateway running · replying");
  await expect.poll(() => sending.stdout).toContain("Half a thought");
  desktop.writeSettings("{ broken");
  await expect.poll(async () => (await tray.labels())[2]).toMatch(/^⚠ .*creel.json/);
  const troubled = await tray.icon();
  expect(troubled.tooltip).toBe("Creel needs attention");
  expect(new Set([fine, working, troubled].map((icon) => icon.picture)).size).toBe(3);

  await tray.click(/^Open/);
  await desktop.window();
  await expect.poll(() => webProcesses(app)).toBe(1);
  await tray.click(/^Quit/);
  expect(await app.exited()).toBe(0);
  expect((await desktop.json<Status>("status")).gateway.reachable).toBe(false);
  expect(textsOf(await desktop.json("sessions", "history", MAIN)).at(-1)).toBe("Half a thought");
});

test("the menu opens a chat, a command that waits for approval, and the doctor", async () => {
  const { desktop, importChats, tray } = await desktopWithChats();
  await importChats();
  await useToolModel(desktop, [{ command: "true" }], ["Done."]);
  await desktop.call("sessions.patch", { key: FULLEST, unread: true });
  const app = await App.open(desktop);
  await app.see(id("message"), "Good morning!");
  await tray.click(/^R&D field_notes$/);
  await app.see(id("message"), "That is all.");
  await expect.poll(() => tray.labels()).toContain("Nothing unread");

  await desktop.call("chat.send", { sessionKey: MAIN, message: "Run it.", idempotencyKey: "run" });
  await tray.click(/^⚠ Waiting for your approval: Main chat/);
  await app.click(id("approval-allow"));
  await expect.poll(() => tooltip(tray)).toBe("Creel");

  await tray.click(/^Run doctor/);
  await app.see(id("finding"));
});

test("the login entry starts the app in the tray, on the same chats, and a second launch shows its window", async () => {
  const { desktop, importChats, tray } = await desktopWithChats();
  desktop.env.CREEL_STATE_DIR = desktop.path('my "100%" $HOME\\chats');
  await importChats();
  const entry = desktop.path(".config/autostart/Creel.desktop");
  const app = await App.open(desktop);
  await app.openPage("settings");
  const toggle = id("desktop-switch", { name: "login" });
  await app.click(toggle);
  await app.see(`${toggle}:checked`);
  await app.screenshot("start-at-login");
  const saved = desktop.path("login.desktop");
  copyFileSync(entry, saved);
  await app.click(toggle);
  await expect.poll(() => existsSync(entry)).toBe(false);
  await app.kill();

  new Child("gio", ["launch", saved], { ...desktop.env, CREEL_STATE_DIR: "" });
  await expect.poll(() => tray.labels().catch(() => [])).toContain("Gateway running · 2 chats");
  expect(await desktop.launch("--tray").exited()).toBe(0);
  expect(await desktop.hasWindow()).toBe(false);
  expect(await desktop.launch().exited()).toBe(0);
  await desktop.window();
});
