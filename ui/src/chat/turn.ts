import type { HistoryMessage } from "../api/generated";
import { endingOf, isRecord, stringOf } from "./transcript/content";

/** The last message that someone wrote; a compaction after it does not answer it. */
const lastSpoken = (messages: readonly HistoryMessage[]) =>
  messages.findLast((message) => message.__openclaw.kind !== "compaction");

export type Unfinished = { state: "failed"; reason: string } | { state: "stopped" | "unanswered" };

/** Why a chat with no running turn can be retried, if it can. */
export function unfinished(messages: readonly HistoryMessage[], failure?: string): Unfinished | undefined {
  const last = lastSpoken(messages);
  if (!last) return undefined;
  if (last.role === "user") return failure ? { state: "failed", reason: failure } : { state: "unanswered" };
  const ending = endingOf(last);
  if (ending === "error") {
    return { state: "failed", reason: failure || stringOf(last.errorMessage) || "The reply failed." };
  }
  // A quick failure is heard before its message is loaded, and says nothing about the reply before it.
  if (last.role === "assistant" && ending !== "aborted") return undefined;
  if (failure) return { state: "failed", reason: failure };
  return ending === "aborted" ? { state: "stopped" } : undefined;
}

/** A reply is stored a moment before its run ends, and a history read in between holds both. */
export function isStored(messages: readonly HistoryMessage[], runId: string): boolean {
  const last = lastSpoken(messages);
  return last?.role === "assistant" && isRecord(last.__creel) && last.__creel.runId === runId;
}
