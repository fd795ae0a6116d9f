import { mayHaveMissedEvents } from "../api/events";
import type { GatewayEvent } from "../api/generated";
import { createStore, useStore } from "../lib/store";
import { isAnnouncement } from "./turn";

/** What only events tell about a chat. It is kept for all chats, since a turn can fail while another is open. */
export type Activity = {
  compaction?: { step?: number; steps?: number };
  /** The id of the tool call that is running. */
  toolCall?: string;
  /** The last run that has said all it will. It may still be saving notes or compacting. */
  endedRun?: string;
  /** Why the last turn failed. */
  failure?: string;
  /** Why the last compaction failed. */
  compactionFailure?: string;
};

const IDLE: Activity = {};
const activities = createStore<ReadonlyMap<string, Activity>>(new Map());

export function useActivity(key: string): Activity {
  return useStore(activities).get(key) ?? IDLE;
}

function change(key: string, patch: Activity) {
  const all = new Map(activities.get());
  const next = { ...all.get(key), ...patch };
  if (Object.values(next).some(Boolean)) all.set(key, next);
  else all.delete(key);
  activities.set(all);
}

export function forgetFailure(key: string) {
  if (activities.get().get(key)?.failure) change(key, { failure: undefined });
}

export function trackActivity(message: GatewayEvent) {
  if (message.event === "chat") {
    const { sessionKey, runId, state, errorMessage } = message.payload;
    if (isAnnouncement(runId)) return;
    if (state !== "delta") change(sessionKey, { endedRun: runId, toolCall: undefined });
    if (state === "error") change(sessionKey, { failure: errorMessage ?? "The reply failed." });
    else forgetFailure(sessionKey);
  } else if (message.event === "agent") {
    const { sessionKey, data } = message.payload;
    change(sessionKey, { toolCall: data.phase === "start" ? data.toolCallId : undefined });
  } else if (message.event === "session.operation") {
    const { sessionKey, phase, step, steps, errorMessage } = message.payload;
    change(sessionKey, {
      compaction: phase === "end" ? undefined : { step, steps },
      compactionFailure: errorMessage,
    });
  } else if (mayHaveMissedEvents(message)) {
    // The end of a compaction may be among the lost events; the history says if one still runs.
    for (const key of activities.get().keys()) change(key, { compaction: undefined });
  }
}
