import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { Desktop } from "../support/desktop";
import { ModelServer } from "../support/model";
import { App, ENTER, id } from "../support/webdriver";

const setting = (key: string) => id("setting", { key: `agents.defaults.${key}` });

async function openSettings(theme: string) {
  const desktop = await Desktop.start();
  const model = await ModelServer.start(128_000);
  desktop.useModel(model, { contextWindow: 128_000 });
  await desktop.skipWizard();
  desktop.env.GTK_THEME = theme;
  const app = await App.open(desktop);
  await app.type(id("composer"), "\uE009,\uE000");
  await app.see(id("model-url"));
  return { desktop, model, app };
}

test("a setting shows its effect, refuses nonsense in place, and goes back to its default", async () => {
  const { desktop, app } = await openSettings("Adwaita");
  await app.screenshot("settings");
  const reserve = setting("compaction.reserveTokens");
  await app.click('[aria-label="Compaction"] button');
  await app.scrollTo(reserve, "108,000 of 128,000");
  expect(await app.all(setting("contextPruning.ttl"))).toEqual([]);
  await app.type(`${reserve} input`, "30k");
  await app.see(reserve, "98,000 of 128,000");
  expect((await desktop.call("settings.get", {})).model?.compactsAt).toBe(108_000);
  await app.press(ENTER);
  await app.see(reserve, "Changed");
  expect((await desktop.call("settings.get", {})).model?.compactsAt).toBe(98_000);

  await app.type(`${reserve} input`, "0.5");
  await app.see(`${reserve} ${id("error")}`, "Expected a whole number");
  await app.screenshot("setting-refused");
  await app.click(`${reserve} ${id("reset")}`);
  await app.see(reserve, "108,000 of 128,000");
  await app.gone(id("error"));

  await app.type(id("settings-filter"), "pruning pause");
  await app.scrollTo(setting("contextPruning.ttl"));
  await app.gone(reserve);

  const links = id("setting", { key: "session.identityLinks" });
  await app.type(id("settings-filter"), "identitylinks");
  await app.type(`${links} textarea`, "[1]");
  await app.see(`${links} ${id("error")}`, "Expected an object");
  await app.type(`${links} textarea`, "{me: ['irc:1']}");
  await app.gone(id("error"));
  await app.click(`${links} ${id("save")}`);
  await app.see(links, "Changed");
  await app.screenshot("setting-json");
  expect(await accessibilityFaults(app)).toEqual([]);
});

test("a fallback and a spare key are added, and the chat says when the fallback answered", async () => {
  const { desktop, model, app } = await openSettings("Adwaita:dark");
  const fallback = await ModelServer.start();
  await app.shrink(desktop);
  await app.type(id("model-url"), fallback.url);
  await app.click(id("model-fallback"));
  await app.screenshot("settings-dark");
  await app.click(id("model-connect"));
  await app.scrollTo("form", "saved as a fallback");
  await app.click(id("only-changed"));
  await app.scrollTo(setting("model.fallbacks"), "Changed");
  await app.screenshot("fields-dark");
  await app.click(id("only-changed"));

  await app.click(`${id("spare-keys")} button`);
  await app.type(id("spare-name"), "work");
  await app.type(id("spare-secret"), `not-a-real-key${ENTER}`);
  await app.see(id("spare-key"), "local:work");
  await app.screenshot("spare-keys-dark");
  await app.click(`${id("spare-key")} button`);
  await app.see(id("spare-key"), "Remove for good");
  await app.click(`${id("spare-key")} button`);
  await app.gone(id("spare-key"));

  await app.click(id("close-page"));
  model.willRefuse(404, "No such model");
  await app.type(id("composer"), `Anyone there?${ENTER}`);
  await app.see(id("note"), "The fallback model");
  await app.see(id("message", { role: "assistant" }), "Reply");
  await app.screenshot("fallback-dark");
});
