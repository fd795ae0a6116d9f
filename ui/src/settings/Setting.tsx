import { Undo2 } from "lucide-react";
import { useId } from "react";
import type { SettingField } from "../api/generated";
import { IconButton } from "../components/Button";
import { Notice } from "../components/Notice";
import { lack } from "../remote/host";
import { Control } from "./controls";
import { isChanged, toText } from "./fieldText";
import { useDraft } from "./useDraft";

export function Setting({ field }: { field: SettingField }) {
  const { key, kind, label } = field;
  const id = useId();
  const draft = useDraft(field);
  const changed = isChanged(field);
  const reset = () => {
    // A whole map goes only with Save.
    if (kind === "json") draft.type("");
    else draft.save.mutate({ value: null });
    document.getElementById(id)?.focus();
  };

  return (
    <div className="setting" data-testid="setting" data-key={key} data-kind={kind} data-changed={changed}>
      <div className="setting-text">
        <label htmlFor={id}>
          {label} {changed && <span className="badge">Changed</span>}
        </label>
        <div id={`${id}-help`}>
          <p className="hint">
            {field.help}{" "}
            <code className="setting-key selectable">{key.replace(/^agents\.defaults\./, "")}</code>
          </p>
          <p className="setting-effect" aria-live="polite" data-testid="effect">
            {draft.effect}
          </p>
        </div>
      </div>
      <div className="setting-control">
        {changed && !lack("settings.set") && (
          <IconButton
            icon={Undo2}
            label={`Reset ${label} to ${toText(kind, field.default) || "its default"}`}
            data-testid="reset"
            onClick={reset}
          />
        )}
        <Control id={id} field={field} draft={draft} />
      </div>
      {draft.error && <Notice tone="error">{draft.error.message}</Notice>}
    </div>
  );
}
