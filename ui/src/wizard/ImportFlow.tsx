import { useMutation } from "@tanstack/react-query";
import { FilePlus2, Sparkles } from "lucide-react";
import { call } from "../api/client";
import type { ImportStage } from "../api/generated";
import { Button } from "../components/Button";
import { Notice } from "../components/Notice";
import { bytes, count, plural } from "../lib/format";
import { useStore } from "../lib/store";
import { ImportResult } from "./ImportResult";
import { dismissImport, importFraction, importJob, importProgress, importSamples } from "./importJob";
import { SourceForm } from "./SourceForm";
import "./wizard.css";

type Props = { nextLabel: string; onNext: () => void; onStartEmpty?: () => void };

/** Choose a source, watch the import, read the result. */
export function ImportFlow({ nextLabel, onNext, onStartEmpty }: Props) {
  const job = useStore(importJob);
  const leave = (then?: () => void) => () => {
    dismissImport();
    then?.();
  };

  if (job.phase === "running") return <Running />;
  if (job.phase === "done") {
    return (
      <ImportResult report={job.report}>
        <Button onClick={dismissImport}>Import more</Button>
        <Button variant="primary" data-testid="wizard-next" autoFocus onClick={leave(onNext)}>
          {nextLabel}
        </Button>
      </ImportResult>
    );
  }
  return (
    <>
      <SourceForm>
        {job.phase === "failed" && <Notice tone="error">{job.error.message}</Notice>}
        {job.phase === "cancelled" && (
          <Notice tone="info">Cancelled. What was imported stays; import again to add the rest.</Notice>
        )}
      </SourceForm>
      <div className="alternatives">
        <button type="button" className="card" data-testid="wizard-samples" onClick={importSamples}>
          <Sparkles />
          <strong>Try sample chats</strong>
          <span className="hint">A made-up history to look around in.</span>
        </button>
        {onStartEmpty && (
          <button type="button" className="card" data-testid="wizard-empty" onClick={leave(onStartEmpty)}>
            <FilePlus2 />
            <strong>Start empty</strong>
            <span className="hint">You can import at any time.</span>
          </button>
        )}
      </div>
    </>
  );
}

const STAGES: Record<ImportStage, string> = {
  reading: "Copying your chats",
  verifying: "Checking the copy",
  archiving: "Archiving",
  done: "Finishing",
};

function Running() {
  const progress = useStore(importProgress);
  const cancel = useMutation({ mutationFn: () => call("import.cancel", {}) });
  return (
    <section className="card stack" data-testid="import-progress">
      <h2 aria-live="polite">{STAGES[progress?.stage ?? "reading"]}…</h2>
      <progress aria-label="Import progress" value={progress ? importFraction(progress) : 0} />
      {cancel.error && <Notice tone="error">{cancel.error.message}</Notice>}
      <div className="buttons">
        <span className="hint">
          {progress &&
            `${count(progress.doneTranscripts)} of ${plural(progress.totalTranscripts, "transcript")} · ${bytes(progress.doneBytes)} of ${bytes(progress.totalBytes)}`}
        </span>
        <Button data-testid="import-cancel" disabled={cancel.isPending} onClick={() => cancel.mutate()}>
          Cancel
        </Button>
      </div>
    </section>
  );
}
