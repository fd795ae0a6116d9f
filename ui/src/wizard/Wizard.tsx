import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { call, inBrowser } from "../api/client";
import type { ActiveModel } from "../api/generated";
import { rememberSettings, settingsQuery } from "../api/queries";
import { chatToResume, openChat } from "../app/navigation";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { Loaded } from "../components/Loaded";
import { Logo } from "../components/Logo";
import { Notice } from "../components/Notice";
import { ConnectionsButton } from "../remote/Connections";
import { RestoreFlow } from "../restore/RestoreFlow";
import { keyOrigin, keyWarning } from "../settings/keySource";
import { ModelForm } from "../settings/ModelForm";
import { ImportFlow } from "./ImportFlow";

const STEPS = {
  history: {
    title: "Welcome to Creel",
    lead: "Bring your chats, see how full each one is, and keep talking.",
  },
  model: { title: "Connect a model", lead: "Only replies and compaction need one. You can do this later." },
  restore: {
    title: "Restore original files",
    lead: "Undo a migration that moved transcripts into an archive.",
  },
};

export function Wizard() {
  const [step, setStep] = useState<keyof typeof STEPS>("history");
  const back = () => setStep("history");
  const next = () => setStep("model");
  return (
    <main className="page wizard" data-testid="wizard">
      <div className="page-column">
        <header className="wizard-header" aria-live="polite">
          <Logo />
          <div>
            <h1>{STEPS[step].title}</h1>
            <p className="muted">{STEPS[step].lead}</p>
          </div>
          <span className="hint">Step {step === "model" ? 2 : 1} of 2</span>
        </header>
        {step === "history" && (
          <ImportFlow
            nextLabel="Continue"
            onNext={next}
            onStartEmpty={next}
            onRestore={() => setStep("restore")}
          />
        )}
        {step === "history" && !inBrowser && (
          <ConnectionsButton>Use a gateway on another host…</ConnectionsButton>
        )}
        {step === "restore" && <RestoreFlow onLeave={back} />}
        {step === "model" && <ModelStep onBack={back} />}
      </div>
    </main>
  );
}

function ModelStep({ onBack }: { onBack: () => void }) {
  const settings = useQuery(settingsQuery);
  const [recall, setRecall] = useState(true);
  // An engine that came with OpenClaw's settings, or was chosen before, stays.
  const written = useQuery({ queryKey: ["settings", "written"], queryFn: () => call("config.get", {}) }).data;
  const hasEngine = Boolean(Object(written?.config).plugins?.slots?.contextEngine);
  const finish = useMutation({
    async mutationFn() {
      // A settings file that cannot be written must not lock anyone out; the wizard would only come back.
      const engine = { key: "plugins.slots.contextEngine", value: "recall" };
      if (recall && !hasEngine) await call("settings.set", engine).catch(() => {});
      await call("settings.update", { setupDone: true }).then(rememberSettings, () => {});
      openChat(await chatToResume());
    },
  });
  return (
    <Loaded result={settings}>
      {({ model }) => (
        <>
          <div className="card stack">
            {model && <Connected model={model} />}
            <ModelForm active={model} onConnected={() => finish.mutate()} />
          </div>
          {!hasEngine && (
            <Choice
              type="checkbox"
              label="Recall what compaction takes out"
              hint="Earlier messages that match a new one are quoted to the model. Nothing is downloaded."
              data-testid="wizard-recall"
              checked={recall}
              onChange={(event) => setRecall(event.target.checked)}
            />
          )}
          {finish.error && <Notice tone="error">{finish.error.message}</Notice>}
          <div className="wizard-footer">
            <Button variant="quiet" onClick={onBack}>
              Back
            </Button>
            <Button
              variant={usable(model) ? "primary" : "plain"}
              data-testid="wizard-skip-model"
              disabled={finish.isPending}
              onClick={() => finish.mutate()}
            >
              {usable(model) ? "Keep this model" : "Skip for now"}
            </Button>
          </div>
        </>
      )}
    </Loaded>
  );
}

const usable = (model: ActiveModel | null) => model !== null && model.keySource !== "missing";

function Connected({ model }: { model: ActiveModel }) {
  const warning = keyWarning(model);
  return (
    <div className="stack-tight" data-testid="model-connected">
      {usable(model) && (
        <Notice tone="info" icon={CircleCheck}>
          <strong>Connected:</strong> {model.id} ({keyOrigin(model)}).
        </Notice>
      )}
      {warning && <Notice tone="warning">{warning.full}</Notice>}
    </div>
  );
}
