import { useMutation } from "@tanstack/react-query";
import { call } from "../api/client";
import type { ImportStage } from "../api/generated";
import { Button } from "../components/Button";
import { Notice } from "../components/Notice";
import { bytes, count, plural } from "../lib/format";
import { useStore } from "../lib/store";
import { importFraction, importProgress } from "./importJob";
import { IMPORT_STAGES, Stage } from "./Stage";

const TITLES: Record<ImportStage, string> = {
  reading: "Copying your chats…",
  verifying: "Checking the copy…",
  archiving: "Archiving…",
  done: "Finishing…",
};

export function Running({ previewing }: { previewing: boolean }) {
  const progress = useStore(importProgress);
  const cancel = useMutation({ mutationFn: () => call("import.cancel", {}) });
  const stage = progress?.stage ?? "reading";
  const copying = stage === "reading" ? "Copy" : "Verify";
  return (
    <Stage
      data-testid="import-progress"
      stages={IMPORT_STAGES}
      at={previewing ? "Preview" : copying}
      title={previewing ? "Reading your chats…" : TITLES[stage]}
      buttons={
        <>
          <span className="hint">
            {previewing ? "Nothing is stored yet." : "If you cancel, importing again finishes the job."}
          </span>
          <Button data-testid="import-cancel" disabled={cancel.isPending} onClick={() => cancel.mutate()}>
            Cancel
          </Button>
        </>
      }
    >
      <progress aria-label="Import progress" value={progress ? importFraction(progress) : 0} />
      <p className="hint">
        {progress
          ? `${count(progress.doneTranscripts)} of ${plural(progress.totalTranscripts, "transcript")} · ${bytes(progress.doneBytes)} of ${bytes(progress.totalBytes)}`
          : "Looking at the folder"}
      </p>
      {cancel.error && <Notice tone="error">{cancel.error.message}</Notice>}
    </Stage>
  );
}
