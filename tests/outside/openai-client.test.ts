import { expect, test } from "vitest";
import { Child } from "../support/child";
import { textsOf } from "../support/messages";
import { Gate } from "../support/model";
import { setting } from "../support/openclaw-program";
import { startWithEndpoints } from "../support/served";

const SCRIPT = `
import openai

client = openai.OpenAI(max_retries=0)

def ask(text, client=client, model="creel", **more):
    return client.chat.completions.create(model=model, messages=[{"role": "user", "content": text}], **more)

print("models", "openclaw/main" in [model.id for model in client.models.list()])
answer = ask("I am Ann.", user="ann")
print("plain", answer.choices[0].message.content, answer.usage.completion_tokens)
for chunk in ask("When is high tide?", user="ann", stream=True):
    if chunk.choices and chunk.choices[0].delta.content:
        print("chunk", chunk.choices[0].delta.content.strip(), flush=True)
with client.chat.completions.stream(
    model="openclaw/main",
    messages=[{"role": "user", "content": "At my desk."}],
    extra_headers={"x-openclaw-session-key": "desk"},
) as stream:
    print("whole", stream.get_final_completion().choices[0].message.content)
for mistake in [{"model": "nobody"}, {"client": client.with_options(api_key="wrong")}]:
    try:
        ask("Hello.", **mistake)
    except openai.APIStatusError as error:
        print("refused", type(error).__name__)
`;

test("OpenAI's Python client lists models, asks, streams, and its chats are stored", async () => {
  const { sandbox, model, client, port, token } = await startWithEndpoints();
  const gate = new Gate();
  model.willReply("Hello, Ann.");
  model.willReply("High tide", gate, " is at noon.");
  const python = new Child("python3", ["-c", SCRIPT], {
    ...sandbox.env,
    PYTHONPATH: setting("CREEL_OPENAI_DIR"),
    OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`,
    OPENAI_API_KEY: token,
  });
  await python.whileRunning("the first chunk", () => python.stdout.includes("chunk"));
  gate.open();
  expect((await python.finished()).status).toBe(0);
  expect(python.stdout.trim().split("\n")).toEqual([
    "models True",
    "plain Hello, Ann. 3",
    "chunk High tide",
    "chunk is at noon.",
    "whole Reply 3.",
    "refused BadRequestError",
    "refused AuthenticationError",
  ]);
  const said = ["I am Ann.", "Hello, Ann.", "When is high tide?"];
  expect(textsOf(model.turns[1]).slice(1)).toEqual(said);
  expect(textsOf(await client.history("openai-user:ann"))).toEqual([...said, "High tide is at noon."]);
  expect(textsOf(await client.history("desk"))).toEqual(["At my desk.", "Reply 3."]);
});
