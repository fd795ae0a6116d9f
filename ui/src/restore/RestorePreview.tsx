import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import type { Report, RunSummary } from "../api/generated";
import { statusQuery } from "../api/queries";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { Loaded, Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { plural } from "../lib/format";
import { Part, Stage } from "../wizard/Stage";
import { Moves } from "./Moves";
import { movesOf, RESTORE_STAGES, restoreRun, runTitle } from "./runs";

type Props = { run: RunSummary; isLatest: boolean; onBack: () => void; onDone: (report: Report) => void };

export function RestorePreview({ run, isLatest, onBack, onDone }: Props) {
  const preview = useQuery({ queryKey: ["restore", run], queryFn: () => restoreRun(run, true), gcTime: 0 });
  const [issueReport, setIssueReport] = useState(false);
  const job = useMutation({
    mutationFn: (how: "restore" | "recover") =>
      how === "restore"
        ? restoreRun(run, false)
        : call("migration.recover", { allAgents: true, issueReport }),
    onSuccess: onDone,
  });
  // Recovery knows only the last run in Creel's own folder.
  const isOwn = useQuery(statusQuery).data?.stateDir === run.dir;
  const canRecover = run.status === "failed" && isLatest && isOwn;
  const files = preview.data ? movesOf(preview.data).moved.length : 0;

  return (
    <Stage
      data-testid="restore-preview"
      stages={RESTORE_STAGES}
      at="Preview"
      title={preview.data && files === 0 ? "There is nothing to move back" : "What the restore will move"}
      buttons={
        <>
          <Button disabled={job.isPending} onClick={onBack}>
            Back
          </Button>
          {canRecover && (
            <Button data-testid="recover" disabled={job.isPending} onClick={() => job.mutate("recover")}>
              Recover
            </Button>
          )}
          <Button
            variant="primary"
            data-testid="restore-confirm"
            disabled={files === 0 || job.isPending}
            onClick={() => job.mutate("restore")}
          >
            {job.isPending && <Spinner />} Restore {files > 0 && plural(files, "file")}
          </Button>
        </>
      }
    >
      <p className="muted selectable breakable">
        The run of {runTitle(run)}, in {run.dir}. Files move back from its archive, byte for byte. Nothing is
        overwritten, and no database is changed.
      </p>
      {job.error && <Notice tone="error">{job.error.message}</Notice>}
      {canRecover && (
        <Part title="This run did not finish">
          <p className="muted">Recover moves its files back, and also salvages any store that is corrupt.</p>
          <Choice
            type="checkbox"
            data-testid="issue-report"
            label="Write an issue report when recovering"
            hint="A file to attach to a bug report, with no message text, keys, names or paths. Nothing is sent."
            checked={issueReport}
            onChange={(event) => setIssueReport(event.target.checked)}
          />
        </Part>
      )}
      <Loaded result={preview}>{(report) => <Moves dir={run.dir} report={report} done={false} />}</Loaded>
    </Stage>
  );
}
