import { useState } from "react";
import { call } from "../api/client";
import { Field } from "../components/Field";
import { FolderField } from "../components/FolderField";
import { FormDialog } from "../components/FormDialog";
import { ModelField } from "../settings/ModelField";

export function NewAgent({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [model, setModel] = useState<string>();
  const [workspace, setWorkspace] = useState("");
  const create = () =>
    call("agents.create", { name: name.trim(), model, workspace: workspace.trim() || undefined });
  return (
    <FormDialog title="Add an agent" verb="Add" ready={name.trim() !== ""} work={create} onClose={onClose}>
      <Field label="Name" placeholder="Work" data-testid="agent-name" value={name} onChange={setName} />
      <ModelField value={model} onChange={setModel} />
      <FolderField
        label="Workspace (optional)"
        hint="The folder that its file tools work in."
        placeholder="A new folder of its own"
        pickerTitle="The agent's workspace"
        value={workspace}
        onChange={setWorkspace}
      />
    </FormDialog>
  );
}
