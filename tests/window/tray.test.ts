import { expect, test } from "vitest";
import { Desktop } from "../support/desktop";
import { textsOf } from "../support/messages";
import { Gate, ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import type { Status } from "../support/protocol";
import { Tray } from "../support/tray";
import { App, id } from "../support/webdriver";

const FULLEST = "agent:main:research";
const HOST = "Host: This computer";
const TITLE = "R&D field_notes";

async function desktopWithChats() {
  const desktop = await Desktop.start();
  const model = await ModelServer.start();
  desktop.useModel(model);
  await desktop.skipWizard();
  const source = new OpenClawState(desktop.path("openclaw"));
  source.chat(FULLEST, { label: TITLE }).exchanges(20, 2000).exchange("Anything else?", "That is all.");
  source.chat(MAIN).exchange("Good morning.", "Good morning!");
  const importChats = () => desktop.text("import", "--from", source.dir);
  return { desktop, model, importChats, tray: await Tray.start(desktop) };
}

test("the menu follows the gateway, Open brings the window back, and Quit keeps a partial reply", async () => {
  const { desktop, model, importChats, tray } = await desktopWithChats();
  const app = desktop.launch();
  await expect.poll(() => tray.labels()).toEqual([HOST, "Gateway running · 0 chats", "Open Creel", "Quit"]);

  await importChats();
  const { session } = await desktop.call("sessions.describe", { key: FULLEST });
  const percent = Math.round((100 * (session?.totalTokens ?? 0)) / 32_000);
  await expect
    .poll(() => tray.labels())
    .toEqual([HOST, "Gateway running · 2 chats", `Fullest: ${TITLE} · ${percent}%`, "Open Creel", "Quit"]);

  await desktop.closeWindow();
  model.willReply("Half a thought", new Gate());
  const sending = desktop.start("sessions", "send", MAIN, "Think aloud.");
  await expect.poll(() => tray.labels()).toContain("Gateway running · replying");
  await expect.poll(() => sending.stdout).toContain("Half a thought");

  await tray.click(/^Open/);
  await desktop.window();
  await tray.click(/^Quit/);
  expect(await app.exited()).toBe(0);
  expect((await desktop.json<Status>("status")).gateway.reachable).toBe(false);
  expect(textsOf(await desktop.json("sessions", "history", MAIN)).at(-1)).toBe("Half a thought");
});

test("the fullest chat opens from the menu, and a problem shows in it", async () => {
  const { desktop, importChats, tray } = await desktopWithChats();
  await importChats();
  const app = await App.open(desktop);
  await app.click(id("session-row", { key: MAIN }));
  await app.see(id("message"), "Good morning!");
  await tray.click(/^Fullest/);
  await app.see(id("message"), "That is all.");

  desktop.writeSettings("{ broken");
  await expect.poll(async () => (await tray.labels())[1]).toContain("creel.json");
});

test("a second launch brings back the window of the first", async () => {
  const { desktop } = await desktopWithChats();
  const first = desktop.launch();
  await desktop.closeWindow();
  expect(await desktop.launch().exited()).toBe(0);
  await desktop.window();
  expect(first.status).toBeUndefined();
});
