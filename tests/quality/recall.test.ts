import { expect, test } from "vitest";
import { textsOf } from "../support/messages";
import { percent, report, sizeOf, startMeasuring, unpacked } from "./harness";

type Turn = { id: string; speaker: string; text: string; caption?: string };
type Conversation = {
  speaker_a: string;
  sessions: { date: string; turns: Turn[] }[];
  qa: { question: string; evidence: string[] }[];
};
/** How a transcript says who spoke, and when. */
type Layout = { speakers: "in the text" | "as roles"; dates: "as timestamps" | "in the text" };

const BUDGETS = [4000, 2000];
const USUAL: Layout = { speakers: "in the text", dates: "as timestamps" };
const { CREEL_EMBEDDING_MODEL: embeddingModel, CREEL_ALL_LAYOUTS: allLayouts } = process.env;

const wordsOf = ({ text, caption }: Turn) => (caption ? `${text} [image: ${caption}]` : text).trim();

function transcriptOf({ speaker_a, sessions }: Conversation, { speakers, dates }: Layout): object[] {
  const events = sessions.flatMap(({ date, turns }) => {
    const [time, day] = date.split(" on ");
    const start = dates === "as timestamps" ? Date.parse(`${day} ${time} UTC`) : Date.now();
    return turns.map((turn, at) => {
      const heading = dates === "in the text" && at === 0 ? `[${date}]\n` : "";
      const text = heading + (speakers === "in the text" ? `${turn.speaker}: ` : "") + wordsOf(turn);
      const message = {
        role: turn.speaker === speaker_a ? "user" : "assistant",
        content: [{ type: "text", text }],
      };
      return { type: "message", timestamp: new Date(start + at).toISOString(), message };
    });
  });
  return [{ type: "session" }, ...events];
}

/** For each budget, the share of questions whose evidence is all in the prompt. */
async function measure(layout: Layout, model?: string): Promise<number[]> {
  const forHub = Object.entries(process.env).filter(([name]) => /^(HF_|SSL_CERT_)|_proxy$/i.test(name));
  const env = Object.fromEntries(model ? forHub : []) as Record<string, string>;
  const { client, bring } = await startMeasuring({ plugins: { slots: { contextEngine: "recall" } } }, env);
  if (model) await client.call("embeddings.set", { enabled: true, model });
  const [passed, used] = [BUDGETS.map(() => 0), BUDGETS.map(() => 0)];
  const conversations: Conversation[] = JSON.parse(unpacked("locomo-dev.json"));
  for (const conversation of conversations) {
    const sessionKey = await bring(transcriptOf(conversation, layout));
    const said = new Map(
      conversation.sessions.flatMap(({ turns }) => turns.map((turn) => [turn.id, wordsOf(turn)])),
    );
    const ask = async (
      { question, evidence }: Conversation["qa"][number],
      tokenBudget: number,
      at: number,
    ) => {
      const preview = await client.call("context.preview", { sessionKey, message: question, tokenBudget });
      const [prompt, size] = [textsOf(preview).join("\n"), sizeOf(preview.messages)];
      expect(size).toBeLessThanOrEqual(tokenBudget);
      used[at] += size / tokenBudget;
      passed[at] += Number(evidence.every((id) => prompt.includes(said.get(id) ?? id)));
    };
    // The first question waits alone for the chat's vectors.
    await client.call("context.preview", {
      sessionKey,
      message: conversation.qa[0].question,
      tokenBudget: BUDGETS[0],
    });
    for (const qa of conversation.qa) await Promise.all(BUDGETS.map((budget, at) => ask(qa, budget, at)));
  }
  const questions = conversations.flatMap(({ qa }) => qa).length;
  const shares = passed.map((count) => percent(count, questions));
  const figures = BUDGETS.map(
    (budget, at) => `${shares[at]}% at ${budget} tokens (${percent(used[at], questions)}% used)`,
  );
  report(
    `Recall by ${model ?? "words"}, speakers ${layout.speakers}, dates ${layout.dates}, ${questions} questions: ${figures.join(", ")}`,
  );
  return shares;
}

test("recall by words brings back the evidence", async () => {
  const [wide, narrow] = await measure(USUAL);
  expect(wide).toBeGreaterThanOrEqual(88);
  expect(narrow).toBeGreaterThanOrEqual(84);
});

test.runIf(allLayouts).each<Layout>([
  { ...USUAL, speakers: "as roles" },
  { ...USUAL, dates: "in the text" },
])("so it does with speakers $speakers and dates $dates", async (layout) => {
  const [wide, narrow] = await measure(layout);
  expect(wide).toBeGreaterThanOrEqual(88);
  expect(narrow).toBeGreaterThanOrEqual(84);
});

test.runIf(embeddingModel)("embeddings bring back more", async () => {
  const [wide, narrow] = await measure(USUAL, embeddingModel);
  expect(wide).toBeGreaterThanOrEqual(92);
  expect(narrow).toBeGreaterThanOrEqual(88);
});
