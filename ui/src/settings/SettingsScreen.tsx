import { useQuery } from "@tanstack/react-query";
import { Agents } from "../agents/Agents";
import { inBrowser } from "../api/client";
import type { SettingsView } from "../api/generated";
import { settingsQuery, statusQuery } from "../api/queries";
import { THEMES, theme } from "../app/appearance";
import { backToChat, navigation } from "../app/navigation";
import { Segments } from "../components/Choice";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { Section } from "../components/Section";
import { DesktopSettings } from "../desktop/DesktopSettings";
import { Devices } from "../devices/Devices";
import { useStore } from "../lib/store";
import { Connections } from "../remote/Connections";
import { lack } from "../remote/host";
import { Embeddings } from "./Embeddings";
import { FieldsForm } from "./FieldsForm";
import { keyOrigin, keyWarning } from "./keySource";
import { ModelForm } from "./ModelForm";
import { SpareKeys } from "./SpareKeys";

export function SettingsScreen() {
  const settings = useQuery(settingsQuery);
  return (
    <Page title="Settings" onClose={backToChat}>
      {lack("settings.get") ? (
        <>
          <Notice tone="info">{lack("settings.get")}</Notice>
          <OwnSections />
        </>
      ) : (
        <Loaded result={settings}>{(view) => <Sections settings={view} />}</Loaded>
      )}
    </Page>
  );
}

function Sections({ settings }: { settings: SettingsView }) {
  const status = useQuery(statusQuery).data;
  const { model } = settings;
  const problems = new Set([settings.problem ?? [], status?.problems ?? []].flat());
  const warning = keyWarning(model);
  // What another screen has sent the user to comes first, where nothing that loads later can push it away.
  const isSought = Boolean(navigation.get().setting);
  const behaviour = (
    <Section
      title="Behaviour"
      lead={model ? `The figures are for ${model.id}.` : "Connect a model to see what these mean for it."}
    >
      <FieldsForm />
    </Section>
  );

  return (
    <>
      {Array.from(problems, (problem) => (
        <Notice key={problem} tone="error">
          {problem}
        </Notice>
      ))}
      {isSought && behaviour}
      <Section
        title="Model"
        lead={model ? `Replies come from ${model.id} (${keyOrigin(model)}).` : "No model is connected."}
      >
        {warning && <Notice tone="warning">{warning.full}</Notice>}
        <ModelForm active={model} offerFallback />
        <SpareKeys settings={settings} />
      </Section>
      <Agents />
      {!isSought && behaviour}
      <Embeddings />
      <Devices />
      <OwnSections />
      <p className="hint selectable">
        Creel {status?.runtimeVersion} · Settings file: <code>{settings.path}</code>
      </p>
    </>
  );
}

/** These belong to the window, whichever host it shows. */
function OwnSections() {
  const chosenTheme = useStore(theme);
  return (
    <>
      {!inBrowser && (
        <Section title="Connections" lead="Gateways on other hosts, Creel’s or OpenClaw’s.">
          <Connections />
        </Section>
      )}
      {!inBrowser && <DesktopSettings />}
      <Section title="Theme">
        <Segments label="Theme" options={THEMES} value={chosenTheme} onChange={theme.set} />
      </Section>
    </>
  );
}
