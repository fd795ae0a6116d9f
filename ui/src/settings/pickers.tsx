import { Radar } from "lucide-react";
import type { ModelServer } from "../api/generated";
import { Button } from "../components/Button";
import { Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { plural, shortCount } from "../lib/format";
import { PRESETS } from "./presets";
import type { ModelFormState } from "./useModelForm";

export function ServerPicker({ form: { fields, discover, chooseServer } }: { form: ModelFormState }) {
  const found = discover.data?.servers;
  const chip = (server: ModelServer, label: string) => (
    <Button
      key={server.baseUrl}
      className="chip"
      title={server.baseUrl}
      aria-pressed={server.baseUrl === fields.baseUrl.trim()}
      onClick={() => chooseServer(server)}
    >
      {label}
    </Button>
  );

  return (
    <div className="stack-tight">
      <fieldset className="chips" aria-label="Common servers">
        {PRESETS.map((preset) => chip({ ...preset, models: [] }, preset.name))}
        <Button className="chip" disabled={discover.isPending} onClick={() => discover.mutate()}>
          {discover.isPending ? <Spinner /> : <Radar />} Look for local servers
        </Button>
      </fieldset>
      <div className="chips" aria-live="polite">
        {found?.map((server) => chip(server, `${server.name} · ${plural(server.models.length, "model")}`))}
        {found?.length === 0 && (
          <span className="hint">No Ollama, LM Studio or llama.cpp is running here.</span>
        )}
      </div>
      {discover.error && <Notice tone="error">{discover.error.message}</Notice>}
    </div>
  );
}

/** The server's models, narrowed by what is typed in the model field. */
export function ModelPicker({ form: { fields, models, probe, chooseModel } }: { form: ModelFormState }) {
  if (models.length === 0) {
    return probe.isSuccess && <Notice tone="info">The server lists no models. Type the model's id.</Notice>;
  }
  const typed = fields.model.trim();
  const matching = models.filter(({ id }) => id.toLowerCase().includes(typed.toLowerCase()));
  const narrowed = matching.length > 0 && !models.some(({ id }) => id === typed);
  return (
    <fieldset className="model-list" aria-label="Models on this server">
      {(narrowed ? matching : models).map((model) => (
        <button
          key={model.id}
          type="button"
          aria-pressed={model.id === typed}
          onClick={() => chooseModel(model)}
        >
          <span className="truncate">{model.id}</span>
          {model.contextWindow ? (
            <span className="hint">{shortCount(model.contextWindow)} tokens</span>
          ) : null}
        </button>
      ))}
    </fieldset>
  );
}
