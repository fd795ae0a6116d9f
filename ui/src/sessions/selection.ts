import type { SessionRow } from "../api/generated";
import { createStore } from "../lib/store";

/** The chats that are ticked, by key. */
export const selection = createStore<ReadonlyMap<string, SessionRow>>(new Map());

export const selectedRows = () => [...selection.get().values()];

export function select(rows: readonly SessionRow[]) {
  selection.set(new Map(rows.map((row) => [row.key, row])));
}

export function toggleSelected(row: SessionRow) {
  const others = selectedRows().filter(({ key }) => key !== row.key);
  select(selection.get().has(row.key) ? others : [...others, row]);
}
