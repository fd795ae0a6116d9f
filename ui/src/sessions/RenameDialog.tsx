import { useState } from "react";
import { call } from "../api/client";
import type { SessionRow } from "../api/generated";
import { Field } from "../components/Field";
import { FormDialog } from "../components/FormDialog";

export function RenameDialog({ row, onClose }: { row: SessionRow; onClose: () => void }) {
  const [label, setLabel] = useState(row.title);
  return (
    <FormDialog
      title="Rename this chat"
      verb="Rename"
      work={() => call("sessions.patch", { key: row.key, label: label.trim() })}
      onClose={onClose}
    >
      <Field
        label="Name"
        hint="Leave it empty to have Creel name the chat."
        data-testid="chat-name"
        value={label}
        onChange={setLabel}
        onFocus={(event) => event.target.select()}
      />
    </FormDialog>
  );
}
