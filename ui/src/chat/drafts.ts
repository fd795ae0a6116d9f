import { useSyncExternalStore } from "react";
import { createStore } from "../lib/store";
import { savedForHost } from "../remote/host";

// A send can finish after its chat was left and opened again, so drafts live outside the composer.
const edits = createStore(0);

export const readDraft = (key: string) => savedForHost.get(`draft.${key}`);

export function writeDraft(key: string, text: string) {
  savedForHost.set(`draft.${key}`, text);
  edits.set(edits.get() + 1);
}

/** Puts `text` ahead of what is being written, and returns what was added. */
export function prependToDraft(key: string, text: string): string {
  const draft = readDraft(key);
  const added = text && draft ? `${text}\n\n` : text;
  writeDraft(key, added + draft);
  return added;
}

/** Removes what was sent, and keeps what was typed after it in the meantime. */
export function clearSent(key: string, sent: string) {
  const draft = readDraft(key);
  if (draft.startsWith(sent)) writeDraft(key, draft.slice(sent.length));
}

export function useDraft(key: string): string {
  return useSyncExternalStore(edits.subscribe, () => readDraft(key));
}
