import { useState } from "react";
import { call } from "../api/client";
import { toast } from "../app/toast";
import { Choice } from "../components/Choice";
import { Field } from "../components/Field";
import { FolderField } from "../components/FolderField";
import { FormDialog } from "../components/FormDialog";
import { Notice } from "../components/Notice";
import { outcomeFor } from "./steps";

export function InstallDialog({ onClose }: { onClose: () => void }) {
  const [link, setLink] = useState(false);
  const [spec, setSpec] = useState("");
  const work = async () => {
    const installed = await call("plugins.install", { spec: spec.trim(), link });
    toast.set(outcomeFor(installed, installed.id, `Installed ${installed.id}.`));
  };
  const field = { value: spec, onChange: setSpec, "data-testid": "plugin-spec" };
  return (
    <FormDialog
      title="Install a plugin"
      verb="Install"
      wide
      ready={spec.trim() !== ""}
      work={work}
      onClose={onClose}
    >
      <Notice tone="warning">
        A plugin runs with your rights: it can read your chats and files, and use the network. It starts as
        soon as it is installed, so install only what you trust.
      </Notice>
      <div className="field-line" role="radiogroup" aria-label="Source">
        <Choice
          name="source"
          label="From npm"
          hint="No package script is run."
          checked={!link}
          onChange={() => setLink(false)}
        />
        <Choice
          name="source"
          label="Link a folder"
          hint="It is used where it lies."
          data-testid="link-folder"
          checked={link}
          onChange={() => setLink(true)}
        />
      </div>
      {link ? (
        <FolderField
          label="Folder with openclaw.plugin.json"
          pickerTitle="Choose a plugin’s folder"
          {...field}
        />
      ) : (
        <Field
          label="Package name"
          placeholder="@scope/name, or name@version"
          hint="Installing a plugin again updates it."
          {...field}
        />
      )}
    </FormDialog>
  );
}
