import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { agentOptions } from "../agents/names";
import { call } from "../api/client";
import type { DeliveryMode, Job, JobPayload, WakeMode } from "../api/generated";
import { agentsQuery } from "../api/queries";
import { Field, SelectField, TextField } from "../components/Field";
import { FormDialog } from "../components/FormDialog";
import { ModelField } from "../settings/ModelField";
import { type DraftProps, draftOf, fieldsOf, type JobDraft } from "./jobDraft";
import { ScheduleFields } from "./ScheduleFields";

const PAYLOADS: { value: JobPayload["kind"]; label: string }[] = [
  { value: "agentTurn", label: "Ask the agent, in a fresh session" },
  { value: "systemEvent", label: "Leave a notice in the main chat" },
];

const WAKE_MODES: { value: WakeMode; label: string }[] = [
  { value: "now", label: "At once" },
  { value: "next-heartbeat", label: "At the next heartbeat or message" },
];

const DELIVERIES: { value: DeliveryMode; label: string }[] = [
  { value: "none", label: "Stays in Creel" },
  { value: "announce", label: "Goes to a channel" },
  { value: "webhook", label: "Is posted to an address" },
];

export function JobDialog({ job, onClose }: { job?: Job; onClose: () => void }) {
  const [draft, setDraft] = useState(() => draftOf(job, Date.now()));
  const edit = (patch: Partial<JobDraft>) => setDraft((old) => ({ ...old, ...patch }));
  const { agents = [], defaultId = "" } = useQuery(agentsQuery).data ?? {};
  const turn = draft.does === "agentTurn";
  const save = () =>
    job
      ? call("cron.update", { id: job.id, patch: fieldsOf(draft, job) })
      : call("cron.add", fieldsOf(draft));

  return (
    <FormDialog
      title={job ? "Edit this job" : "New job"}
      verb={job ? "Save" : "Add job"}
      wide
      ready={draft.name.trim() !== "" && draft.text.trim() !== ""}
      work={save}
      onClose={onClose}
    >
      <div className="field-line">
        <Field
          label="Name"
          placeholder="Morning brief"
          data-testid="job-name"
          value={draft.name}
          onChange={(name) => edit({ name })}
        />
        {agents.length > 1 && !job && (
          <SelectField
            label="Agent"
            value={draft.agentId ?? defaultId}
            options={agentOptions(agents)}
            onChange={(agentId) => edit({ agentId })}
          />
        )}
      </div>
      <ScheduleFields draft={draft} edit={edit} job={job} />
      <div className="field-line">
        <SelectField
          label="What to do"
          data-testid="job-does"
          value={draft.does}
          options={PAYLOADS}
          onChange={(does) => edit({ does })}
        />
        {turn ? (
          <ModelField value={draft.model} onChange={(model) => edit({ model })} />
        ) : (
          <SelectField
            label="The agent reads it"
            data-testid="job-wake"
            value={draft.wakeMode}
            options={WAKE_MODES}
            onChange={(wakeMode) => edit({ wakeMode })}
          />
        )}
      </div>
      <TextField
        label={turn ? "Message" : "Notice"}
        rows={2}
        placeholder={turn ? "What is on today?" : "Remind me to stretch."}
        data-testid="job-text"
        value={draft.text}
        onChange={(text) => edit({ text })}
      />
      {turn && <DeliveryFields draft={draft} edit={edit} />}
    </FormDialog>
  );
}

function DeliveryFields({ draft: { delivery, channel, to }, edit }: DraftProps) {
  return (
    <div className="field-line">
      <SelectField
        label="The reply"
        data-testid="job-delivery"
        value={delivery}
        options={DELIVERIES}
        onChange={(delivery) => edit({ delivery })}
      />
      {delivery === "announce" && (
        <Field
          label="Channel"
          placeholder="telegram, or last"
          value={channel}
          onChange={(channel) => edit({ channel })}
        />
      )}
      {delivery !== "none" && (
        <Field
          label={delivery === "webhook" ? "Address" : "To"}
          placeholder={delivery === "webhook" ? "https://…" : "A person's or group's id"}
          value={to}
          onChange={(to) => edit({ to })}
        />
      )}
    </div>
  );
}
