import { expect, test } from "vitest";
import type { Desktop } from "../support/desktop";
import { textsOf } from "../support/messages";
import type { ModelServer } from "../support/model";
import { MAIN, type OpenClawState } from "../support/openclaw";
import { type App, id } from "../support/webdriver";
import { openWorkspace, pick, say, scrollBack, undo } from "./workspace";

const FIRST = id("message", { id: "00000001" });
const slice = (name: string) => id("slice", { slice: name });
const sent = (model: ModelServer) => textsOf(model.lastTurn).join("\n");
const next = (desktop: Desktop) =>
  desktop.call("context.preview", { sessionKey: MAIN, message: "Which ferry?" });

function trip(source: OpenClawState) {
  source
    .chat(MAIN, { label: "Island trip" })
    .exchange("Never book the night boat.", "Understood.")
    .exchange("Where is the barometer?", "The barometer hangs in the boathouse.")
    .exchanges(20, 1500);
}

async function compactEverything(app: App) {
  await app.click(id("compact"));
  await app.click(id("compact-everything"));
  await app.click(id("compact-confirm"));
  await app.see(id("compaction-marker"));
}

test("a compaction is previewed, run and undone, and the next request is as it was before", async () => {
  const { desktop, model, app } = await openWorkspace(trip, { contextWindow: 16_000 });
  await say(app, "Is it windy?", "Reply 1.");
  const earlier = model.lastTurn.messages;
  const before = await next(desktop);
  await app.see(slice("assistant"));
  await app.screenshot("inspector");

  await app.click(id("preview-compaction"));
  await app.click(id("compact-preview"));
  expect((await app.see(id("summary"))).value).toContain("Digest 1");
  await app.see(id("cut"), "First kept");
  await app.screenshot("compaction-preview");
  expect(await next(desktop)).toEqual(before);

  const asked = model.summaries.length;
  await app.click(id("confirm"));
  await app.see(id("compaction-marker"));
  await app.scrollTo(slice("summary"));
  expect(model.summaries).toHaveLength(asked);
  expect((await next(desktop)).estimatedTokens).toBeLessThan(before.estimatedTokens);
  await app.scrollTo(id("compaction"));
  await app.screenshot("inspector-compacted");

  await app.click(id("undo-compaction"));
  await app.gone(id("compaction-marker"));
  await app.see(id("withdrawn-marker"));
  await app.gone(slice("summary"));
  const { systemPrompt, messages, tools } = before;
  expect(await next(desktop)).toMatchObject({ systemPrompt, messages, tools });
  await say(app, "Which ferry?", "Reply 2.");
  expect(model.lastTurn.messages.slice(0, earlier.length)).toEqual(earlier);
  expect(textsOf(model.lastTurn).slice(earlier.length)).toEqual(["Reply 1.", "Which ferry?"]);
});

test("a pinned message and an edited summary are in the request that is shown, and then sent", async () => {
  const { model, app } = await openWorkspace(trip, { dark: true });
  await app.see(id("message"));
  while ((await app.all(".more-to-come")).length > 0) await scrollBack(app);
  await app.scrollTo(FIRST);
  await pick(app, `${FIRST} ${id("message-menu")}`, "pin");
  await app.scrollTo(id("pin"), "night boat");
  await compactEverything(app);

  await app.click(id("compaction"));
  await app.see("dialog", "Digest");
  await app.screenshot("compaction-dark");
  await app.click(id("edit-summary"));
  await app.type(id("summary"), "We sail on Friday.");
  await app.click(id("confirm"));
  await app.see(id("toast"), "Saved the summary");

  await app.type(id("composer"), "Which day?");
  await app.click(id("show-request"));
  await app.click(`${id("request-piece", { role: "user" })} button`);
  const shown = await app.see(`${id("request-piece", { role: "user" })} pre`, "We sail on Friday.");
  await app.screenshot("request-dark");
  await app.click(id("close-dialog"));
  await say(app, "Which day?", "Reply 1.");
  expect(shown.text).toContain("Never book the night boat.");
  expect(sent(model).replace(/\s+/g, " ")).toContain(shown.text.replace(/\s+/g, " "));
  expect(sent(model)).not.toContain("Digest");
});

test("a reply shows what was recalled for it, which leads back to the message", async () => {
  const { desktop, model, app } = await openWorkspace(trip);
  await desktop.call("settings.set", { key: "plugins.slots.contextEngine", value: "recall" });
  await compactEverything(app);
  await undo(app, "Compacted");
  await app.gone(id("compaction-marker"));
  await compactEverything(app);
  await say(app, "I cannot find the barometer.", "Reply 1.");
  expect(sent(model)).toContain("hangs in the boathouse");
  await app.scrollTo(id("recalled-turn"), "cannot find");
  await app.screenshot("recalled-turn");
  await app.click(id("recalled"));
  await app.see(id("quote"), "hangs in the boathouse");
  await app.screenshot("recalled");
  await app.click(`${id("quote")} button`);
  await app.see(id("message", { highlighted: "true" }));
});

test("in a small window, a tool result that fills the context is named with a remedy", async () => {
  const { app } = await openWorkspace(
    (source) =>
      source
        .chat(MAIN)
        .toolExchange("Read the log.", ["High water at noon. ".repeat(700)], "It is all tides."),
    { dark: true, small: true, contextWindow: 8000 },
  );
  await app.gone(id("inspector"));
  await app.click(id("toggle-inspector", { trouble: "true" }));
  await app.see(id("trouble"), "read");
  await app.screenshot("trouble-dark");
  await app.click(id("ranked"));
  await app.see(id("tool-call", { highlighted: "true" }));
});

test("a new chat has no context until its first message", async () => {
  const { app } = await openWorkspace(trip);
  await app.click(id("new-chat"));
  await app.see(id("inspector"), "Send a message");
  await say(app, "Which ferry?", "Reply 1.");
  await app.see(id("ranked"), "Which ferry?");
  await app.see(id("usage"), "From cache");
});

test("embeddings stay off when their folder holds no model", async () => {
  const { desktop, app } = await openWorkspace(trip);
  await app.click(id("open-settings"));
  await app.type(id("embeddings-model"), desktop.home);
  await app.click(id("embeddings-toggle"));
  await app.scrollTo(`${id("embeddings", { on: "false" })} ${id("error")}`, desktop.home);
  await app.screenshot("embeddings");
  expect((await desktop.call("embeddings.status", {})).model).toBeUndefined();
});
