import { useEffect, useMemo, useRef, useState } from "react";
import { call, GatewayError } from "../api/client";
import type { JsonValue, PluginInfo } from "../api/generated";
import { toast } from "../app/toast";
import { Field } from "../components/Field";
import { Fold } from "../components/Fold";
import { FormDialog } from "../components/FormDialog";
import { hasWords } from "../lib/words";
import { ConfigField } from "./ConfigField";
import { configFrom, fieldAt, keyOf, savedText, type Texts } from "./formValues";
import { type FormField, fieldsOf, leavesOf } from "./schemaFields";
import { outcomeFor } from "./steps";

const MANY_FIELDS = 12;

export function ConfigDialog({ plugin, onClose }: { plugin: PluginInfo; onClose: () => void }) {
  const { id, name, configSchema, uiHints, config: saved } = plugin;
  const fields = useMemo(() => fieldsOf(configSchema, uiHints, saved), [configSchema, uiHints, saved]);
  const leaves = leavesOf(fields);
  const [edits, setEdits] = useState<Texts>({});
  const [errors, setErrors] = useState<Texts>({});
  const [sought, setSought] = useState("");
  const [refusals, setRefusals] = useState(0);
  const form = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const first =
      refusals > 0 ? form.current?.querySelector<HTMLElement>('[aria-invalid="true"]') : undefined;
    first?.focus();
    first?.scrollIntoView({ block: "center" });
  }, [refusals]);

  const refuse = (errors: Texts): never => {
    setErrors(errors);
    setSought("");
    setRefusals(refusals + 1);
    throw new Error("Nothing was saved. Correct what is marked.");
  };
  const work = async () => {
    const { config, errors } = configFrom(leaves, saved, edits);
    if (Object.keys(errors).length > 0) refuse(errors);
    const list = await call("plugins.configure", { id, config: config as JsonValue }).catch(
      (error: unknown) => {
        const fault = error instanceof GatewayError ? error.option : undefined;
        const field = fault && fieldAt(leaves, fault.path);
        if (!field) throw error;
        const steps = fault.path.slice(field.path.length);
        const within = steps
          .map((step) => (/^\d+$/.test(step) ? `item ${Number(step) + 1}` : step))
          .join(", ");
        return refuse({ [keyOf(field)]: `Refused${within && ` at ${within}`}: ${fault.problem}` });
      },
    );
    toast.set(outcomeFor(list, id, "Saved."));
  };

  const draw = (field: FormField) => {
    const key = keyOf(field);
    if (field.kind === "group")
      return (
        <fieldset key={key} className="config-group stack">
          <legend>{field.label}</legend>
          {field.help && <p className="hint">{field.help}</p>}
          {field.fields.map(draw)}
        </fieldset>
      );
    const change = (text: string) => {
      setEdits({ ...edits, [key]: text });
      setErrors({ ...errors, [key]: "" });
    };
    return (
      <ConfigField
        key={key}
        field={field}
        text={edits[key] ?? savedText(field, saved)}
        error={errors[key]}
        onChange={change}
      />
    );
  };
  const advanced = fields.filter((field) => field.advanced);
  const found = leaves.filter(({ label, help, path }) =>
    hasWords(`${label} ${help} ${path.join(".")}`, sought),
  );
  return (
    <FormDialog
      title={`Settings of ${name}`}
      verb="Save"
      wide
      ready={leaves.length > 0}
      work={work}
      onClose={onClose}
    >
      <p className="muted">
        {leaves.length > 0
          ? "An empty field keeps the plugin’s default. Saving restarts the plugin."
          : "This plugin has no settings."}
      </p>
      {leaves.length > MANY_FIELDS && (
        <Field
          label="Find a setting"
          type="search"
          data-testid="find-option"
          value={sought}
          onChange={setSought}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      <div ref={form} className="stack">
        {sought.trim() ? found.map(draw) : fields.filter((field) => !field.advanced).map(draw)}
        {found.length === 0 && sought && <p className="muted">No setting matches.</p>}
        {advanced.length > 0 && !sought.trim() && (
          <Fold
            key={refusals}
            summary="Advanced"
            startOpen={leavesOf(advanced).some((field) => errors[keyOf(field)])}
            data-testid="advanced-options"
          >
            <div className="stack">{advanced.map(draw)}</div>
          </Fold>
        )}
      </div>
    </FormDialog>
  );
}
