import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { SettingField } from "../api/generated";
import { fieldsQuery } from "../api/queries";
import { navigation } from "../app/navigation";
import { Field } from "../components/Field";
import { Fold } from "../components/Fold";
import { Loaded } from "../components/Loaded";
import { plural } from "../lib/format";
import { isChanged, matches } from "./fieldText";
import { Setting } from "./Setting";

/** Any other group is advanced, and starts folded. */
const EVERYDAY = ["Replies", "Tools", "Recall", "Compaction"];

/** Every setting that the gateway describes. */
export function FieldsForm() {
  const form = useQuery(fieldsQuery);
  const [filter, setFilter] = useState(navigation.get().setting ?? "");
  return (
    <>
      <Field
        label="Find a setting"
        placeholder="A name, a word from its help, or “changed”"
        data-testid="settings-filter"
        value={filter}
        onChange={setFilter}
        onKeyDown={(event) => {
          if (event.key !== "Escape" || !filter) return;
          event.preventDefault();
          setFilter("");
        }}
      />
      <Loaded result={form}>
        {({ fields }) => (
          <Groups fields={fields.filter((field) => matches(field, filter))} filtered={filter.trim() !== ""} />
        )}
      </Loaded>
    </>
  );
}

function Groups({ fields, filtered }: { fields: SettingField[]; filtered: boolean }) {
  if (fields.length === 0) {
    return (
      <p className="muted" role="status">
        No setting matches. Try fewer words.
      </p>
    );
  }
  return Array.from(new Set(fields.map(({ group }) => group)), (name) => {
    const own = fields.filter(({ group }) => group === name);
    const changed = own.filter(isChanged).length;
    const summary = (
      <>
        <strong>{name}</strong> {plural(own.length, "setting")}
        {changed > 0 && <span className="badge">{changed} changed</span>}
      </>
    );
    return (
      <Fold
        key={`${name} ${filtered}`}
        className="setting-group"
        role="group"
        aria-label={name}
        summary={summary}
        startOpen={filtered || EVERYDAY.includes(name)}
      >
        {own.map((field) => (
          <Setting key={field.key} field={field} />
        ))}
      </Fold>
    );
  });
}
