import { Check } from "lucide-react";
import type { SyntheticEvent } from "react";
import type { ActiveModel } from "../api/generated";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { Field, SelectField } from "../components/Field";
import { Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { VARIABLE_EXAMPLE } from "./keySource";
import { ModelPicker, ServerPicker } from "./pickers";
import { APIS } from "./presets";
import { useModelForm } from "./useModelForm";
import "./settings.css";

type Props = {
  active: ActiveModel | null;
  offerFallback?: boolean;
  onConnected?: () => void;
};

export function ModelForm({ active, offerFallback, onConnected }: Props) {
  const form = useModelForm(active?.runner ? null : active, onConnected);
  const { fields, edit, connect, probe } = form;
  const error = connect.error ?? probe.error;
  const hasKey =
    active?.baseUrl === fields.baseUrl.trim() &&
    active.api === fields.api &&
    !["none", "missing"].includes(active.keySource);

  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    probe.reset();
    if (!connect.isPending) connect.mutate();
  };

  return (
    <form className="stack" onSubmit={submit}>
      <ServerPicker form={form} />
      <div className="field-pair">
        <Field
          label="Address"
          placeholder="http://127.0.0.1:8080/v1"
          data-testid="model-url"
          value={fields.baseUrl}
          onChange={(baseUrl) => edit({ baseUrl })}
        />
        <SelectField
          label="API"
          data-testid="model-api"
          value={fields.api}
          options={APIS}
          onChange={(api) => edit({ api })}
        />
        <Field
          label="API key"
          type="password"
          hint={`A key, or a variable: ${VARIABLE_EXAMPLE}`}
          placeholder={hasKey ? "Leave empty to keep the key" : "If the server needs one"}
          data-testid="model-key"
          value={fields.apiKey}
          onChange={(apiKey) => edit({ apiKey })}
        />
        <Field
          label="Model"
          placeholder="Model id"
          data-testid="model-id"
          value={fields.model}
          onChange={(model) => edit({ model })}
          action={
            <Button disabled={!fields.baseUrl.trim() || probe.isPending} onClick={() => probe.mutate()}>
              {probe.isPending && <Spinner />} List
            </Button>
          }
        />
        <Field
          label="Context window, in tokens"
          inputMode="numeric"
          placeholder="As the server reports"
          data-testid="model-window"
          value={fields.window}
          onChange={(window) => edit({ window })}
        />
        {offerFallback && active && (
          <Choice
            type="checkbox"
            label="Add as a fallback"
            hint="It answers when the default model fails."
            data-testid="model-fallback"
            checked={fields.asFallback}
            onChange={(event) => edit({ asFallback: event.target.checked })}
          />
        )}
      </div>
      <ModelPicker form={form} />
      {error && <Notice tone="error">{error.message}</Notice>}
      <div className="buttons">
        <span className="hint with-icon" role="status">
          {connect.isSuccess && <Check />}
          {connect.isSuccess
            ? `Connected and saved${fields.asFallback ? " as a fallback" : ""}.`
            : "Connect sends one tiny test request."}
        </span>
        <Button type="submit" variant="primary" data-testid="model-connect" disabled={connect.isPending}>
          {connect.isPending && <Spinner />} Connect
        </Button>
      </div>
    </form>
  );
}
