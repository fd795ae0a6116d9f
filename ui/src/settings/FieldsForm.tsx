import type { SettingField } from "../api/generated";
import { Fold } from "../components/Fold";
import { plural } from "../lib/format";
import { isChanged } from "./fieldText";
import { Setting } from "./Setting";

/** The fields in their groups, which a search unfolds. */
export function FieldsForm({ fields, filtered }: { fields: SettingField[]; filtered: boolean }) {
  return (
    <div>
      {Array.from(new Set(fields.map(({ group }) => group)), (name) => {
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
            startOpen={filtered}
          >
            {own.map((field) => (
              <Setting key={field.key} field={field} />
            ))}
          </Fold>
        );
      })}
    </div>
  );
}
