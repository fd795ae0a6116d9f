import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import { rememberSettings, settingsQuery } from "../api/queries";
import { resume } from "../app/navigation";
import { Button } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { Logo } from "../components/Logo";
import { Notice } from "../components/Notice";
import { ModelForm } from "../settings/ModelForm";
import { ImportFlow } from "./ImportFlow";

const STEPS = {
  history: {
    title: "Welcome to Creel",
    lead: "Bring your chats, see how full each one is, and keep talking.",
  },
  model: { title: "Connect a model", lead: "Only replies and compaction need one. You can do this later." },
};

export function Wizard() {
  const [step, setStep] = useState<keyof typeof STEPS>("history");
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
          <span className="hint">Step {step === "history" ? 1 : 2} of 2</span>
        </header>
        {step === "history" ? (
          <ImportFlow nextLabel="Continue" onNext={next} onStartEmpty={next} />
        ) : (
          <ModelStep onBack={() => setStep("history")} />
        )}
      </div>
    </main>
  );
}

function ModelStep({ onBack }: { onBack: () => void }) {
  const settings = useQuery(settingsQuery);
  const finish = useMutation({
    async mutationFn() {
      // A settings file that cannot be written must not lock anyone out; the wizard would only come back.
      await call("settings.update", { setupDone: true }).then(rememberSettings, () => {});
      await resume();
    },
  });
  return (
    <Loaded result={settings}>
      {({ model }) => (
        <>
          <div className="card">
            <ModelForm active={model} onConnected={() => finish.mutate()} />
          </div>
          {finish.error && <Notice tone="error">{finish.error.message}</Notice>}
          <div className="wizard-footer">
            <Button variant="quiet" onClick={onBack}>
              Back
            </Button>
            <Button
              data-testid="wizard-skip-model"
              disabled={finish.isPending}
              onClick={() => finish.mutate()}
            >
              {model ? "Keep this model" : "Skip for now"}
            </Button>
          </div>
        </>
      )}
    </Loaded>
  );
}
