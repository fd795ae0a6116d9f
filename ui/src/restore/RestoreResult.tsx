import type { Report, RunSummary } from "../api/generated";
import { Button } from "../components/Button";
import { CopyButton } from "../components/CopyButton";
import { Notice } from "../components/Notice";
import { count, plural } from "../lib/format";
import { Stage } from "../wizard/Stage";
import { Moves } from "./Moves";
import { movesOf, RESTORE_STAGES } from "./runs";

type Props = { run: RunSummary; report: Report; onDone: () => void };

export function RestoreResult({ run, report, onDone }: Props) {
  const { conflicts } = movesOf(report);
  const { issueReportPath, targets } = report;
  return (
    <Stage
      data-testid="restore-result"
      stages={RESTORE_STAGES}
      at="Report"
      title={
        conflicts.length > 0
          ? `Restored, with ${plural(conflicts.length, "conflict")}`
          : "The original files are back"
      }
      clean={conflicts.length === 0}
      buttons={
        <>
          <span className="hint">Creel's chats are unchanged. Migrating again adds no duplicates.</span>
          <Button variant="primary" data-testid="restore-done" onClick={onDone}>
            Done
          </Button>
        </>
      }
    >
      {issueReportPath && (
        <Notice tone="info" action={<CopyButton text={issueReportPath} label="Copy the path" />}>
          The issue report is at {issueReportPath}
        </Notice>
      )}
      {targets.map(
        ({ agentId, salvage }) =>
          salvage && (
            <Notice key={agentId} tone="warning">
              The store of agent {agentId} was corrupt. Salvaged: {plural(salvage.salvaged.sessions, "chat")}{" "}
              and {plural(salvage.salvaged.events, "record")}. Lost: {count(salvage.salvaged.lostEvents)}. The
              corrupt file is kept at {salvage.setAside}
            </Notice>
          ),
      )}
      <Moves dir={run.dir} report={report} done />
    </Stage>
  );
}
