import { expect, test } from "vitest";
import { type Gateway, startWithModel } from "../support/gateway";
import { type Answer, http, openHttp } from "../support/http";
import { filler, textsOf } from "../support/messages";
import { DROP, Gate } from "../support/model";
import { startWithEndpoints } from "../support/served";

const COMPLETIONS = "/v1/chat/completions";
const asking = (content: unknown, more: object = {}) => ({
  model: "openclaw",
  messages: [{ role: "user", content }],
  ...more,
});
const keys = async ({ client }: Gateway) =>
  (await client.call("sessions.list", {})).sessions.map((row) => row.key);
const chunksOf = (answer: Answer) =>
  answer.events.filter((data) => data !== "[DONE]").map((data) => JSON.parse(data));
const streamed = (answer: Answer) =>
  chunksOf(answer)
    .map((chunk) => chunk.choices?.[0]?.delta.content ?? "")
    .join("");

test("the OpenAI endpoints are off until they are turned on", async () => {
  const gateway = await startWithModel();
  expect((await http(gateway, COMPLETIONS, { body: asking("Hello.") })).status).toBe(404);
  expect((await http(gateway, "/v1/models")).status).toBe(404);
  await gateway.client.call("config.patch", {
    raw: JSON.stringify({ gateway: { http: { endpoints: { chatCompletions: { enabled: true } } } } }),
    baseHash: (await gateway.client.call("config.get", {})).hash,
  });
  expect((await http(gateway, COMPLETIONS, { body: asking("Hello.") })).status).toBe(200);
});

test("a model's name is an agent's", async () => {
  const gateway = await startWithEndpoints();
  const ask = (model: string) => http(gateway, COMPLETIONS, { body: asking("Hello.", { model, user: "u" }) });
  for (const model of ["openclaw", "creel", "openclaw/main", "creel/main"]) {
    expect((await ask(model)).json, model).toMatchObject({
      object: "chat.completion",
      model,
      choices: [
        {
          message: { role: "assistant", content: expect.stringMatching(/^Reply \d\.$/) },
          finish_reason: "stop",
        },
      ],
      usage: { prompt_tokens: gateway.model.lastTurn.promptTokens },
    });
  }
  for (const model of ["gpt-4", "creel/nobody"]) {
    const { status, json } = await ask(model);
    expect([status, json.error.type], model).toEqual([400, "invalid_request_error"]);
  }
  await gateway.client.call("agents.create", { name: "scout" });
  await ask("creel/scout");
  expect(await keys(gateway)).toEqual(["agent:scout:openai-user:u", "agent:main:openai-user:u"]);
  const { data } = (await http(gateway, "/v1/models")).json;
  expect(data.map((model: { id: string }) => model.id)).toEqual(
    expect.arrayContaining(["openclaw/main", "openclaw/scout"]),
  );
});

test("the header picks the chat, else the user, else a new one is stored", async () => {
  const gateway = await startWithEndpoints();
  const under = (key: string) => ({
    body: asking("Hello.", { user: "Ann" }),
    headers: { "x-openclaw-session-key": key },
  });
  await http(gateway, COMPLETIONS, under("agent:main:desk"));
  await http(gateway, COMPLETIONS, { body: asking("I am Ann.", { user: "Ann" }) });
  await http(gateway, COMPLETIONS, { body: asking([{ type: "text", text: "Who am I?" }], { user: "ann" }) });
  expect(textsOf(gateway.model.lastTurn).slice(1)).toEqual(["I am Ann.", "Reply 2.", "Who am I?"]);
  await http(gateway, COMPLETIONS, { body: asking("And I?") });
  expect(await keys(gateway)).toEqual([
    expect.stringMatching(/^agent:main:openai:[\w-]{36}$/),
    "agent:main:openai-user:ann",
    "agent:main:desk",
  ]);
  for (const key of ["cron:job", "agent:main:cron:job", "subagent:x", "acp:x"]) {
    expect((await http(gateway, COMPLETIONS, under(key))).status, key).toBe(400);
  }
});

test("earlier messages are folded into one turn, and a request with nothing to answer is refused", async () => {
  const gateway = await startWithEndpoints();
  const said = { system: "Be brief.", user: "Which ferry?", assistant: "The 09:40." };
  const messages = [...Object.entries(said), ["user", "And back?"]].map(([role, content]) => ({
    role,
    content,
  }));
  await http(gateway, COMPLETIONS, { body: { model: "creel", messages } });
  expect(gateway.model.lastTurn.messages.map((message) => message.role)).toEqual(["system", "user"]);
  for (const { content } of messages) expect(textsOf(gateway.model.lastTurn).join()).toContain(content);
  expect((await http(gateway, COMPLETIONS, { body: { model: "creel", messages: [] } })).status).toBe(400);
});

test("a streamed answer arrives while the model is still writing it", async () => {
  const gateway = await startWithEndpoints();
  const gate = new Gate();
  gateway.model.willReply("High tide ", gate, "is at noon.");
  const body = asking("When?", { stream: true, stream_options: { include_usage: true } });
  const answer = await openHttp(gateway, COMPLETIONS, { body });
  expect(answer.response.headers["content-type"]).toContain("text/event-stream");
  await expect.poll(() => streamed(answer)).toContain("High tide");
  gate.open();
  await answer.ended;
  expect(streamed(answer)).toBe("High tide is at noon.");
  expect(chunksOf(answer).flatMap((chunk) => chunk.choices[0]?.finish_reason ?? [])).toEqual(["stop"]);
  expect(chunksOf(answer).at(-1).usage.prompt_tokens).toBe(gateway.model.lastTurn.promptTokens);
  expect(answer.events.at(-1)).toBe("[DONE]");
});

test("a model's failure is an error, also in the middle of a stream", async () => {
  const gateway = await startWithEndpoints();
  gateway.model.willRefuse(400, "The harbour is closed");
  const plain = await http(gateway, COMPLETIONS, { body: asking("Hello.") });
  expect(plain.status).toBeGreaterThanOrEqual(400);
  expect(plain.json.error.message).toContain("The harbour is closed");

  gateway.model.willReply("High tide ", DROP);
  const broken = await http(gateway, COMPLETIONS, { body: asking("When?", { stream: true }) });
  expect(chunksOf(broken).at(-1)).toMatchObject({ error: { message: expect.any(String) } });
});

test("a client that sends only its newest message gets compaction", async () => {
  const gateway = await startWithEndpoints(8000);
  for (let turn = 1; turn <= 12; turn++) {
    const { json } = await http(gateway, COMPLETIONS, { body: asking(filler(4000), { user: "ann" }) });
    expect(json.choices[0].message.content).toBe(`Reply ${turn}.`);
  }
  expect(gateway.model.overflows).toEqual([]);
  expect(textsOf(gateway.model.lastTurn).join()).toContain("of what came before");
});

test("a chat's history is paged by cursor, and followed as a stream", async () => {
  const gateway = await startWithEndpoints();
  const path = `/sessions/${encodeURIComponent("agent:main:main")}/history`;
  expect((await http(gateway, path)).status).toBe(404);
  for (const message of ["One.", "Two."]) await gateway.client.turn("main", message);
  const newest = (await http(gateway, `${path}?limit=3`)).json;
  expect(newest).toMatchObject({ sessionKey: "agent:main:main", hasMore: true, items: newest.messages });
  expect(textsOf(newest)).toEqual(["Reply 1.", "Two.", "Reply 2."]);
  const oldest = (await http(gateway, `${path}?limit=3&cursor=${newest.nextCursor}`)).json;
  expect([textsOf(oldest), oldest.hasMore]).toEqual([["One."], false]);

  const live = await openHttp(gateway, path, { headers: { accept: "text/event-stream" } });
  await expect.poll(() => live.text).toContain("Reply 2.");
  await gateway.client.turn("other", "Elsewhere.");
  await gateway.client.turn("main", "Three.");
  await expect.poll(() => live.text).toMatch(/Three\..*Reply 4\./s);
  expect(live.text).not.toContain("Elsewhere.");
});
