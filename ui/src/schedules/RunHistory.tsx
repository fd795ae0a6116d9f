import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, CircleHelp, Hourglass, type LucideIcon, SkipForward } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { Job, JobRun, JobStatus, Level } from "../api/generated";
import { openChat } from "../app/navigation";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Loaded } from "../components/Loaded";
import { Pager } from "../components/Pager";
import { Row } from "../components/Row";
import { count, quoted } from "../lib/format";
import { fullTime } from "../lib/time";

const PAGE = 20;

export const STATUSES: Record<JobStatus, { icon: LucideIcon; label: string; level?: Level }> = {
  running: { icon: Hourglass, label: "Running" },
  ok: { icon: CircleCheck, label: "Succeeded", level: "ok" },
  error: { icon: CircleAlert, label: "Failed", level: "error" },
  skipped: { icon: SkipForward, label: "Skipped" },
  lost: { icon: CircleHelp, label: "Cut short when Creel ended", level: "warning" },
};

export function RunHistory({ job: { id, name }, onClose }: { job: Job; onClose: () => void }) {
  const [offset, setOffset] = useState(0);
  const runs = useQuery({
    queryKey: ["cron", "runs", id, offset],
    queryFn: () => call("cron.runs", { id, limit: PAGE, offset }),
    placeholderData: keepPreviousData,
  });
  const open = ({ sessionKey, sessionId }: JobRun) => {
    onClose();
    if (sessionKey) openChat(sessionKey, sessionId ? { sessionId, title: name } : undefined);
  };
  return (
    <Dialog title={`Runs of ${quoted(name)}`} wide onClose={onClose}>
      <Loaded
        result={runs}
        empty={({ total }) => total === 0 && <p className="muted">It has not run yet.</p>}
      >
        {({ entries, total }) => (
          <div className="stack-tight">
            <ul className="rows">
              {entries.map((run) => (
                <Run key={run.runId} run={run} onOpen={() => open(run)} />
              ))}
            </ul>
            <Pager offset={offset} size={PAGE} total={total} onChange={setOffset} />
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

function Run({ run, onOpen }: { run: JobRun; onOpen: () => void }) {
  const { icon, label, level } = STATUSES[run.status];
  const took = run.durationMs !== undefined && `${count(Math.ceil(run.durationMs / 1000))} s`;
  const facts = [fullTime(run.runAtMs), label, took, run.delivered && "Delivered"];
  return (
    <Row
      icon={icon}
      label={facts.filter(Boolean).join(" · ")}
      hint={run.error ?? run.summary}
      data-testid="job-run-entry"
      data-level={level}
    >
      {run.sessionKey && (
        <Button aria-label={`Open the run of ${fullTime(run.runAtMs)}`} onClick={onOpen}>
          Open
        </Button>
      )}
    </Row>
  );
}
