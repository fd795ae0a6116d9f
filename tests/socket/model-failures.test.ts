import { expect, test } from "vitest";
import type { Client } from "../support/client";
import { startGateway, startWithModel } from "../support/gateway";
import { textOf, textsOf } from "../support/messages";
import { DROP, Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { Sandbox } from "../support/sandbox";

async function failedTurn(client: Client, message: string): Promise<string | undefined> {
  const end = await client.end(await client.send(MAIN, message));
  expect(end.state).toBe("error");
  await client.idle(MAIN);
  return end.errorMessage;
}

async function retry(client: Client): Promise<string> {
  const { runId } = await client.call("chat.retry", { sessionKey: MAIN });
  return textOf((await client.end(runId)).message);
}

test("with no model a send is refused and nothing is stored", async () => {
  const { client } = await startGateway(new Sandbox());
  const error = await client.refusal("chat.send", { sessionKey: MAIN, message: "Hello?" });
  expect(error.details?.code).toBe("NO_MODEL");
  expect((await client.history(MAIN)).messages).toEqual([]);
});

test("a dead server is named, the message is kept, and a retry answers it once", async () => {
  const { client, model } = await startWithModel();
  await model.stop();
  expect(await failedTurn(client, "Is anyone there?")).toContain(new URL(model.url).host);

  await model.listen();
  expect(await retry(client)).toBe("Reply 1.");
  expect(textsOf(model.lastTurn).at(-1)).toBe("Is anyone there?");
  const { messages } = await client.history(MAIN);
  expect(messages.filter((message) => message.role === "user").map(textOf)).toEqual(["Is anyone there?"]);
  expect(textOf(messages.at(-1))).toBe("Reply 1.");
});

test("a wrong key is named as the cause but never shown", async () => {
  const apiKey = "key-that-must-stay-secret";
  const { child, client, model } = await startWithModel({ apiKey });
  model.apiKey = "another-key";
  const cause = await failedTurn(client, "Hello?");
  expect(cause).toMatch(/key/i);

  // Some providers quote the key that they were given.
  model.apiKey = apiKey;
  model.willRefuse(401, `Incorrect API key provided: ${apiKey}`);
  const quoted = await failedTurn(client, "Hello again?");
  const shown = [
    cause,
    quoted,
    await client.history(MAIN),
    await client.call("settings.get", {}),
    child.stderr,
  ];
  expect(JSON.stringify(shown)).not.toContain(apiKey);

  expect(await retry(client)).toBe("Reply 2.");
  expect(model.lastTurn.authorization).toBe(`Bearer ${apiKey}`);
});

test("a billing error that mentions tokens is passed on and compacts nothing", async () => {
  const { client, model } = await startWithModel();
  await client.turn(MAIN, "First.");
  model.willRefuse(402, "You can only afford 12 more tokens");
  expect(await failedTurn(client, "Second.")).toContain("You can only afford 12 more tokens");
  expect(model.summaries).toEqual([]);
});

test("a stream that breaks off is an error, and what arrived is kept", async () => {
  const { client, model } = await startWithModel();
  const gate = new Gate();
  model.willReply("The ferry leaves at", gate, DROP);
  const runId = await client.send(MAIN, "When does it leave?");
  await client.event("chat", (event) => event.state === "delta");
  gate.open();
  expect((await client.end(runId)).state).toBe("error");
  expect(textsOf(await client.history(MAIN))).toEqual(["When does it leave?", "The ferry leaves at"]);
});
