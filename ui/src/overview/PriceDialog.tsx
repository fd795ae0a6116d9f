import { useState } from "react";
import { call } from "../api/client";
import type { ModelSpending } from "../api/generated";
import { Field } from "../components/Field";
import { FormDialog } from "../components/FormDialog";
import { modelName } from "./figures";

const KINDS = { input: "Input", output: "Output", cacheRead: "Cache read", cacheWrite: "Cache write" };

function price(typed: string): number {
  const text = typed.trim().replace(/^\$/, "").replace(",", ".");
  if (!/^\d*\.?\d+$/.test(text))
    throw new Error(`“${typed}” is not a price. Enter a number, such as 3 or 0.25.`);
  return Number(text);
}

export function PriceDialog({ model, onClose }: { model: ModelSpending; onClose: () => void }) {
  const [typed, setTyped] = useState<Record<string, string>>({});
  const save = async () => {
    const prices = Object.keys(KINDS).map((kind) => [kind, price(typed[kind]?.trim() || typed.input || "")]);
    const models = [{ id: model.model, cost: Object.fromEntries(prices) }];
    const raw = JSON.stringify({ models: { providers: { [model.provider]: { models } } } });
    await call("config.patch", { raw, baseHash: (await call("config.get", {})).hash });
  };
  return (
    <FormDialog
      title={`Prices of ${modelName(model)}`}
      verb="Save"
      ready={Boolean(typed.input && typed.output)}
      work={save}
      onClose={onClose}
    >
      <p className="muted">
        In dollars for a million tokens; 0 for a model that costs nothing. They apply to every reply with no
        recorded cost, and are kept in Settings.
      </p>
      <div className="field-pair">
        {Object.entries(KINDS).map(([kind, label]) => (
          <Field
            key={kind}
            label={label}
            inputMode="decimal"
            placeholder={kind.startsWith("cache") ? "As input" : undefined}
            data-testid={`price-${kind}`}
            value={typed[kind] ?? ""}
            onChange={(text) => setTyped({ ...typed, [kind]: text })}
          />
        ))}
      </div>
    </FormDialog>
  );
}
