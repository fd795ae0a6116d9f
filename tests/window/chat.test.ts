import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Desktop } from "../support/desktop";
import { textsOf } from "../support/messages";
import { Gate, ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { App, ENTER, id } from "../support/webdriver";

async function openChat(answer = "Booked for 09:40.") {
  const desktop = await Desktop.start();
  const model = await ModelServer.start();
  const source = new OpenClawState(desktop.path("openclaw"));
  source.chat(MAIN).exchange("Book the ferry.", answer);
  await desktop.text("import", "--from", source.dir);
  desktop.useModel(model);
  mkdirSync(desktop.path("bin"));
  writeFileSync(desktop.path("bin/xdg-open"), '#!/bin/sh\necho "$1" >> "$HOME/opened"\n', { mode: 0o755 });
  desktop.env.PATH = `${desktop.path("bin")}:${desktop.env.PATH}`;
  const app = await App.open(desktop);
  await app.click(id("session-row", { key: MAIN }));
  await app.see(id("message", { role: "assistant" }));
  return { desktop, model, app };
}

test("a dead server is named, the typed text is kept, and Retry answers it", async () => {
  const { model, app } = await openChat();
  await model.stop();
  await app.type(id("composer"), "Add a bicycle.");
  await app.click(id("send"));
  await app.see(id("error"), new URL(model.url).host);
  await app.see(id("message", { role: "user" }), "Add a bicycle.");
  await app.screenshot("dead-server");

  await model.listen();
  await app.click(id("retry"));
  await app.see(id("message", { role: "assistant" }), "Reply 1.");
  expect(textsOf(model.lastTurn).at(-1)).toBe("Add a bicycle.");
});

test("Stop ends a reply and keeps what had arrived", async () => {
  const { model, app } = await openChat();
  model.willReply("The first half", new Gate());
  await app.type(id("composer"), `Tell me everything.${ENTER}`);
  await app.see(id("streaming"), "The first half");
  await app.click(id("stop"));
  await app.gone(id("streaming"));
  await app.see(id("message", { role: "assistant" }), "The first half");
  await expect.poll(() => model.lastTurn.abandoned).toBe(true);
});

test("a message sent from the terminal appears in the window", async () => {
  const { desktop, app } = await openChat();
  await desktop.text("sessions", "send", MAIN, "From the terminal.");
  await app.see(id("message", { role: "user" }), "From the terminal.");
  await app.see(id("message", { role: "assistant" }), "Reply 1.");
});

test("a link goes to the system's browser", async () => {
  const { desktop, app } = await openChat("See the [timetable](https://example.org/ferry?day=1&bike=yes).");
  await app.click(`${id("message")} a`);
  const opened = desktop.path("opened");
  await expect
    .poll(() => existsSync(opened) && readFileSync(opened, "utf8"))
    .toBe("https://example.org/ferry?day=1&bike=yes\n");
});

test("markup in a transcript is inert, and the page can neither fetch nor leave", async () => {
  const elsewhere = await ModelServer.start();
  const url = `${elsewhere.url}/models`;
  const { app } = await openChat(
    `Look: ![chart](${url}) <img src="${url}" onerror="window.ran = true"> done`,
  );
  const page = await app.evaluate<string>("return location.href");
  const fetched = "return fetch(arguments[0], { mode: 'no-cors' }).then(() => true, () => false)";
  expect(await app.evaluate(fetched, url)).toBe(false);
  const link = "return __TAURI_INTERNALS__.invoke('open_link', { url: 'file:///notes.txt' }).catch((e) => e)";
  expect(await app.evaluate(link)).toMatchObject({ code: "INVALID_REQUEST" });
  await app.evaluate("window.open(arguments[0]); location.href = arguments[0]", url);

  await app.type(id("composer"), `Still here?${ENTER}`);
  await app.see(id("message", { role: "assistant" }), "Reply 1.");
  expect(await app.evaluate("return [location.href, window.ran ?? false]")).toEqual([page, false]);
  expect(elsewhere.connections).toBe(0);
});
