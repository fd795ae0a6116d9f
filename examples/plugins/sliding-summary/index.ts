// An owning engine: it decides when to compact, writes the summary, and keeps it in its own files.

import { join } from "node:path";
import type { AgentMessage, ContextEngine, OpenClawPluginApi } from "openclaw/plugin-sdk/core";
import { readVisibleSessionTranscriptMessageEntries } from "openclaw/plugin-sdk/session-transcript-runtime";
import { Summaries } from "./summaries.js";

type CompactParams = Parameters<ContextEngine["compact"]>[0];

const FULL = 0.75;
const INSTRUCTIONS =
  "Your task is to summarise this conversation. Keep names, numbers, decisions and open work.";

const estimate = (messages: AgentMessage[]) => Math.ceil(JSON.stringify(messages).length / 4);

const asMessage = (text: string): AgentMessage => ({
  role: "user",
  content: `Earlier in this chat:\n${text}`,
});

function asLine({ role, content = "" }: AgentMessage): string {
  const parts =
    typeof content === "string" ? [content] : content.map((part) => part.text ?? `[${part.type}]`);
  return `${role}: ${parts.join("\n")}`;
}

export default function register(api: OpenClawPluginApi): void {
  const keepTurns = api.pluginConfig.keepTurns as number;
  const summaries = new Summaries(join(api.runtime.state.resolveStateDir(), "sliding-summary"));

  /** What the model should see: the summary, if it belongs to this history, and the entries after it. */
  async function view({ sessionId, sessionKey }: { sessionId: string; sessionKey?: string }) {
    const entries = await readVisibleSessionTranscriptMessageEntries({ sessionId, sessionKey });
    const summary = summaries.read(sessionId);
    // After a rewind the entry may be gone, and the summary with it.
    const covered = entries.findIndex(({ entryId }) => entryId === summary?.through) + 1;
    const head = summary && covered > 0 ? [asMessage(summary.text)] : [];
    const recent = entries.slice(covered);
    return { head, recent, messages: [...head, ...recent.map(({ message }) => message)] };
  }

  async function compact(params: CompactParams) {
    const { head, recent, messages } = await view(params);
    // Cutting before a user's message never parts a tool call from its result.
    const cut = recent.flatMap(({ role }, index) => (role === "user" ? [index] : [])).at(-keepTurns) ?? 0;
    const last = recent[cut - 1];
    if (!last) return { ok: true, compacted: false, reason: "nothing is old enough to summarise" };

    const old = messages.slice(0, head.length + cut);
    const { text } = await (params.runtimeContext?.llm ?? api.runtime.llm).complete({
      systemPrompt: [INSTRUCTIONS, params.customInstructions].join("\n").trim(),
      messages: [{ role: "user", content: old.map(asLine).join("\n\n") }],
      signal: params.abortSignal,
    });
    if (!text.trim()) return { ok: false, compacted: false, reason: "the model wrote no summary" };

    summaries.write(params.sessionId, { text, through: last.entryId });
    const tokensAfter = estimate([asMessage(text), ...messages.slice(old.length)]);
    return {
      ok: true,
      compacted: true,
      result: { summary: text, tokensBefore: estimate(messages), tokensAfter },
    };
  }

  api.registerContextEngine("sliding-summary", () => ({
    info: {
      id: "sliding-summary",
      name: "Sliding summary",
      ownsCompaction: true,
      turnMaintenanceMode: "background",
      transcriptSemantics: {
        currentTurnFence: "before-current-turn-entry-v1",
        turnAdvancementIdempotency: "atomic-idempotent-v1",
      },
    },

    // The transcript is the only copy of the messages, so there is nothing to store, once or twice.
    ingest: () => ({ ingested: false }),
    commitTurn: () => ({ status: "committed" }),

    async assemble(params) {
      const { messages } = await view(params);
      return { messages, estimatedTokens: estimate(messages) };
    },

    async maintain(params) {
      const { allowDeferredCompactionExecution, tokenBudget } = params.runtimeContext ?? {};
      // Only after a turn, when nobody is waiting.
      if (
        allowDeferredCompactionExecution &&
        estimate((await view(params)).messages) > FULL * Number(tokenBudget)
      ) {
        // An error that escaped would put the engine in quarantine.
        await compact(params).catch((error) => api.logger.warn(`No summary this time: ${error}`));
      }
      return { changed: false, bytesFreed: 0, rewrittenEntries: 0 };
    },

    compact: (params) =>
      compact(params).catch((error) => ({ ok: false, compacted: false, reason: String(error) })),
  }));
}
