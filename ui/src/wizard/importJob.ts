import { asError, call, failedWith } from "../api/client";
import { refetchSessions } from "../api/events";
import type { GatewayEvent, ImportProgress, Report } from "../api/generated";
import { createStore } from "../lib/store";

export type ImportJob =
  | { phase: "idle" | "running" | "cancelled" }
  | { phase: "failed"; error: Error }
  | { phase: "done"; report: Report };

/** Outside any screen, so that an import goes on while chats are read. */
export const importJob = createStore<ImportJob>({ phase: "idle" });
/** Also follows an import that the command line started. */
export const importProgress = createStore<ImportProgress | null>(null);
/** Kept so that a mistyped folder can be corrected after a failure. */
export const typedFolder = createStore("");

// Someone else's import can fail without a last event.
const FORGET_AFTER_MS = 10_000;
let forgetting: ReturnType<typeof setTimeout> | undefined;

export function trackImport(message: GatewayEvent) {
  if (message.event !== "import.progress") return;
  clearTimeout(forgetting);
  const ours = importJob.get().phase === "running";
  importProgress.set(message.payload.stage === "done" && !ours ? null : message.payload);
  if (!ours) forgetting = setTimeout(() => importProgress.set(null), FORGET_AFTER_MS);
}

export function importFraction({ doneBytes, totalBytes }: ImportProgress): number {
  return totalBytes > 0 ? Math.min(1, doneBytes / totalBytes) : 0;
}

async function runJob(request: () => Promise<Report>) {
  if (importJob.get().phase === "running") return;
  importJob.set({ phase: "running" });
  try {
    importJob.set({ phase: "done", report: await request() });
  } catch (error) {
    importJob.set(
      failedWith(error, "CANCELLED") ? { phase: "cancelled" } : { phase: "failed", error: asError(error) },
    );
  }
  importProgress.set(null);
  refetchSessions();
}

export const importFolder = (from: string) => runJob(() => call("import.run", { from }));
export const importSamples = () => runJob(() => call("import.samples", {}));

export function dismissImport() {
  if (importJob.get().phase !== "running") importJob.set({ phase: "idle" });
}
