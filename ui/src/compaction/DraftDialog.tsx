import { useState } from "react";
import { call } from "../api/client";
import type { CompactionDraft } from "../api/generated";
import { TextField } from "../components/Field";
import { FormDialog } from "../components/FormDialog";
import { Notice } from "../components/Notice";
import { tokenChange } from "../lib/format";
import { CutView } from "./CutView";

type Props = { sessionKey: string; draft: CompactionDraft; onDone: () => void; onClose: () => void };

export function DraftDialog({ sessionKey, draft, onDone, onClose }: Props) {
  const { basis, withoutModel, tokensBefore, tokensAfter } = draft;
  const [summary, setSummary] = useState(draft.summary);
  const apply = async () => {
    await call("compaction.apply", { sessionKey, basis, summary, withoutModel });
    onDone();
  };
  return (
    <FormDialog
      title="Preview of the compaction"
      verb="Compact"
      wide
      ready={summary.trim() !== ""}
      work={apply}
      onClose={onClose}
    >
      <p className="muted" data-testid="draft-change">
        <strong>{tokenChange(tokensBefore, tokensAfter)}.</strong> Nothing has changed yet.
      </p>
      {withoutModel && <Notice tone="info">No model wrote this. {withoutModel}</Notice>}
      <CutView cut={draft.cut} />
      <TextField
        label="Summary, which you can edit"
        rows={9}
        data-testid="summary"
        value={summary}
        onChange={setSummary}
      />
    </FormDialog>
  );
}
