import { useMutation, useQuery } from "@tanstack/react-query";
import { FoldVertical } from "lucide-react";
import { type SyntheticEvent, useState } from "react";
import { call, failedWith } from "../api/client";
import { settingsQuery } from "../api/queries";
import { tooltip, useAction } from "../app/actions";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { count } from "../lib/format";
import { ModelRemedy } from "../settings/ModelRemedy";
import { useActivity } from "./activity";
import { compactionLabel } from "./LiveTurn";

type Props = { sessionKey: string; disabled: boolean; onDone: () => void };

/** The Compact button and its dialog. A compaction goes on when the dialog is closed; bad news reopens it. */
export function Compact({ sessionKey, disabled, onDone }: Props) {
  const [open, setOpen] = useState(false);
  const [keepRecent, setKeepRecent] = useState(true);
  const [instructions, setInstructions] = useState("");
  const model = useQuery(settingsQuery).data?.model;
  const kept = model?.keepsRecent;

  const cancel = useMutation({ mutationFn: () => call("chat.abort", { sessionKey }) });
  const compact = useMutation({
    mutationFn: () =>
      call("sessions.compact", {
        key: sessionKey,
        keepRecent,
        instructions: instructions.trim() || undefined,
      }),
    onSuccess({ compacted, result }) {
      setOpen(!compacted || Boolean(result?.withoutModel));
      if (compacted) onDone();
    },
    onError: (error) => setOpen(!failedWith(error, "CANCELLED")),
  });
  const busy = compact.isPending;
  const error = compact.error ?? cancel.error;

  const withoutModel = compact.data?.result?.withoutModel;

  const begin = () => {
    if (disabled && !busy) return;
    if (!busy) compact.reset();
    cancel.reset();
    setOpen(true);
  };
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (!busy) compact.mutate();
  };
  useAction("compact", begin);

  return (
    <>
      <Button data-testid="compact" title={tooltip("compact")} disabled={disabled && !busy} onClick={begin}>
        <FoldVertical /> Compact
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
      {open && !withoutModel && (
        <Dialog title="Compact this chat" onClose={() => setOpen(false)}>
          <form className="stack" onSubmit={submit}>
            <p className="muted">
              {model === null
                ? "With no model connected, Creel makes a checkpoint from the messages themselves."
                : "The model writes a summary and reads that from now on."}{" "}
              Every message stays here to read and search.
            </p>
            <fieldset className="stack" disabled={busy} aria-label="What to summarise">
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
            {compact.data?.compacted === false && (
              <Notice tone="info">
                <strong>Nothing was compacted.</strong> {compact.data.reason}
              </Notice>
            )}
            <div className="buttons">
              <Button onClick={() => (busy ? cancel.mutate() : setOpen(false))}>Cancel</Button>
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
