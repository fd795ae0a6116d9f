import { expect, test } from "vitest";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { type App, ENTER, id, KEY } from "../support/webdriver";
import { elementCount, openWorkspace, row, say, scrollBack } from "./workspace";

const MOST_MESSAGES = 300;
const FOUND = "[data-highlighted]";
const marked = (app: App) =>
  app.evaluate<string[]>("return [...(CSS.highlights.get('found') ?? [])].map(String);");

test("find steps through pages that are not loaded, folded output and an earlier session", async () => {
  const { app, desktop } = await openWorkspace((source) => {
    source
      .chat(MAIN)
      .exchange("Is the lighthouse open?", "Yes.")
      .exchanges(200)
      .toolExchange("Look it up.", ["Lighthouses close at six."], "At six.");
  });
  await app.see(id("message"), "At six.");
  await app.press(KEY.control, "f");
  await app.type(id("find-input"), "lighthouse");
  await app.see(id("find-count"), "1 of 2");
  await app.see(FOUND, "Lighthouses close at six.");
  await app.screenshot("find");
  await app.press(ENTER);
  await app.see(id("find-count"), "2 of 2");
  await app.see(FOUND, "Is the lighthouse open?");
  await expect.poll(() => marked(app)).toEqual(["lighthouse"]);
  await app.press(ENTER);
  await app.see(FOUND, "Lighthouses close at six.");
  await app.type(id("find-input"), "zeppelin");
  await app.see(id("find-count"), "No matches");
  await app.press(KEY.escape);
  await app.gone(FOUND);
  expect(await app.evaluate("return document.activeElement.dataset.testid;")).toBe("composer");

  await desktop.call("sessions.reset", { key: MAIN });
  await app.see(id("earlier-pointer"));
  await say(app, "Paint the lighthouse.", "Reply 1.");
  await app.see(id("announcer"), "Reply 1.");
  await app.press(KEY.control, "f");
  await app.type(id("find-input"), "lighthouse");
  await app.see(FOUND, "Paint the lighthouse.");
  await app.click(id("find-newer"));
  await app.see(id("find-count"), "3 of 3");
  await app.see(FOUND, "Is the lighthouse open?");
  await app.see(id("read-only"));
  await app.click(id("find-older"));
  await app.see(FOUND, "Paint the lighthouse.");
  await say(app, "In red.", "Reply 2.");
});

test("code is coloured, and is copied as written", async () => {
  const code = 'const tide = "high"; // <b>noon</b>';
  const { app } = await openWorkspace((source) => {
    source.chat(MAIN).exchange("Show me.", `\`\`\`ts\n${code}\n\`\`\``);
  });
  await app.see(".hljs-keyword", "const");
  await app.click('[aria-label="Copy ts"]');
  await app.see('[aria-label="Copied"]');
  await app.click(id("composer"));
  await app.press(KEY.control, "v");
  await expect.poll(async () => (await app.see(id("composer"))).value).toBe(code);
  expect(await elementCount(app, `${row(MAIN)} ${id("has-draft")}`)).toBe(1);
});

test("the page stays the same size through a long list, a long chat and a busy one", async () => {
  const { app, model, desktop } = await openWorkspace(
    (source) => {
      for (let n = 0; n < 60; n++) source.chat(`agent:main:chat-${n}`).exchange(`Chat ${n}.`, "Yes.");
      source.chat(MAIN).exchanges(300);
    },
    { contextWindow: 200_000 },
  );
  const messages = () => elementCount(app, id("message"));
  await app.see(id("message"), "Answer 300.");
  await app.evaluate("document.querySelector(arguments[0]).scrollTop = 1e6;", id("session-list"));
  await app.see(row("agent:main:chat-0"));
  expect((await app.all(id("session-row"))).length).toBeLessThan(30);

  while ((await messages()) < MOST_MESSAGES - 10) await scrollBack(app);
  await app.click(id("to-latest"));
  for (let n = 1; n <= 8; n++) await desktop.text("sessions", "send", MAIN, `More ${n}.`);
  await app.see(id("message"), "Reply 8.");
  expect(await messages()).toBeLessThanOrEqual(MOST_MESSAGES);

  for (let page = 0; page < 2; page++) await scrollBack(app);
  expect(await messages()).toBeLessThanOrEqual(MOST_MESSAGES);
  await app.click(id("to-latest"));
  await app.see(id("message"), "Reply 8.");

  const [early, late] = [new Gate(), new Gate()];
  model.willReply("First", early, ...Array<string>(300).fill(" word"), " last", late);
  await app.type(id("composer"), `Go on.${ENTER}`);
  await app.see(id("streaming"), "First");
  const before = await elementCount(app);
  early.open();
  await app.see(id("streaming"), "last");
  expect(await elementCount(app)).toBeLessThan(before + 100);
});
