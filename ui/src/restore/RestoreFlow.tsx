import { useState } from "react";
import type { Report, RunSummary } from "../api/generated";
import { RestorePreview } from "./RestorePreview";
import { RestoreResult } from "./RestoreResult";
import { RunPicker } from "./RunPicker";

/** Choose a migration run, see what undoing it would move, restore, read the report. */
export function RestoreFlow({ onLeave }: { onLeave: () => void }) {
  const [dir, setDir] = useState<string>();
  const [chosen, setChosen] = useState<{ run: RunSummary; isLatest: boolean }>();
  const [report, setReport] = useState<Report>();
  if (!chosen) {
    return (
      <RunPicker
        dir={dir}
        onDir={setDir}
        onPick={(run, isLatest) => setChosen({ run, isLatest })}
        onBack={onLeave}
      />
    );
  }
  if (!report) return <RestorePreview {...chosen} onBack={() => setChosen(undefined)} onDone={setReport} />;
  return <RestoreResult run={chosen.run} report={report} onDone={onLeave} />;
}
