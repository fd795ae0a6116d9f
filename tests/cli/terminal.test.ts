import { expect, test } from "vitest";
import { textsOf } from "../support/messages";
import { ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { Sandbox } from "../support/sandbox";

const CONTROLS = ["\u001b", "\u0007", "\u009b", "\r", "\b"];
const TEXT = `lantern ${CONTROLS.join("[2J")} end`;

test("control characters in a chat reach the terminal escaped, and JSON intact", async () => {
  const sandbox = new Sandbox();
  const model = await ModelServer.start();
  sandbox.useModel(model);
  model.willReply(TEXT);
  const source = new OpenClawState(sandbox.path("openclaw"));
  source.chat(MAIN, { label: TEXT }).exchange(TEXT, TEXT);
  await sandbox.text("import", "--from", source.dir);

  for (const args of [[], ["history", MAIN], ["search", "lantern"], ["send", MAIN, "Again."]]) {
    const printed = await sandbox.text("sessions", ...args);
    expect(printed).toContain("lantern");
    expect(CONTROLS.filter((control) => printed.includes(control))).toEqual([]);
  }
  expect(textsOf(await sandbox.json("sessions", "history", MAIN))).toEqual([TEXT, TEXT, "Again.", TEXT]);
});
