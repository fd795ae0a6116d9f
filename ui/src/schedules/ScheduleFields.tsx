import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import type { Job, Schedule } from "../api/generated";
import { Choice } from "../components/Choice";
import { Field, SelectField } from "../components/Field";
import { Notice } from "../components/Notice";
import { useDebounced } from "../lib/hooks";
import { dayAndTime } from "../lib/time";
import { type DraftProps, scheduleOf } from "./jobDraft";
import { scheduleInWords, UNITS, type Unit } from "./words";

const KINDS: { value: Schedule["kind"]; label: string }[] = [
  { value: "cron", label: "At set times" },
  { value: "every", label: "At an interval" },
  { value: "at", label: "Once" },
];

const UNIT_OPTIONS = (Object.keys(UNITS) as Unit[]).map((value) => ({ value, label: `${value}s` }));

function zoneOptions(chosen: string) {
  const zones = new Set(["", "UTC", ...Intl.supportedValuesOf("timeZone"), chosen]);
  return Array.from(zones, (value) => ({ value, label: value || "This computer's" }));
}

export function ScheduleFields({ draft, edit, job }: DraftProps & { job?: Job }) {
  const { when } = draft;
  return (
    <div className="stack-tight">
      <div className="field-line">
        <SelectField
          label="When"
          data-testid="job-when"
          value={when}
          options={KINDS}
          onChange={(when) => edit({ when })}
        />
        {when === "cron" && (
          <Field
            label="Cron expression"
            data-testid="job-expr"
            value={draft.expr}
            onChange={(expr) => edit({ expr })}
          />
        )}
        {when === "at" && (
          <Field
            label="Date and time"
            placeholder="YYYY-MM-DD 09:00"
            data-testid="job-at"
            value={draft.at}
            onChange={(at) => edit({ at })}
          />
        )}
        {when === "every" ? (
          <>
            <Field
              label="Every"
              inputMode="decimal"
              data-testid="job-amount"
              value={draft.amount}
              onChange={(amount) => edit({ amount })}
            />
            <SelectField
              label="Unit"
              value={draft.unit}
              options={UNIT_OPTIONS}
              onChange={(unit) => edit({ unit })}
            />
          </>
        ) : (
          <SelectField
            label="Time zone"
            data-testid="job-zone"
            value={draft.tz}
            options={zoneOptions(draft.tz)}
            onChange={(tz) => edit({ tz })}
          />
        )}
      </div>
      {when === "cron" && (
        <p className="hint">
          Minute, hour, day, month and weekday. <code>30 7 * * 1-5</code> is weekdays at 07:30.
        </p>
      )}
      <NextTimes schedule={scheduleOf(draft, job)} />
      {when === "at" && (
        <Choice
          type="checkbox"
          label="Remove it once it has run"
          hint="Otherwise it stays, paused."
          checked={draft.deleteAfterRun}
          onChange={(event) => edit({ deleteAfterRun: event.target.checked })}
        />
      )}
    </div>
  );
}

function NextTimes({ schedule: typed }: { schedule: Schedule }) {
  const settled = useDebounced(JSON.stringify(typed), 200);
  const { data, error } = useQuery({
    queryKey: ["schedule preview", settled],
    async queryFn() {
      const schedule: Schedule = JSON.parse(settled);
      return { schedule, ...(await call("cron.preview", { schedule })) };
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const times = data?.times.map(dayAndTime).join(" · ");
  return (
    <div data-testid="next-times">
      {error ? (
        <Notice tone="warning">{error.message}</Notice>
      ) : (
        <Notice tone="info">
          {data && <strong>{scheduleInWords(data.schedule)}. </strong>}
          {data && (times ? `Next, in your time: ${times}` : "It will not run.")}
        </Notice>
      )}
    </div>
  );
}
