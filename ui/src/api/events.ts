import type { Query } from "@tanstack/react-query";
import { coalesce } from "../lib/coalesce";
import { onGatewayEvent } from "./client";
import type { GatewayEvent } from "./generated";
import { queryClient, type Topic } from "./queries";

type Listener = (event: GatewayEvent) => void;

const REFETCH_GAP_MS = 150;
const listeners = new Set<Listener>();

export function subscribe(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function refetcher(topic: Topic, stale: () => (query: Query) => boolean = () => () => true) {
  return coalesce(async () => {
    const filters = { queryKey: [topic], predicate: stale() };
    // An answer already on its way may predate the change.
    await queryClient.cancelQueries(filters);
    await queryClient.invalidateQueries(filters);
    await new Promise((resolve) => setTimeout(resolve, REFETCH_GAP_MS));
  });
}

export const refetchSessions = refetcher("sessions");
const refetchSettings = refetcher("settings");
const refetchApprovals = refetcher("approvals");
const refetchJobs = refetcher("cron");
const refetchPlugins = refetcher("plugins");

/** The keys of the chats that have changed. `undefined` stands for all. */
let changedChats = new Set<unknown>();
const refetchChats = refetcher("chat", () => {
  const keys = changedChats;
  changedChats = new Set();
  return ({ queryKey }) => keys.has(undefined) || keys.has(queryKey[1]);
});

/** OpenClaw's own clients are told some things twice. */
function repeatsAnother({ event, payload }: GatewayEvent): boolean {
  if (event === "chat") return payload.state === "status";
  return event === "agent" ? payload.stream !== "tool" : event === "session.message";
}

/** Starts the one subscription that keeps queries fresh and feeds `subscribe`. */
export function followGateway() {
  return onGatewayEvent((event) => {
    if (repeatsAnother(event)) return;
    const settings = event.event === "settings.changed" || mayHaveMissedEvents(event);
    if (settings) refetchSettings();
    if (settings || event.event === "cron") refetchJobs();
    if (settings || /^(plugins|mcp)\.changed$/.test(event.event)) refetchPlugins();
    if (event.event.startsWith("exec.approval.") || mayHaveMissedEvents(event)) refetchApprovals();
    // A new model changes the window of every row.
    if (settings || event.event === "sessions.changed") {
      changedChats.add(event.event === "sessions.changed" ? event.payload.sessionKey : undefined);
      refetchSessions();
      refetchChats();
    }
    for (const listener of listeners) listener(event);
  });
}

export function mayHaveMissedEvents(event: GatewayEvent): boolean {
  return event.event === "sessions.changed" && !event.payload.sessionKey;
}
