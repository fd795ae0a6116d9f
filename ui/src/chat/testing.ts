import type { HistoryMessage, MessageMeta } from "../api/generated";

type Fields = { role: string; meta?: Partial<MessageMeta>; [field: string]: unknown };

export const NOON = new Date(2026, 2, 10, 12).getTime();

/** Numbers messages as the gateway does, from `first`. */
export function history(messages: Fields[], first = 1): HistoryMessage[] {
  return messages.map(({ meta, ...fields }, index) => ({
    ...fields,
    __openclaw: { id: `m${first + index}`, seq: first + index, recordTimestampMs: NOON, ...meta },
  }));
}

export const user = (content: unknown): Fields => ({ role: "user", content });
export const assistant = (content: unknown, stopReason = "stop"): Fields => ({
  role: "assistant",
  content,
  stopReason,
});
export const marker = (kind: string): Fields => ({ role: "system", meta: { kind } });
