import { keepPreviousData, QueryClient, queryOptions } from "@tanstack/react-query";
import { call } from "./client";
import type { ListParams, Methods, SettingsView } from "./generated";

// The gateway is local, so being offline must pause nothing. Events say when data is stale.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: "always", retry: false, refetchOnWindowFocus: false, gcTime: 60_000 },
    mutations: { networkMode: "always" },
  },
});

/** The first part of every query key: the event that makes the query stale. `chat` is followed by its key. */
export type Topic = "sessions" | "chat" | "settings" | "approvals" | "cron" | "plugins";

/** Each chat that opens reads these, and need not ask again. */
const SETTLED_MS = 30_000;

export const statusQuery = queryOptions({
  queryKey: ["sessions", "status"],
  queryFn: () => call("status", {}),
});

export const settingsQuery = queryOptions({
  queryKey: ["settings", "view"],
  queryFn: () => call("settings.get", {}),
  staleTime: SETTLED_MS,
});

export const agentsQuery = queryOptions({
  queryKey: ["settings", "agents"],
  queryFn: () => call("agents.list", {}),
});

export const fieldsQuery = queryOptions({
  queryKey: ["settings", "fields"],
  queryFn: () => call("settings.fields", {}),
  staleTime: SETTLED_MS,
});

export const modelsQuery = queryOptions({
  queryKey: ["settings", "models"],
  queryFn: () => call("models.list", {}),
  staleTime: SETTLED_MS,
});

export const commandsQuery = queryOptions({
  queryKey: ["settings", "commands"],
  queryFn: () => call("commands.list", {}),
  staleTime: Infinity,
});

export const approvalsQuery = queryOptions({
  queryKey: ["approvals"],
  queryFn: () => call("exec.approval.list", {}),
  // Every row of the chat list reads it, and must not ask again as it scrolls into view.
  staleTime: Infinity,
});

export const sessionListQuery = (params: ListParams) =>
  queryOptions({
    queryKey: ["sessions", "list", params],
    queryFn: () => call("sessions.list", params),
  });

export const sessionQuery = (key: string) =>
  queryOptions({
    queryKey: ["sessions", "row", key],
    queryFn: async () => (await call("sessions.describe", { key })).session,
  });

export const searchQuery = (query: string, limit: number) =>
  queryOptions({
    queryKey: ["sessions", "search", query, limit],
    queryFn: () => call("sessions.search", { query, limit }),
    placeholderData: keepPreviousData,
  });

/** What a step would do, asked anew each time that its dialog opens. */
export const dryRunQuery = <M extends "sessions.destroy" | "agents.delete">(
  method: M,
  params: Methods[M]["params"],
) =>
  queryOptions({
    queryKey: ["dry run", method, params],
    queryFn: () => call(method, { ...params, dryRun: true }),
    gcTime: 0,
  });

export function rememberSettings(settings: SettingsView) {
  queryClient.setQueryData(settingsQuery.queryKey, settings);
}
