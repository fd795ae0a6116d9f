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

function refetcher(topic: Topic) {
  return coalesce(async () => {
    // An answer already on its way may predate the change.
    await queryClient.cancelQueries({ queryKey: [topic] });
    await queryClient.invalidateQueries({ queryKey: [topic] });
    await new Promise((resolve) => setTimeout(resolve, REFETCH_GAP_MS));
  });
}

export const refetchSessions = refetcher("sessions");
const refetchSettings = refetcher("settings");
const refetchApprovals = refetcher("approvals");

/** Starts the one subscription that keeps queries fresh and feeds `subscribe`. */
export function followGateway() {
  return onGatewayEvent((event) => {
    if (event.event === "settings.changed" || mayHaveMissedEvents(event)) refetchSettings();
    if (event.event.startsWith("exec.approval.") || mayHaveMissedEvents(event)) refetchApprovals();
    // A new model changes the window of every row.
    if (event.event === "settings.changed" || event.event === "sessions.changed") refetchSessions();
    for (const listener of listeners) listener(event);
  });
}

export function mayHaveMissedEvents(event: GatewayEvent): boolean {
  return event.event === "sessions.changed" && !event.payload.sessionKey;
}
