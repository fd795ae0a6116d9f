import { asError } from "../api/client";
import { createStore } from "../lib/store";

export type Outcome = { text: string; undo?: () => Promise<unknown>; failed?: boolean };

/** What the last step did, and the way back. */
export const toast = createStore<(Outcome & { busy?: boolean }) | null>(null);

export const announceWork = (text: string) => toast.set({ text, busy: true });

/** Runs a step that has no form of its own to report in, and says how it went. */
export async function perform(step: () => Promise<Outcome | undefined>) {
  try {
    const outcome = await step();
    if (outcome || toast.get()?.busy) toast.set(outcome ?? null);
  } catch (error) {
    toast.set({ text: asError(error).message, failed: true });
  }
}

export async function undoLast() {
  const undo = toast.get()?.undo;
  if (!undo) return;
  announceWork("Undoing…");
  try {
    await undo();
    toast.set({ text: "Undone." });
  } catch (error) {
    toast.set({ text: asError(error).message, failed: true, undo });
  }
}
