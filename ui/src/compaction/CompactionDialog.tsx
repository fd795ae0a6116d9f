import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { CompactionView } from "../api/generated";
import { present } from "../app/overlay";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { TextField } from "../components/Field";
import { FormDialog } from "../components/FormDialog";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { goToMessage } from "../inspector/messages";
import { compactionsQuery } from "../inspector/queries";
import { tokenChange } from "../lib/format";
import { fullTime } from "../lib/time";
import { CodeBlock } from "../markdown/CodeBlock";
import { forbids } from "../web/access";
import { CutView } from "./CutView";
import { editSummary, undoCompaction } from "./steps";

const REASONS = new Map([
  ["manual", "On request"],
  ["threshold", "The window was filling up"],
  ["overflow", "The provider refused the size"],
  ["transcript-size", "The transcript passed its size limit"],
  ["edit", "Edited"],
]);

export function showCompaction(sessionKey: string, id: string) {
  present((close) => <CompactionDialog sessionKey={sessionKey} id={id} onClose={close} />);
}

function CompactionDialog({
  sessionKey,
  id,
  onClose,
}: {
  sessionKey: string;
  id: string;
  onClose: () => void;
}) {
  const list = useQuery(compactionsQuery(sessionKey));
  const compaction = list.data?.find((listed) => listed.id === id);
  return (
    <Dialog title="Compaction" wide onClose={onClose}>
      <Loaded result={list}>
        {() =>
          compaction ? (
            <Details sessionKey={sessionKey} compaction={compaction} onClose={onClose} />
          ) : (
            <p className="muted">Only the latest compactions of the current session have details.</p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

type Props = { sessionKey: string; compaction: CompactionView; onClose: () => void };

function Details({ sessionKey, compaction, onClose }: Props) {
  const { id, timestamp, reason = "", tokensBefore, tokensAfter, withoutModel } = compaction;
  const facts = [tokenChange(tokensBefore, tokensAfter), fullTime(timestamp), REASONS.get(reason)];
  const open = (messageId: string) => {
    onClose();
    goToMessage(sessionKey, messageId);
  };
  const undo = () => {
    onClose();
    undoCompaction(sessionKey, id);
  };
  const edit = () =>
    present((close) => <EditDialog sessionKey={sessionKey} compaction={compaction} onClose={close} />);
  return (
    <div className="stack">
      <p className="muted">{facts.filter(Boolean).join(" · ")}</p>
      {withoutModel && <Notice tone="info">No model wrote this. {withoutModel}</Notice>}
      <CutView cut={compaction.cut} onOpen={open} />
      <div className="summary-text">
        <CodeBlock label="summary" text={compaction.summary} limit={6000} />
      </div>
      <div className="buttons dialog-footer">
        {compaction.inForce ? (
          !forbids("compaction.edit") && (
            <>
              <span className="hint">Undoing brings back what left, and keeps what was said since.</span>
              <Button data-testid="edit-summary" onClick={edit}>
                Edit…
              </Button>
              <Button data-testid="undo-this" onClick={undo}>
                Undo
              </Button>
            </>
          )
        ) : (
          <span className="hint">A later compaction has taken its place.</span>
        )}
      </div>
    </div>
  );
}

function EditDialog({ sessionKey, compaction, onClose }: Props) {
  const [summary, setSummary] = useState(compaction.summary);
  return (
    <FormDialog
      title="Edit the summary"
      verb="Save"
      wide
      ready={summary.trim() !== "" && summary !== compaction.summary}
      work={() => editSummary(sessionKey, compaction.id, compaction.summary, summary)}
      onClose={onClose}
    >
      <TextField
        label="The model reads this in place of the older messages"
        rows={16}
        data-testid="summary"
        value={summary}
        onChange={setSummary}
      />
    </FormDialog>
  );
}
