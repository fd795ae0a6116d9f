import { test } from "vitest";
import { Desktop } from "../support/desktop";
import { ModelServer } from "../support/model";
import { App, id } from "../support/webdriver";

test("the manual's pictures, on the way from the first screen to Settings", async () => {
  const desktop = await Desktop.start();
  const model = await ModelServer.start(32_768);
  const samples = ["--state-dir", desktop.path("samples")];
  await desktop.text("import", "--samples", ...samples);
  await desktop.text("export", "--to", desktop.path(".openclaw"), ...samples);

  const app = await App.open(desktop);
  await app.click(id("wizard-preview"));
  await app.see(id("import-preview"));
  await app.screenshot("import");
  await app.click(id("wizard-import"));
  await app.see(id("import-result"));
  await app.click(id("wizard-next"));
  await app.see(id("model-url"));
  await app.screenshot("model");
  await app.type(id("model-url"), model.url);
  await app.type(id("model-id"), model.id);
  await app.click(id("model-connect"));

  await app.click(id("session-row", { key: "agent:main:sample-uploads" }));
  await app.see(id("message"), "pool_size");
  await app.see(id("inspector"), "Tool results");
  await app.screenshot("chat");
  for (const [page, landmark] of Object.entries({ health: "finding", settings: "model-url" })) {
    await app.openPage(page);
    await app.see(id(landmark));
    await app.screenshot(page);
  }
});
