import { CircleAlert, Clock, Pause, Pencil, Play, Trash2 } from "lucide-react";
import { call } from "../api/client";
import type { Job } from "../api/generated";
import { present } from "../app/overlay";
import { perform } from "../app/toast";
import { Button } from "../components/Button";
import { MenuButton, type MenuGroups } from "../components/Menu";
import { Row } from "../components/Row";
import { quoted } from "../lib/format";
import { dayAndTime } from "../lib/time";
import { lack } from "../remote/host";
import { JobDialog } from "./JobDialog";
import { RunHistory, STATUSES } from "./RunHistory";
import { fromNow, scheduleInWords } from "./words";
import "./schedules.css";

function nextInWords({ enabled, state }: Job, now: number): string {
  if (state.runningAtMs) return "Running now";
  if (state.nextRunAtMs) return `Next ${fromNow(state.nextRunAtMs, now)}, ${dayAndTime(state.nextRunAtMs)}`;
  return enabled ? "It will not run again" : "Paused";
}

function lastInWords({ state: { lastRunAtMs, lastStatus, lastError } }: Job): string | undefined {
  if (!lastRunAtMs || !lastStatus) return undefined;
  return `Last run ${dayAndTime(lastRunAtMs)}: ${lastError ?? STATUSES[lastStatus].label.toLowerCase()}`;
}

async function runNow({ id, name }: Job) {
  const { enqueued } = await call("cron.run", { id });
  return enqueued ? undefined : { text: `${quoted(name)} did not start: its last run is still going.` };
}

async function remove({ id, name }: Job) {
  const { job } = await call("cron.remove", { id });
  if (!job) return undefined;
  const { state, createdAtMs, updatedAtMs, ...fields } = job;
  return { text: `Removed ${quoted(name)}.`, undo: () => call("cron.add", fields) };
}

function menuOf(job: Job): MenuGroups {
  const { id, enabled } = job;
  const toggle = async () => void (await call("cron.update", { id, patch: { enabled: !enabled } }));
  return [
    [
      {
        id: "edit",
        needs: "cron.update#edit",
        icon: Pencil,
        label: "Edit…",
        run: () => present((close) => <JobDialog job={job} onClose={close} />),
      },
      {
        id: "pause",
        needs: "cron.update",
        ...(enabled ? { icon: Pause, label: "Pause" } : { icon: Play, label: "Resume" }),
        run: () => perform(toggle),
      },
    ],
    [
      {
        id: "remove",
        needs: "cron.remove",
        icon: Trash2,
        label: "Remove",
        run: () => perform(() => remove(job)),
      },
    ],
  ];
}

export function JobRow({ job, now }: { job: Job; now: number }) {
  const failed = job.state.lastStatus === "error" || job.state.lastStatus === "lost";
  const label = (
    <>
      <strong>{job.name}</strong> <span className="muted">{scheduleInWords(job.schedule)}</span>{" "}
      {job.agentId !== "main" && <span className="badge">{job.agentId}</span>}
    </>
  );
  const hint = (
    <>
      <div>{nextInWords(job, now)}</div>
      <div className={failed ? "failed" : undefined}>{lastInWords(job)}</div>
    </>
  );
  return (
    <Row
      icon={failed ? CircleAlert : job.enabled ? Clock : Pause}
      label={label}
      hint={hint}
      className="job"
      data-testid="job"
      data-level={failed ? "error" : job.enabled ? "ok" : undefined}
    >
      <Button
        variant="quiet"
        aria-label={`History of ${job.name}`}
        data-testid="job-history"
        onClick={() => present((close) => <RunHistory job={job} onClose={close} />)}
      >
        History
      </Button>
      <Button
        aria-label={`Run now: ${job.name}`}
        data-testid="job-run"
        disabled={Boolean(lack("cron.run"))}
        onClick={() => perform(() => runNow(job))}
      >
        Run now
      </Button>
      <MenuButton label={`More for ${job.name}`} data-testid="job-menu" groups={() => menuOf(job)} />
    </Row>
  );
}
