import type { History, HistoryMessage, InFlightRun } from "../api/generated";
import { contentOf, endingOf, isNotice, isRecord, stringOf } from "./transcript/content";

/** One reply of a run, as far as it was streamed. Each round of tool calls starts another step. */
export type Reply = { runId: string; step: number; text: string; thinking: string };

/** The last message that someone wrote; a compaction or a notice after it does not answer it. */
const lastSpoken = (messages: readonly HistoryMessage[]) =>
  messages.findLast((message) => message.__openclaw.kind !== "compaction" && !isNotice(message));

export type Unfinished =
  { state: "failed"; reason: string; canRetry: boolean } | { state: "stopped" | "unanswered" };

/** How the last turn of a chat fell short, if it did. */
export function unfinished(
  { messages, unanswered }: Pick<History, "messages" | "unanswered">,
  failure?: string,
): Unfinished | undefined {
  const last = lastSpoken(messages);
  if (!last) return undefined;
  if (!unanswered) {
    // A command failed. After a reply, a failure was only heard before its own message was loaded.
    return failure && last.role === "user"
      ? { state: "failed", reason: failure, canRetry: false }
      : undefined;
  }
  const ending = endingOf(last);
  const reason = failure || (ending === "error" && (stringOf(last.errorMessage) || "The reply failed."));
  if (reason) return { state: "failed", reason, canRetry: true };
  return { state: ending === "aborted" || last.role === "toolResult" ? "stopped" : "unanswered" };
}

/** Which run and step a stored reply came from. */
export function sourceOf(message: unknown): { runId: string; step: number } | undefined {
  const own = isRecord(message) ? message.__creel : undefined;
  return isRecord(own) && typeof own.step === "number"
    ? { runId: stringOf(own.runId), step: own.step }
    : undefined;
}

const lastStored = (messages: readonly HistoryMessage[], runId: string) =>
  messages.findLast((message) => sourceOf(message)?.runId === runId);

/** A run outlasts its last reply while it saves notes or compacts. */
export function hasAnswered(messages: readonly HistoryMessage[], runId: string): boolean {
  const last = lastStored(messages, runId);
  return last !== undefined && contentOf(last).calls.length === 0;
}

/** The call that a run is at, for a window that was opened too late to hear it start. Calls run in order. */
export function openCall(messages: readonly HistoryMessage[], runId: string): string | undefined {
  const last = lastStored(messages, runId);
  if (!last || endingOf(last) === "aborted" || endingOf(last) === "error") return undefined;
  const after = messages.slice(messages.indexOf(last));
  return contentOf(last).calls.find(({ id }) => !after.some(({ toolCallId }) => toolCallId === id))?.id;
}

/**
 * The replies of a run that `messages` lacks, oldest first. A history that is read just as a reply is
 * stored holds it twice, and events may be a step or more ahead of the history.
 */
export function unstored(messages: readonly HistoryMessage[], run: InFlightRun, streamed: readonly Reply[]) {
  const { runId, step, text } = run;
  const heard = streamed.filter((reply) => reply.runId === runId);
  const same = heard.find((reply) => reply.step === step);
  const current =
    same && same.text.length >= text.length ? same : { thinking: "", ...same, runId, step, text };
  const stored = sourceOf(lastStored(messages, runId))?.step ?? -1;
  return [current, ...heard.filter((reply) => reply.step > step)].filter(
    (reply) => reply.step > stored && (reply.text || reply.thinking),
  );
}

/** A line that the gateway stored by itself. It neither starts nor ends a turn. */
export const isAnnouncement = (runId: string) => runId.startsWith("notice-");
