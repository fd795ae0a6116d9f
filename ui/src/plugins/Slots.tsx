import type { PluginList } from "../api/generated";
import { Button } from "../components/Button";
import { SelectField } from "../components/Field";
import { Notice } from "../components/Notice";
import { Section } from "../components/Section";
import { retryEngine, select } from "./steps";

const BUILT_IN: Record<string, string> = {
  legacy: "built in: summarises older turns",
  recall: "built in: summarises, and quotes what matters",
};

export function Slots({ list: { engine, engines, memory, plugins } }: { list: PluginList }) {
  const origin = (id: string) => {
    const plugin = plugins.find(({ provides }) => provides.engines.includes(id));
    return plugin ? `from ${plugin.name}` : engines.includes(id) ? BUILT_IN[id] : "not available";
  };
  const engineOptions = [...new Set([...engines, engine.selected])].map((value) => ({
    value,
    label: `${value} (${origin(value) ?? "built in"})`,
  }));
  const memories = plugins.filter(({ kinds }) => kinds.includes("memory"));
  const memoryOptions = memories.map(({ id, name }) => ({ value: id, label: name }));
  const retry = (
    <Button data-testid="retry-engine" onClick={() => retryEngine(engine.pluginId)}>
      Retry
    </Button>
  );
  return (
    <Section
      title="Context engine"
      lead="It decides what the model sees of each chat. Changing it loses no history."
    >
      <Notice
        tone={engine.quarantine ? "error" : engine.active === engine.selected ? "info" : "warning"}
        action={engine.quarantine && retry}
      >
        <strong data-testid="active-engine">Active: {engine.active}.</strong> {engine.reason}
      </Notice>
      <SelectField
        label="Engine"
        data-testid="engine"
        value={engine.selected}
        options={engineOptions}
        onChange={(id) => select("contextEngine", id)}
      />
      <SelectField
        label="Memory plugin"
        data-testid="memory-slot"
        value={memory ?? ""}
        options={[{ value: "", label: memories.length > 0 ? "None" : "None is installed" }, ...memoryOptions]}
        onChange={(id) => select("memory", id || undefined)}
      />
    </Section>
  );
}
