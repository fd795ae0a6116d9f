import { queryOptions } from "@tanstack/react-query";
import { call } from "../api/client";

export const contextQuery = (sessionKey: string, message?: string) =>
  queryOptions({
    queryKey: ["chat", sessionKey, "context", message],
    queryFn: () => call("context.preview", { sessionKey, message }),
  });

export const timelineQuery = (sessionKey: string) =>
  queryOptions({
    queryKey: ["chat", sessionKey, "timeline"],
    queryFn: () => call("context.timeline", { sessionKey }),
  });

/** Given the id of a compaction that was `seen`, the answer is no older than that. */
export const compactionsQuery = (sessionKey: string, seen?: string) =>
  queryOptions({
    queryKey: ["chat", sessionKey, "compactions", seen],
    queryFn: async () => (await call("compaction.list", { sessionKey })).compactions,
  });

/** The turn of one message, or else the last turns that recalled anything. */
export const recalledQuery = (sessionKey: string, messageId?: string) =>
  queryOptions({
    queryKey: ["chat", sessionKey, "recalled", messageId],
    queryFn: async () => (await call("context.recalled", { sessionKey, messageId })).turns,
  });
