import { useMutation, useQuery } from "@tanstack/react-query";
import { FoldVertical } from "lucide-react";
import { type SyntheticEvent, useState } from "react";
import { call, failedWith } from "../api/client";
import { settingsQuery } from "../api/queries";
import { tooltip, useAction } from "../app/actions";
import { toast } from "../app/toast";
import { useActivity } from "../chat/activity";
import { compactionLabel } from "../chat/LiveTurn";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { count } from "../lib/format";
import { lack } from "../remote/host";
import { ModelRemedy } from "../settings/ModelRemedy";
import { DraftDialog } from "./DraftDialog";
import { offerUndo } from "./steps";

type Props = { sessionKey: string; disabled: boolean; onDone: () => void };

/** The Compact button and its dialog. A compaction goes on when the dialog is closed; bad news reopens it. */
export function Compact({ sessionKey, disabled, onDone }: Props) {
  const [open, setOpen] = useState(false);
  const [keepRecent, setKeepRecent] = useState(true);
  const [instructions, setInstructions] = useState("");
  const model = useQuery(settingsQuery).data?.model;
  const kept = model?.keepsRecent;
  const noOptions = lack("sessions.compact#options");

  const cancel = useMutation({ mutationFn: () => call("chat.abort", { sessionKey }) });
  const options = noOptions ? {} : { keepRecent, instructions: instructions.trim() || undefined };
  const onError = (error: Error) => setOpen(!failedWith(error, "CANCELLED"));
  const finish = () => {
    offerUndo(sessionKey);
    onDone();
  };
  const compact = useMutation({
    mutationFn: () => call("sessions.compact", { key: sessionKey, ...options }),
    onSuccess({ compacted, result }) {
      setOpen(!compacted || Boolean(result?.withoutModel));
      // An undo would take back an earlier compaction, of Creel's own.
      if (result?.firstKeptEntryId === "") toast.set({ text: "Compacted. The engine keeps the summary." });
      else if (compacted) finish();
    },
    onError,
  });
  const preview = useMutation({
    mutationFn: () => call("compaction.preview", { sessionKey, ...options }),
    onSuccess: () => setOpen(true),
    onError,
  });
  const busy = compact.isPending || preview.isPending;
  const error = compact.error ?? preview.error ?? cancel.error;
  const draft = preview.data?.draft;
  const refusal = compact.data?.compacted === false ? compact.data.reason : preview.data?.reason;
  const withoutModel = compact.data?.result?.withoutModel;

  const forget = () => {
    for (const step of [compact, preview, cancel]) step.reset();
  };
  const begin = () => {
    if (disabled && !busy) return;
    if (!busy) forget();
    setOpen(true);
  };
  const start = (step: typeof compact | typeof preview) => (event: SyntheticEvent) => {
    event.preventDefault();
    if (busy) return;
    forget();
    step.mutate();
  };
  useAction("compact", begin);

  return (
    <>
      <Button
        aria-label="Compact"
        data-testid="compact"
        title={tooltip("compact")}
        disabled={disabled && !busy}
        onClick={begin}
      >
        <FoldVertical /> <span className="header-label">Compact</span>
      </Button>
      {open && withoutModel && (
        <Dialog title="Compacted without a model" onClose={() => setOpen(false)}>
          <div className="stack" data-testid="compact-result">
            <p className="muted">
              Creel put the checkpoint together from the messages themselves, so it may say less than a
              summary. Every message stays here to read and search.
            </p>
            <Notice tone="info">{withoutModel}</Notice>
            <div className="buttons">
              <Button variant="primary" onClick={() => setOpen(false)}>
                Done
              </Button>
            </div>
          </div>
        </Dialog>
      )}
      {open && draft && (
        <DraftDialog sessionKey={sessionKey} draft={draft} onDone={finish} onClose={() => setOpen(false)} />
      )}
      {open && !withoutModel && !draft && (
        <Dialog title="Compact this chat" onClose={() => setOpen(false)}>
          <form className="stack" onSubmit={start(compact)}>
            <p className="muted">
              {model === null
                ? "With no model connected, Creel makes a checkpoint from the messages themselves."
                : "The model writes a summary and reads that from now on."}{" "}
              Every message stays here to read and search.
            </p>
            {noOptions && <Notice tone="info">{noOptions}</Notice>}
            <fieldset className="stack" disabled={busy || Boolean(noOptions)} aria-label="What to summarise">
              <div className="choices">
                <Choice
                  name="extent"
                  label="Keep recent messages"
                  hint={`The newest ${kept ? `${count(kept)} tokens or so` : "messages"} stay word for word.`}
                  checked={keepRecent}
                  onChange={() => setKeepRecent(true)}
                />
                <Choice
                  name="extent"
                  label="Summarise everything"
                  hint="Frees the most room."
                  data-testid="compact-everything"
                  checked={!keepRecent}
                  onChange={() => setKeepRecent(false)}
                />
              </div>
              <Field
                label="Instructions (optional)"
                placeholder="Keep the decisions about the database schema"
                value={instructions}
                onChange={setInstructions}
              />
            </fieldset>
            {busy && <Progress sessionKey={sessionKey} />}
            {error && (
              <Notice tone="error" action={<ModelRemedy error={error} />}>
                {error.message}
              </Notice>
            )}
            {refusal && (
              <Notice tone="info">
                <strong>Nothing was compacted.</strong> {refusal}
              </Notice>
            )}
            <div className="buttons">
              <Button onClick={() => (busy ? cancel.mutate() : setOpen(false))}>Cancel</Button>
              <Button
                data-testid="compact-preview"
                title={lack("compaction.preview")}
                disabled={busy || Boolean(lack("compaction.preview"))}
                onClick={start(preview)}
              >
                Preview
              </Button>
              <Button type="submit" variant="primary" data-testid="compact-confirm" disabled={busy}>
                Compact
              </Button>
            </div>
          </form>
        </Dialog>
      )}
    </>
  );
}

function Progress({ sessionKey }: { sessionKey: string }) {
  const { compaction } = useActivity(sessionKey);
  const { step = 0, steps = 0 } = compaction ?? {};
  return (
    <div className="stack-tight" role="status">
      <span className="with-icon muted">
        <Spinner /> {compactionLabel(compaction)}
      </span>
      {steps > 1 && <progress aria-label="Compaction progress" value={Math.max(0, step - 1)} max={steps} />}
    </div>
  );
}
