import type { Kind, ListParams, SortBy } from "../api/generated";
import { createStore } from "../lib/store";

export const SHELVES = ["active", "unread", "archived"] as const;

export type Filter = { shelf: (typeof SHELVES)[number]; agentId?: string; kind?: Kind; sortBy: SortBy };

export const filter = createStore<Filter>({ shelf: "active", sortBy: "activity" });

export function clearFilter() {
  filter.set({ shelf: "active", sortBy: filter.get().sortBy });
}

export function listParams({ shelf, agentId, kind, sortBy }: Filter): ListParams {
  const unread = shelf === "unread" || undefined;
  // A match or a large chat must not hide under its parent.
  const nest = !unread && !kind && sortBy === "activity";
  return { archived: shelf === "archived", unread, agentId, kind, sortBy, nest };
}
