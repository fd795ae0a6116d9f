import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Desktop } from "../support/desktop";
import { textsOf } from "../support/messages";
import type { ModelServer } from "../support/model";
import { MAIN, type OpenClawState } from "../support/openclaw";
import { ENTER, id } from "../support/webdriver";
import { openWorkspace, pick, row, say, undo } from "./workspace";

const SAM = "agent:main:telegram:direct:123";
const message = (n: number) => id("message", { id: String(n).padStart(8, "0") });
const sent = (model: ModelServer) => textsOf(model.lastTurn).join("\n");

function ferry(source: OpenClawState) {
  source
    .chat(MAIN, { label: "Ferry" })
    .exchange("Book the ferry.", "Booked for 09:40.")
    .exchange("Add a bicycle.", "The bicycle is added.");
}

/** The invented chats are an hour old, so all of them are then past the limit. */
async function resetWhenIdle(desktop: Desktop) {
  await desktop.call("settings.set", { key: "session.reset.mode", value: "idle" });
  await desktop.call("settings.set", { key: "session.reset.idleMinutes", value: 5 });
  expect(readFileSync(desktop.settingsFile, "utf8")).toContain("idleMinutes");
}

test("a new session starts empty, points to the last, and is undone or left by resuming", async () => {
  const { model, app } = await openWorkspace(ferry);
  await app.click(id("chat-menu"));
  await app.screenshot("chat-menu");
  await app.click(id("menu-new-session"));
  await app.see(id("earlier-pointer"), "1 earlier session");
  await app.screenshot("new-session");
  await undo(app, "new session");
  await app.see(id("message"), "The bicycle is added.");

  await app.type(id("composer"), `/new${ENTER}`);
  await app.see(id("earlier-pointer"));
  await say(app, "Plan a picnic.", "Reply 1.");
  expect(sent(model)).not.toContain("bicycle");

  await app.click(id("show-earlier"));
  await app.see(id("earlier-session"), "4 messages");
  await app.screenshot("earlier-sessions");
  await app.click(`${id("earlier-session")} ${id("read")}`);
  await app.see(id("message"), "The bicycle is added.");
  await app.screenshot("earlier-read");
  await app.click(id("way-back"));
  await say(app, "And a dog.", "Reply 2.");
  expect(sent(model)).toContain("Add a bicycle.");
  expect(sent(model)).not.toContain("picnic");

  await pick(app, id("chat-menu"), "earlier");
  await app.click(`${id("earlier-session")} ${id("destroy")}`);
  await app.see(id("destroy-preview"), "in 1 session");
  await app.click(id("confirm"));
  await app.see(id("toast"), "for good");
  await app.gone(id("earlier-pointer"));
  await app.see(id("message"), "And a dog.");
});

test("typing continues a chat that is due for a reset", async () => {
  const { desktop, model, app } = await openWorkspace(ferry);
  await resetWhenIdle(desktop);
  await say(app, "And a dog.", "Reply 1.");
  expect(sent(model)).toContain("Add a bicycle.");
});

test("a routed message that resets the open chat is explained, with the way back", async () => {
  const { desktop, app } = await openWorkspace(
    (source) => source.chat(SAM, { channel: "telegram" }).exchange("When is low tide?", "At six."),
    { dark: true, small: true },
  );
  await app.see(id("stays-here"), "not sent to Telegram");
  await resetWhenIdle(desktop);
  await desktop.call("chat.inbound", {
    channel: "telegram",
    peerId: "123",
    senderName: "Sam",
    message: "And high tide?",
  });
  await app.see(id("sender"), "Sam");
  await app.see(id("reset-notice"), "idle limit");
  await app.screenshot("routed-reset-dark");
  await app.click(`${id("reset-notice")} button`);
  await app.see(id("message"), "At six.");
  await app.gone(id("reset-notice"));
});

test("a rewind returns the message beside the draft, and leaves a branch to switch to", async () => {
  const { model, app } = await openWorkspace(ferry);
  const draft = async () => (await app.see(id("composer"))).value;
  await app.type(id("composer"), "Half a thought");
  await app.click(`${message(3)} ${id("message-menu")}`);
  await app.screenshot("message-menu");
  await app.click(id("menu-rewind"));
  await app.gone(message(3));
  await expect.poll(draft).toBe("Add a bicycle.\n\nHalf a thought");
  await undo(app, "Rewound");
  await app.see(message(4));
  expect(await draft()).toBe("Half a thought");

  await pick(app, `${message(3)} ${id("message-menu")}`, "rewind-summary");
  await app.see(id("branch_summary-marker"));
  await say(app, "Add a kayak.", "Reply 1.");
  expect(sent(model)).toContain("Digest 1");
  expect(sent(model)).not.toContain("The bicycle is added.");

  await app.click(id("branches"));
  await app.screenshot("branches");
  await app.click(id("menu-branch-00000004"));
  await app.see(message(4));
  expect((await app.see(id("transcript"))).text).not.toContain("kayak");
});

test("a fork is a new chat that links to its parent, with settings of its own", async () => {
  const { desktop, model, app } = await openWorkspace(ferry);
  await pick(app, `${message(2)} ${id("message-menu")}`, "fork");
  await app.see(id("parent"), "Forked from");
  await app.click(id("chat-settings"));
  await app.choose(id("elevatedLevel"), "off");
  await app.see("dialog .select", "Never");
  await app.screenshot("chat-settings");
  await app.click(id("done"));
  await say(app, "Add a kayak.", "Reply 1.");
  expect(sent(model)).toContain("Booked for 09:40.");
  expect(sent(model)).not.toContain("bicycle");
  expect(JSON.stringify(model.lastTurn.tools)).not.toContain('"name":"exec"');

  await app.click(id("parent"));
  await app.see(`${row(MAIN)}[aria-selected=true]`);
  expect((await desktop.call("sessions.describe", { key: MAIN })).session).toMatchObject({ messageCount: 4 });
});
