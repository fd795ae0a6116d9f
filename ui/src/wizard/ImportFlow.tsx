import { FilePlus2, Sparkles } from "lucide-react";
import { Button } from "../components/Button";
import { Notice } from "../components/Notice";
import { useStore } from "../lib/store";
import { ImportPreview } from "./ImportPreview";
import { ImportResult } from "./ImportResult";
import { dismissImport, importJob, importSamples } from "./importJob";
import { Running } from "./Running";
import { SourceForm } from "./SourceForm";
import "./wizard.css";

type Props = { nextLabel: string; onNext: () => void; onRestore: () => void; onStartEmpty?: () => void };

/** Choose a source, preview it, watch the import, read the report. */
export function ImportFlow({ nextLabel, onNext, onRestore, onStartEmpty }: Props) {
  const job = useStore(importJob);
  const leave = (then?: () => void) => () => {
    dismissImport();
    then?.();
  };

  if (job.phase === "previewing" || job.phase === "running") {
    return <Running key={job.phase} previewing={job.phase === "previewing"} />;
  }
  if (job.phase === "previewed") return <ImportPreview plan={job.plan} stoppedBy={job.stoppedBy} />;
  if (job.phase === "done") {
    return (
      <ImportResult report={job.report} extras={job.extras} onRestore={onRestore}>
        <Button onClick={dismissImport}>Import more</Button>
        <Button variant="primary" data-testid="wizard-next" onClick={leave(onNext)}>
          {nextLabel}
        </Button>
      </ImportResult>
    );
  }
  return (
    <>
      <SourceForm>{job.phase === "failed" && <Notice tone="error">{job.error.message}</Notice>}</SourceForm>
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
