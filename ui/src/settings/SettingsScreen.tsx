import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Agents } from "../agents/Agents";
import { inBrowser } from "../api/client";
import type { SettingsView } from "../api/generated";
import { fieldsQuery, settingsQuery, statusQuery } from "../api/queries";
import { THEMES, theme } from "../app/appearance";
import { FilterBox } from "../app/FilterBox";
import { backToChat, navigation, showSettings } from "../app/navigation";
import { Button } from "../components/Button";
import { Segments } from "../components/Choice";
import { Empty, Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { Section } from "../components/Section";
import { DesktopSettings } from "../desktop/DesktopSettings";
import { Devices } from "../devices/Devices";
import { useStore } from "../lib/store";
import { Connections } from "../remote/Connections";
import { type Ability, lack } from "../remote/host";
import { Embeddings } from "./Embeddings";
import { FieldsForm } from "./FieldsForm";
import { matches } from "./fieldText";
import { keyOrigin, keyWarning } from "./keySource";
import { ModelForm } from "./ModelForm";
import { SpareKeys } from "./SpareKeys";
import { type SectionName, sectionsMatching } from "./sections";

const useFilter = () => useStore(navigation).setting ?? "";

export function SettingsScreen() {
  const settings = useQuery(settingsQuery);
  const filter = useFilter();
  return (
    <Page title="Settings" onClose={backToChat}>
      <div className="settings-search">
        <FilterBox
          label="Find a setting"
          placeholder="Find a setting by its name, key or help"
          data-testid="settings-filter"
          value={filter}
          onChange={showSettings}
        />
        <Button
          data-testid="only-changed"
          className="chip"
          aria-pressed={filter === "changed"}
          onClick={() => showSettings(filter === "changed" ? "" : "changed")}
        >
          Changed
        </Button>
      </div>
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

/** A part that the search leaves out is only hidden, so that it keeps what was typed into it. */
function Part({ name, needs, children }: { name: SectionName; needs?: Ability; children: ReactNode }) {
  const isSought = sectionsMatching(useFilter()).includes(name);
  return (
    <fieldset role="presentation" hidden={!isSought} disabled={Boolean(lack(needs))}>
      {children}
    </fieldset>
  );
}

function Sections({ settings }: { settings: SettingsView }) {
  const status = useQuery(statusQuery).data;
  const { model } = settings;
  const problems = new Set([settings.problem ?? [], status?.problems ?? []].flat());
  const warning = keyWarning(model);

  return (
    <>
      {Array.from(problems, (problem) => (
        <Notice key={problem} tone="error">
          {problem}
        </Notice>
      ))}
      {lack("settings.set") && (
        <Notice tone="info">This device may read the settings, but not change them.</Notice>
      )}
      <Part name="Model" needs="models.connect">
        <Section
          title="Model"
          lead={model ? `Replies come from ${model.id} (${keyOrigin(model)}).` : "No model is connected."}
        >
          {warning && <Notice tone="warning">{warning.full}</Notice>}
          <ModelForm active={model} offerFallback />
          <SpareKeys settings={settings} />
        </Section>
      </Part>
      <Part name="Agents" needs="agents.create">
        <Agents />
      </Part>
      <Fields model={model} />
      <Part name="Recall by meaning" needs="embeddings.set">
        <Embeddings />
      </Part>
      <Part name="Devices">
        <Devices />
      </Part>
      <OwnSections />
      <p className="hint selectable breakable">
        Creel {status?.runtimeVersion} · Settings file: <code>{settings.path}</code>
      </p>
    </>
  );
}

function Fields({ model }: Pick<SettingsView, "model">) {
  const form = useQuery(fieldsQuery);
  const filter = useFilter();
  const fields = form.data?.fields.filter((field) => matches(field, filter));
  if (fields?.length === 0) {
    return (
      sectionsMatching(filter).length === 0 && (
        <Empty
          icon={SearchX}
          title="No setting matches"
          action={<Button onClick={() => showSettings("")}>Show all</Button>}
        >
          {filter === "changed"
            ? "Every setting has its default value."
            : "Try fewer words, or a part of the key."}
        </Empty>
      )
    );
  }
  return (
    <Section
      title="Behaviour"
      lead={model ? `The figures are for ${model.id}.` : "Connect a model to see what these mean for it."}
    >
      <Loaded result={form}>
        {() => <FieldsForm fields={fields ?? []} filtered={filter.trim() !== ""} />}
      </Loaded>
    </Section>
  );
}

/** These belong to the window, whichever host it shows. */
function OwnSections() {
  const chosenTheme = useStore(theme);
  return (
    <>
      {!inBrowser && (
        <Part name="Connections">
          <Section title="Connections" lead="Gateways on other hosts, Creel’s or OpenClaw’s.">
            <Connections />
          </Section>
        </Part>
      )}
      {!inBrowser && (
        <Part name="This computer">
          <DesktopSettings />
        </Part>
      )}
      <Part name="Theme">
        <Section title="Theme">
          <Segments label="Theme" options={THEMES} value={chosenTheme} onChange={theme.set} />
        </Section>
      </Part>
    </>
  );
}
