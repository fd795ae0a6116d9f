import { useMutation } from "@tanstack/react-query";
import { Undo2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { CompactionUpdate, SettingsView } from "../api/generated";
import { rememberSettings } from "../api/queries";
import { IconButton } from "../components/Button";
import { Choice } from "../components/Choice";
import { Field } from "../components/Field";
import { Notice } from "../components/Notice";
import { count, parseCount } from "../lib/format";

const AMOUNTS = [
  { name: "reserveTokens", label: "Reserve", hint: "Tokens left free for the reply." },
  { name: "reserveTokensFloor", label: "Least reserve", hint: "A smaller reserve is raised to this." },
  { name: "keepRecentTokens", label: "Keep recent", hint: "Tokens kept word for word." },
] as const;

function effect({ model, compaction }: SettingsView): string {
  if (!compaction.enabled) return "Off: a chat is compacted only when you press Compact.";
  if (!model) return "Connect a model to see when its chats compact.";
  const size = `${count(model.contextWindow)} tokens${model.contextWindowKnown ? "" : " (a guess)"}`;
  return `A chat compacts at ${count(model.compactsAt)} of ${size}, and keeps the newest ${count(model.keepsRecent)}.`;
}

export function CompactionForm({ settings }: { settings: SettingsView }) {
  const update = useMutation({
    mutationFn: (compaction: CompactionUpdate) => call("settings.update", { compaction }),
    onSuccess: rememberSettings,
  });
  return (
    <div className="stack">
      <Choice
        type="checkbox"
        label="Compact automatically"
        hint={effect(settings)}
        checked={settings.compaction.enabled}
        onChange={(event) => update.mutate({ enabled: event.target.checked })}
      />
      <div className="field-trio">
        {AMOUNTS.map(({ name, label, hint }) => (
          <Amount
            key={name}
            label={label}
            hint={hint}
            value={settings.compaction[name]}
            standard={settings.compactionDefaults[name]}
            onSave={(value, onSuccess) => update.mutate({ [name]: value }, { onSuccess })}
          />
        ))}
      </div>
      <p className="hint">With a small context window, Creel lowers these to fit.</p>
      {update.error && <Notice tone="error">{update.error.message}</Notice>}
    </div>
  );
}

type AmountProps = {
  label: string;
  hint: string;
  value: number;
  standard: number;
  onSave: (value: number, onSaved: () => void) => void;
};

/** Saves on Enter or on leaving the field. Text that is refused stays, to be corrected. */
function Amount({ label, hint, value, standard, onSave }: AmountProps) {
  const [typed, setTyped] = useState<string>();
  const entered = typed === undefined ? value : parseCount(typed);
  const save = (next: number | undefined) => {
    if (next === value) setTyped(undefined);
    else if (next !== undefined) onSave(next, () => setTyped(undefined));
  };
  return (
    <Field
      label={
        <>
          {label} {value !== standard && <span className="badge">Changed</span>}
        </>
      }
      hint={entered === undefined ? "Enter a whole number of tokens." : hint}
      inputMode="numeric"
      aria-invalid={entered === undefined}
      value={typed ?? count(value)}
      onChange={setTyped}
      onBlur={() => save(entered)}
      onKeyDown={(event) => event.key === "Enter" && save(entered)}
      action={
        value !== standard && (
          <IconButton
            icon={Undo2}
            label={`Reset ${label} to ${count(standard)}`}
            onClick={() => save(standard)}
          />
        )
      }
    />
  );
}
