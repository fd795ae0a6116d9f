import { asError, call, failedWith } from "../api/client";
import { refetchSessions } from "../api/events";
import type { GatewayEvent, ImportProgress, Report } from "../api/generated";
import { createStore } from "../lib/store";
import { applyExtras, type Extras, makePlan, type Plan } from "./plan";

export type ImportJob =
  | { phase: "idle" | "previewing" | "running" }
  | { phase: "failed"; error: Error }
  | { phase: "previewed"; plan: Plan; stoppedBy?: Error }
  | { phase: "done"; report: Report; extras?: Extras };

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
  const ours = isBusy();
  importProgress.set(message.payload.stage === "done" && !ours ? null : message.payload);
  if (!ours) forgetting = setTimeout(() => importProgress.set(null), FORGET_AFTER_MS);
}

export function importFraction({ doneBytes, totalBytes }: ImportProgress): number {
  return totalBytes > 0 ? Math.min(1, doneBytes / totalBytes) : 0;
}

function isBusy(): boolean {
  return ["previewing", "running"].includes(importJob.get().phase);
}

const giveUp = (error: Error): ImportJob =>
  failedWith(error, "CANCELLED") ? { phase: "idle" } : { phase: "failed", error };

async function runJob(phase: "previewing" | "running", work: () => Promise<ImportJob>, stopped = giveUp) {
  if (isBusy()) return;
  importJob.set({ phase });
  importJob.set(await work().catch((error) => stopped(asError(error))));
  importProgress.set(null);
  refetchSessions();
}

export const previewFolder = (from: string) =>
  runJob("previewing", async () => ({ phase: "previewed", plan: await makePlan(from) }));

export const importSamples = () =>
  runJob("running", async () => ({ phase: "done", report: await call("import.samples", {}) }));

/** An import that stops returns to its preview, with the choices kept, so that one click finishes it. */
export function importPlan(plan: Plan) {
  const work = async (): Promise<ImportJob> => {
    const report = await call("import.run", { from: plan.source.path });
    return { phase: "done", report, extras: await applyExtras(plan) };
  };
  return runJob("running", work, (stoppedBy) => ({ phase: "previewed", plan, stoppedBy }));
}

export function revisePlan(choices: Partial<Pick<Plan, "ticked" | "follow">>) {
  const job = importJob.get();
  if (job.phase === "previewed") importJob.set({ ...job, plan: { ...job.plan, ...choices } });
}

export function dismissImport() {
  if (!isBusy()) importJob.set({ phase: "idle" });
}
