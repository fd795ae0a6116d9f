import { TriangleAlert } from "lucide-react";
import { Choice } from "../components/Choice";
import { Notice } from "../components/Notice";
import { revisePlan } from "./importJob";
import type { Plan } from "./plan";

export function SettingsOffer({ plan: { groups, ticked, offerProblem } }: { plan: Plan }) {
  if (offerProblem) return <Notice tone="warning">{offerProblem}</Notice>;
  return (
    <>
      <p className="hint">What you have already set in Creel stays as it is.</p>
      {groups.map(({ id, title, values, caution }) => (
        <Choice
          key={id}
          type="checkbox"
          data-testid="settings-group"
          data-group={id}
          label={title}
          hint={
            <>
              {caution && (
                <span className="caution with-icon">
                  <TriangleAlert /> {caution}
                </span>
              )}
              <code className="setting-values">{values.join("\n")}</code>
            </>
          }
          checked={ticked.includes(id)}
          onChange={({ target }) =>
            revisePlan({ ticked: target.checked ? [...ticked, id] : ticked.filter((other) => other !== id) })
          }
        />
      ))}
    </>
  );
}
