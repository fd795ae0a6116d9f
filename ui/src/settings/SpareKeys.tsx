import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { type SyntheticEvent, useState } from "react";
import { call } from "../api/client";
import type { ProfileInfo, SettingsView } from "../api/generated";
import { modelsQuery, rememberSettings } from "../api/queries";
import { Button } from "../components/Button";
import { Field, SelectField } from "../components/Field";
import { Fold } from "../components/Fold";
import { Notice } from "../components/Notice";
import { Row } from "../components/Row";
import { keyOrigin, VARIABLE_EXAMPLE } from "./keySource";

export function SpareKeys({ settings: { model, profiles } }: { settings: SettingsView }) {
  const listed = useQuery(modelsQuery).data?.models ?? [];
  const providers = [...new Set([...(model ? [model] : []), ...listed].map(({ provider }) => provider))];
  if (providers.length === 0 && profiles.length === 0) return null;
  const summary = (
    <>
      <strong>Spare keys</strong> {profiles.length || "none"}
    </>
  );
  return (
    <Fold className="setting-group" data-testid="spare-keys" summary={summary}>
      <div className="stack">
        <p className="hint">Tried in turn when a provider refuses or limits the key before.</p>
        {profiles.length > 0 && (
          <ul className="rows">
            {profiles.map((profile) => (
              <SpareKey key={profile.id} profile={profile} />
            ))}
          </ul>
        )}
        {providers.length > 0 && <NewKey providers={providers} />}
      </div>
    </Fold>
  );
}

/** A removed key cannot be brought back, so removing takes a second click. */
function SpareKey({ profile }: { profile: ProfileInfo }) {
  const [asking, setAsking] = useState(false);
  const remove = useMutation({
    mutationFn: () => call("auth.remove", { id: profile.id }),
    onSuccess: rememberSettings,
  });
  const hint = remove.error ? <span role="alert">{remove.error.message}</span> : keyOrigin(profile);
  return (
    <Row icon={KeyRound} label={profile.id} hint={hint} data-testid="spare-key">
      <Button
        disabled={remove.isPending}
        onBlur={() => setAsking(false)}
        onClick={() => (asking ? remove.mutate() : setAsking(true))}
      >
        {asking ? "Remove for good" : "Remove…"}
      </Button>
    </Row>
  );
}

function NewKey({ providers }: { providers: string[] }) {
  const [fields, setFields] = useState({ provider: providers[0] ?? "", name: "", apiKey: "" });
  const edit = (patch: Partial<typeof fields>) => setFields((old) => ({ ...old, ...patch }));
  const save = useMutation({
    mutationFn: () => call("auth.save", fields),
    onSuccess(settings) {
      rememberSettings(settings);
      edit({ name: "", apiKey: "" });
    },
  });
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (!save.isPending) save.mutate();
  };
  return (
    <form className="stack" aria-label="Add a spare key" onSubmit={submit}>
      <div className="field-trio">
        <SelectField
          label="Provider"
          value={fields.provider}
          options={providers.map((value) => ({ value }))}
          onChange={(provider) => edit({ provider })}
        />
        <Field
          label="Name"
          placeholder="work"
          data-testid="spare-name"
          value={fields.name}
          onChange={(name) => edit({ name })}
        />
        <Field
          label="Key"
          type="password"
          data-testid="spare-secret"
          value={fields.apiKey}
          onChange={(apiKey) => edit({ apiKey })}
        />
      </div>
      {save.error && <Notice tone="error">{save.error.message}</Notice>}
      <div className="buttons">
        <span className="hint">A key, or a variable: {VARIABLE_EXAMPLE}</span>
        <Button type="submit" disabled={save.isPending}>
          Add key
        </Button>
      </div>
    </form>
  );
}
