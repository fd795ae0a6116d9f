import type { KeyboardEvent } from "react";
import type { SettingField } from "../api/generated";
import { present } from "../app/overlay";
import { Button } from "../components/Button";
import { FormDialog } from "../components/FormDialog";
import { Select } from "../components/Select";
import { isComposing } from "../lib/keys";
import { lack } from "../remote/host";
import { VARIABLE_EXAMPLE } from "./keySource";
import type { Draft } from "./useDraft";

type Props = { id: string; field: SettingField; draft: Draft };

/** The next cleanup acts on these, so a slip of the finger could cost chats. */
const DESTROYING = ["maxDiskBytes", "highWaterBytes", "resetArchiveRetention"].map(
  (name) => `session.maintenance.${name}`,
);
const MOST_ROWS = 16;

function confirmLimit(label: string, text: string, save: () => Promise<unknown>) {
  present((close) => (
    <FormDialog title={`${label}: ${text}`} verb="Set the limit" danger work={save} onClose={close}>
      <p className="muted">
        From the next message on, cleanups destroy what is past this limit, for good. The Storage page
        previews what that is.
      </p>
    </FormDialog>
  ));
}

function placeholder({ kind, value }: SettingField): string {
  if (kind === "secret") return value ? `${value}. Type to replace it` : `A key, or ${VARIABLE_EXAMPLE}`;
  if (kind !== "list") return "Not set";
  return `${value ? "None" : "Not set"}. Separate with commas`;
}

const shared = ({ id, draft }: Props) => ({
  id,
  "aria-describedby": `${id}-help`,
  "aria-invalid": draft.error !== null,
  disabled: Boolean(lack("settings.set")),
});

export function Control(props: Props) {
  const { field, draft } = props;
  if (field.kind === "json") return <JsonControl {...props} />;
  if (field.kind === "switch") {
    return (
      <input
        {...shared(props)}
        type="checkbox"
        className="switch"
        checked={field.value === true}
        onChange={(event) => draft.save.mutate({ value: event.target.checked })}
      />
    );
  }
  if (field.kind !== "choice") return <TextControl {...props} />;
  return (
    <Select
      {...shared(props)}
      value={draft.text}
      options={field.choices.map((value) => ({ value }))}
      onChange={(value) => draft.save.mutate({ value })}
    />
  );
}

/** Saved on Enter or on leaving the field. If it is refused it stays, to be corrected; Esc drops it. */
function TextControl(props: Props) {
  const { field, draft } = props;
  const { text, save } = draft;
  const saveTyped = () => {
    if (!draft.isEdited) return draft.type(undefined);
    if (!text.trim() || !DESTROYING.includes(field.key)) return save.mutate({ text });
    if (draft.error) return;
    draft.type(undefined);
    confirmLimit(field.label, text, () => save.mutateAsync({ text }));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event)) return;
    if (event.key === "Enter") saveTyped();
    else if (event.key === "Escape" && draft.isEdited) draft.type(undefined);
    else return;
    // Or the same stroke would close the page, or press a button of the dialog that it opens.
    event.preventDefault();
  };
  return (
    <input
      {...shared(props)}
      className="input"
      autoComplete="off"
      spellCheck={false}
      type={field.kind === "secret" ? "password" : "text"}
      placeholder={placeholder(field)}
      value={text}
      onChange={(event) => draft.type(event.target.value)}
      onBlur={saveTyped}
      onKeyDown={onKeyDown}
    />
  );
}

/** Much can be lost here by one slip, so only the button saves. */
function JsonControl(props: Props) {
  const { field, draft } = props;
  const { text, save } = draft;
  const finish = (step: () => void) => () => {
    step();
    document.getElementById(props.id)?.focus();
  };
  return (
    <div className="stack-tight grow">
      <textarea
        {...shared(props)}
        className="input setting-json"
        rows={Math.max(2, Math.min(MOST_ROWS, text.split("\n").length))}
        autoComplete="off"
        autoCorrect="off"
        spellCheck={false}
        placeholder="Not set"
        value={text}
        onChange={(event) => draft.type(event.target.value)}
        onKeyDown={(event) => event.key === "Escape" && draft.isEdited && event.preventDefault()}
      />
      {field.example && (
        <p className="hint selectable breakable">
          For example <code>{field.example}</code>
        </p>
      )}
      {draft.isEdited && (
        <div className="buttons">
          <span className="hint">
            {text.includes('"(hidden)"') && "“(hidden)” keeps what is saved there."}
          </span>
          <Button onClick={finish(() => draft.type(undefined))}>Discard</Button>
          <Button variant="primary" data-testid="save" onClick={finish(() => save.mutate({ text }))}>
            Save
          </Button>
        </div>
      )}
    </div>
  );
}
