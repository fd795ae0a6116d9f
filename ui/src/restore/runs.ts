import { call } from "../api/client";
import type { Report, RunSummary } from "../api/generated";
import { fullTime } from "../lib/time";

export const RESTORE_STAGES = ["Choose", "Preview", "Report"] as const;

export const runTitle = (run: RunSummary) =>
  `${fullTime(Date.parse(run.startedAt)) || run.runId}, by ${run.by}`;

export const restoreRun = ({ dir, runId }: RunSummary, dryRun: boolean) =>
  call("migration.restore", { dir, runId, allAgents: true, dryRun });

/** All agents' parts of a restore, as one. */
export function movesOf({ targets }: Report) {
  const parts = targets.flatMap((target) => target.restore ?? []);
  return {
    moved: parts.flatMap((part) => part.restoredFiles),
    inPlace: parts.flatMap((part) => part.skippedFiles),
    conflicts: parts.flatMap((part) => part.conflicts),
    onlyInSqlite: parts.flatMap((part) => part.sqliteOnlySessions),
  };
}
