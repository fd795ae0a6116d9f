import { Plus } from "lucide-react";
import type { PluginList } from "../api/generated";
import { backToChat } from "../app/navigation";
import { present } from "../app/overlay";
import { Button } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { Section } from "../components/Section";
import { InstallDialog } from "./InstallDialog";
import { McpServers } from "./McpServers";
import { PluginRow } from "./PluginRow";
import { usePlugins } from "./queries";
import { Slots } from "./Slots";
import "./plugins.css";

export function PluginsScreen() {
  const list = usePlugins();
  return (
    <Page title="Plugins" onClose={backToChat}>
      <Loaded result={list}>
        {(data) => (
          <>
            <Slots list={data} />
            <Installed list={data} onLookAgain={() => list.refetch()} />
          </>
        )}
      </Loaded>
      <McpServers />
    </Page>
  );
}

function Installed({
  list: { plugins, nodeProblem },
  onLookAgain,
}: {
  list: PluginList;
  onLookAgain: () => void;
}) {
  return (
    <Section title="Installed plugins" lead="Engines, memory and tools that were written for OpenClaw.">
      {nodeProblem && (
        <Notice tone="warning" action={<Button onClick={onLookAgain}>Look again</Button>}>
          <span data-testid="node-problem">{nodeProblem}</span> Everything else works without it.
        </Notice>
      )}
      {plugins.length > 0 && (
        <ul className="rows">
          {plugins.map((plugin) => (
            <PluginRow key={plugin.id} plugin={plugin} />
          ))}
        </ul>
      )}
      <div className="buttons">
        {plugins.length === 0 && <span className="hint">None is installed.</span>}
        <Button
          data-testid="install-plugin"
          disabled={Boolean(nodeProblem)}
          onClick={() => present((close) => <InstallDialog onClose={close} />)}
        >
          <Plus /> Install plugin…
        </Button>
      </div>
    </Section>
  );
}
