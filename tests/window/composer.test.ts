import { join } from "node:path";
import { expect, test } from "vitest";
import { Desktop } from "../support/desktop";
import { MAIN, OpenClawState } from "../support/openclaw";
import { App, ENTER, id } from "../support/webdriver";
import { useToolModel } from "./tool-model";

test("with no model, a command is suggested and answered, and the chat is compacted", async () => {
  const desktop = await Desktop.start();
  const source = new OpenClawState(desktop.path("openclaw"));
  source.chat(MAIN).exchanges(12, 1200);
  await desktop.text("import", "--from", source.dir);
  const app = await App.open(desktop);
  await app.type(id("composer"), "/");
  await app.see(id("suggestion"), "/compact");
  await app.screenshot("commands");
  await app.type(id("composer"), `/st${ENTER}`);
  expect((await app.see(id("composer"))).value).toBe("/status");
  await app.click(id("send"));
  await app.see(id("message", { role: "assistant" }), "Model: no model");
  await app.gone(id("stop"));
  expect(await app.all(id("retry"))).toEqual([]);

  await app.click(id("compact"));
  await app.click(id("compact-everything"));
  await app.click(id("compact-confirm"));
  await app.see(id("compact-result"));
  await app.see(id("compaction-marker"), "without a model");
  await app.screenshot("compacted-without-model");
});

/** The driver can neither drag from outside nor fill the clipboard, so the page makes the event. */
const OFFER_FILE = `const [event, name, type] = arguments;
  const canvas = document.createElement("canvas");
  canvas.getContext("2d").fillRect(100, 40, 100, 70);
  const data = new DataTransfer();
  data.items.add(new File([await new Promise((made) => canvas.toBlob(made))], name, { type }));
  const offer = Object.assign(new Event(event, { bubbles: true }), { dataTransfer: data, clipboardData: data });
  document.querySelector("textarea").dispatchEvent(offer);`;

test("pictures go with a message, and a chat keeps its own thinking level", async () => {
  const desktop = await Desktop.start();
  const requests = await useToolModel(desktop, ["Two boxes."]);
  const app = await App.open(desktop);
  await app.choose(id("chat-thinking"), "high");
  await expect
    .poll(async () => (await desktop.call("sessions.list", {})).sessions[0]?.thinkingLevel)
    .toBe("high");

  await app.pickFile(id("attach-input"), join(import.meta.dirname, "../../docs/images/chat.png"));
  await app.see(id("attachment"));
  await app.evaluate(OFFER_FILE, "paste", "pasted.png", "image/png");
  await app.evaluate(OFFER_FILE, "drop", "dropped.png", "image/png");
  await app.evaluate(OFFER_FILE, "drop", "notes.pdf", "application/pdf");
  await app.see(".notice", "notes.pdf was not attached");
  await expect.poll(() => app.all(id("attachment"))).toHaveLength(3);
  await app.screenshot("attachments");
  await app.click(id("send"));
  await app.see(id("message", { role: "assistant" }), "Two boxes.");
  await app.see(`${id("message", { role: "user" })} img`);
  await app.gone(id("attachment"));
  expect(JSON.stringify(requests).match(/data:image\/png;base64/g)).toHaveLength(3);
});
