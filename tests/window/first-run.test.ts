import { expect, test } from "vitest";
import { Desktop } from "../support/desktop";
import { fingerprint } from "../support/files";
import { Gate, ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { App, ENTER, id } from "../support/webdriver";

const TRIP = "agent:main:trip";

async function tokensOf(app: App, key: string): Promise<number> {
  return Number((await app.see(`${id("session-row", { key })} ${id("meter")}`)).data.tokens);
}

test("import, talk, compact, search, restart, and find it all there", async () => {
  const desktop = await Desktop.start();
  const model = await ModelServer.start(16_000);
  const source = new OpenClawState(desktop.path(".openclaw"));
  source
    .chat(TRIP, { label: "Island trip" })
    .exchange("Where is the barometer?", "In the hall.")
    .exchanges(28, 1200)
    .toolExchange("Check the tides.", ["High water at 12:10"], "High water is at **12:10**.");
  source.chat(MAIN).exchange("Good morning.", "Good morning!");
  const original = fingerprint(source.dir);

  const app = await App.open(desktop);
  await app.see(id("wizard"), ".openclaw");
  await app.screenshot("wizard");
  await app.click(id("wizard-preview"));
  await app.click(id("wizard-import"));
  await app.see(id("import-result"));
  await app.screenshot("imported");
  await app.click(id("wizard-next"));
  await app.type(id("model-url"), model.url);
  await app.type(id("model-id"), model.id);
  await app.screenshot("model");
  await app.click(id("model-connect"));
  await app.gone(id("wizard"));

  await app.click(id("session-row", { key: TRIP }));
  await app.see(`${id("message", { role: "assistant" })} strong`, "12:10");
  expect((await app.see(id("tool-call"), "read")).text).not.toContain("High water at 12:10");
  await app.see(`${id("session-row", { key: TRIP })} ${id("meter", { window: "16000" })}`);

  const gate = new Gate();
  model.willReply("Take the early ferry", gate, " and bring a raincoat.");
  await app.type(id("composer"), `Which ferry?${ENTER}`);
  expect((await app.see(id("streaming"), "Take the early ferry")).text).not.toContain("raincoat");
  await app.screenshot("streaming");
  gate.open();
  await app.see(id("message", { role: "assistant" }), "Take the early ferry and bring a raincoat.");
  await app.gone(id("streaming"));

  const full = await tokensOf(app, TRIP);
  await app.click(id("compact"));
  await app.screenshot("compact");
  await app.click(id("compact-confirm"));
  await app.see(id("compaction-marker"));
  await expect.poll(() => tokensOf(app, TRIP)).toBeLessThan(full * 0.6);
  const compacted = await tokensOf(app, TRIP);
  await app.screenshot("compacted");

  await app.type(id("search-input"), "baromet");
  await app.see(id("search-hit"), "Where is the barometer?");
  await app.click(id("search-hit"));
  await app.see(id("message", { highlighted: "true" }), "Where is the barometer?");
  await app.screenshot("search");

  await app.kill();
  desktop.env.GTK_THEME = "Adwaita:dark";
  const restarted = await App.open(desktop);
  await restarted.see(id("session-row", { key: MAIN }));
  await restarted.click(id("session-row", { key: TRIP }));
  await restarted.see(id("message", { role: "user" }), "Which ferry?");
  await restarted.see(id("message", { role: "assistant" }), "bring a raincoat.");
  await restarted.see(id("compaction-marker"));
  expect(await tokensOf(restarted, TRIP)).toBe(compacted);
  await restarted.screenshot("restarted-dark");
  expect(fingerprint(source.dir)).toEqual(original);
});

test("with no OpenClaw and no model, a wrong folder is named and the samples can be read", async () => {
  const desktop = await Desktop.start();
  const app = await App.open(desktop);
  await app.type(id("wizard-path"), desktop.path("nowhere"));
  await app.click(id("wizard-preview"));
  await app.see(id("error"), desktop.path("nowhere"));
  await app.screenshot("wrong-folder");

  await app.click(id("wizard-samples"));
  await app.see(id("import-result"));
  await app.click(id("wizard-next"));
  await app.click(id("wizard-skip-model"));
  await app.click(id("session-row"));
  await app.see(id("message", { role: "assistant" }));
  const rows = await app.all(id("session-row"));
  expect(rows.length).toBeGreaterThan(2);
  for (const row of rows) expect(await tokensOf(app, row.data.key)).toBeGreaterThan(0);
  expect((await desktop.call("context.preview", { sessionKey: rows[0].data.key })).engine).toBe("recall");
  await app.screenshot("samples");
});
