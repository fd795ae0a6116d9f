import { useMutation } from "@tanstack/react-query";
import { Undo2 } from "lucide-react";
import { useId, useState } from "react";
import { call } from "../api/client";
import type { JsonValue, SettingField } from "../api/generated";
import { fieldsQuery, queryClient } from "../api/queries";
import { present } from "../app/overlay";
import { IconButton } from "../components/Button";
import { FormDialog } from "../components/FormDialog";
import { Notice } from "../components/Notice";
import { Select } from "../components/Select";
import { isComposing } from "../lib/keys";
import { fromText, isChanged, toText } from "./fieldText";

/** The next cleanup acts on these, so a slip of the finger could cost chats. */
const DESTROYING = ["maxDiskBytes", "highWaterBytes", "resetArchiveRetention"].map(
  (name) => `session.maintenance.${name}`,
);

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

function placeholder({ kind, value }: SettingField, secret: boolean): string {
  if (secret && value !== null) return `${value}. Type to replace it`;
  return kind === "list" ? "Separate with commas" : "Not set";
}

/** Typed text is saved on Enter or on leaving the field. If it is refused it stays, to be corrected. */
export function Setting({ field }: { field: SettingField }) {
  const { key, kind, label, value } = field;
  const id = useId();
  const [typed, setTyped] = useState<string>();
  const save = useMutation({
    scope: { id: "settings" },
    mutationFn: (next: { value: JsonValue } | { text: string }) =>
      call("settings.set", { key, value: "text" in next ? fromText(kind, next.text) : next.value }),
    onSuccess(form, next) {
      queryClient.setQueryData(fieldsQuery.queryKey, form);
      setTyped((now) => ("text" in next && now !== next.text ? now : undefined));
    },
  });
  const secret = key.endsWith(".token");
  const shown = secret ? "" : toText(kind, value);
  const saveTyped = () => {
    if (typed === undefined) return;
    if (typed !== shown && typed.trim() && DESTROYING.includes(key)) {
      setTyped(undefined);
      return confirmLimit(label, typed, () => save.mutateAsync({ text: typed }));
    }
    if (typed !== shown) return save.mutate({ text: typed });
    setTyped(undefined);
    save.reset();
  };
  const changed = isChanged(field);
  const shared = { id, "aria-describedby": `${id}-help`, "aria-invalid": save.isError };

  return (
    <div className="setting" data-testid="setting" data-key={key} data-kind={kind}>
      <div className="setting-text">
        <label htmlFor={id} title={key}>
          {label} {changed && <span className="badge">Changed</span>}
        </label>
        <div id={`${id}-help`}>
          <p className="hint">{field.help}</p>
          <p className="setting-effect" aria-live="polite" data-testid="effect">
            {field.effect}
          </p>
        </div>
      </div>
      <div className="setting-control">
        {changed && (
          <IconButton
            icon={Undo2}
            label={`Reset ${label} to ${toText(kind, field.default) || "its default"}`}
            data-testid="reset"
            onClick={() => {
              save.mutate({ value: null });
              document.getElementById(id)?.focus();
            }}
          />
        )}
        {kind === "switch" ? (
          <input
            {...shared}
            type="checkbox"
            className="switch"
            checked={value === true}
            onChange={(event) => save.mutate({ value: event.target.checked })}
          />
        ) : kind === "choice" ? (
          <Select
            {...shared}
            value={shown}
            options={field.choices.map((value) => ({ value }))}
            onChange={(value) => save.mutate({ value })}
          />
        ) : (
          <input
            {...shared}
            className="input"
            autoComplete="off"
            spellCheck={false}
            type={secret ? "password" : "text"}
            placeholder={placeholder(field, secret)}
            value={typed ?? shown}
            onChange={(event) => setTyped(event.target.value)}
            onBlur={saveTyped}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || isComposing(event)) return;
              // Or the same stroke would press a button of the dialog that it opens.
              event.preventDefault();
              saveTyped();
            }}
          />
        )}
      </div>
      {save.error && <Notice tone="error">{save.error.message}</Notice>}
    </div>
  );
}
