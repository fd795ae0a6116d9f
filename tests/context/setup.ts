import { expect } from "vitest";
import { Life, type LifeSetup } from "../support/life";
import { textOf } from "../support/messages";
import { type Chat, MAIN } from "../support/openclaw";
import type { ContextPreview } from "../support/protocol";
import type { Received } from "../support/providers/server";

export const RECALL = { plugins: { slots: { contextEngine: "recall" } } };
export const QUOTES = "[Recalled from earlier in this chat.";

/** A gateway on the recall engine, with no memory flush. */
export function startRecalling(setup: LifeSetup = {}): Promise<Life> {
  const compaction = { memoryFlush: { enabled: false }, ...setup.compaction };
  return Life.start({ ...setup, compaction, settings: { ...RECALL, ...setup.settings } });
}

export async function bringPast(life: Life, write: (chat: Chat) => unknown, key = MAIN): Promise<void> {
  const source = life.source();
  write(source.chat(key));
  await life.call("import.run", { from: source.dir });
}

/** The facts, among thirty other exchanges, and all of it compacted. */
export async function forget(life: Life, facts: string[], key = MAIN): Promise<void> {
  await bringPast(
    life,
    (chat) =>
      facts.reduce((so, fact) => so.exchange(fact, "Noted.").exchanges(15, 80), chat.exchanges(15, 80)),
    key,
  );
  await life.call("sessions.compact", { key });
}

export function preview(life: Life, message?: string, tokenBudget?: number): Promise<ContextPreview> {
  return life.call("context.preview", { sessionKey: MAIN, message, tokenBudget });
}

/** For a provider that speaks chat completions. */
export function expectSame(shown: ContextPreview, { body }: Received): void {
  type Call = { id: string; name: string; arguments: unknown };
  const wire = shown.messages.map(({ role, content, toolCallId }) => {
    const calls = (content.filter((block) => block.type === "toolCall") as unknown as Call[]).map((call) => ({
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: JSON.stringify(call.arguments) },
    }));
    return {
      role: role === "toolResult" ? "tool" : role,
      content: textOf({ content }),
      tool_call_id: toolCallId,
      tool_calls: calls.length ? calls : undefined,
    };
  });
  expect(body.messages).toEqual([{ role: "system", content: shown.systemPrompt }, ...wire]);
  expect(body.tools.map((tool: { function: Call }) => tool.function.name)).toEqual(shown.tools);
}
