import type { DeliveryMode, Job, JobFields, JobPayload, Schedule, WakeMode } from "../api/generated";
import { inUnits, UNITS, type Unit } from "./words";

/** A job as its form holds it, with the fields of every kind, so that changing the kind loses nothing. */
export type JobDraft = {
  name: string;
  agentId?: string;
  when: Schedule["kind"];
  at: string;
  amount: string;
  unit: Unit;
  expr: string;
  tz: string;
  deleteAfterRun: boolean;
  does: JobPayload["kind"];
  text: string;
  model?: string;
  wakeMode: WakeMode;
  delivery: DeliveryMode;
  channel: string;
  to: string;
};

export type DraftProps = { draft: JobDraft; edit: (patch: Partial<JobDraft>) => void };

function tomorrowMorning(now: number): string {
  const day = new Date(now + UNITS.day);
  const two = (n: number) => String(n).padStart(2, "0");
  return `${day.getFullYear()}-${two(day.getMonth() + 1)}-${two(day.getDate())} 09:00`;
}

export function draftOf(job: Job | undefined, now: number): JobDraft {
  const { schedule, payload } = job ?? {};
  const { amount, unit } = inUnits(schedule?.kind === "every" ? schedule.everyMs : UNITS.hour);
  return {
    name: job?.name ?? "",
    agentId: job?.agentId,
    when: schedule?.kind ?? "cron",
    at: schedule?.kind === "at" ? schedule.at.replace("T", " ") : tomorrowMorning(now),
    amount: String(amount),
    unit,
    expr: schedule?.kind === "cron" ? schedule.expr : "0 9 * * *",
    tz: (schedule?.kind !== "every" && schedule?.tz) || "",
    deleteAfterRun: job?.deleteAfterRun ?? false,
    does: payload?.kind ?? "agentTurn",
    text: (payload?.kind === "systemEvent" ? payload.text : payload?.message) ?? "",
    model: payload?.kind === "agentTurn" ? payload.model : undefined,
    wakeMode: job?.wakeMode ?? "now",
    delivery: job?.delivery.mode ?? "none",
    channel: job?.delivery.channel ?? "",
    to: job?.delivery.to ?? "",
  };
}

export function scheduleOf({ when, at, amount, unit, expr, tz }: JobDraft, job?: Job): Schedule {
  if (when === "at") return { kind: when, at: at.trim().replace(/\s+/, "T"), tz: tz || undefined };
  if (when === "cron") return { kind: when, expr: expr.trim(), tz: tz || undefined };
  const ms = Math.round(Number(amount.replace(",", ".")) * UNITS[unit]);
  const everyMs = Number.isSafeInteger(ms) ? ms : 0;
  // An interval that was not changed keeps its anchor, and so its times.
  return job?.schedule.kind === when && job.schedule.everyMs === everyMs
    ? job.schedule
    : { kind: when, everyMs };
}

/** What the form does not show of `job` is kept. */
export function fieldsOf(draft: JobDraft, job?: Job): JobFields {
  const turn = draft.does === "agentTurn";
  const text = draft.text.trim();
  const mode = turn ? draft.delivery : "none";
  const kept = job?.payload.kind === "agentTurn" ? job.payload : undefined;
  const rescheduled =
    !job || JSON.stringify(scheduleOf(draft, job)) !== JSON.stringify(scheduleOf(draftOf(job, 0), job));
  return {
    name: draft.name.trim(),
    agentId: job ? undefined : draft.agentId,
    // Given again, a time that has passed would be refused.
    schedule: rescheduled ? scheduleOf(draft, job) : undefined,
    // A job that ran once has paused itself, and a new time is meant to be kept.
    enabled: rescheduled && job?.schedule.kind === "at" ? true : undefined,
    deleteAfterRun: draft.when === "at" && draft.deleteAfterRun,
    sessionTarget: turn ? "isolated" : "main",
    wakeMode: draft.wakeMode,
    payload: turn
      ? { ...kept, kind: "agentTurn", message: text, model: draft.model }
      : { kind: "systemEvent", text },
    delivery: {
      ...job?.delivery,
      mode,
      channel: (mode === "announce" && draft.channel.trim()) || undefined,
      to: (mode !== "none" && draft.to.trim()) || undefined,
    },
  };
}
