import { backToChat } from "../app/navigation";
import { Page } from "../components/Page";
import { McpServers } from "./McpServers";
import "./plugins.css";

export function PluginsScreen() {
  return (
    <Page title="Plugins" onClose={backToChat}>
      <McpServers />
    </Page>
  );
}
