import { TriangleAlert } from "lucide-react";
import { show } from "../app/navigation";
import { useMcpServers, usePlugins } from "./queries";

/** In the status bar. Chats go on without what has failed, so nothing else would tell. */
export function PluginState() {
  const [list, mcp] = [usePlugins().data, useMcpServers().data];
  const plugin = list?.plugins.find(({ status }) => status === "failed");
  const server = mcp?.servers.find(({ state, error }) => error && state !== "ready");
  const [brief, why] =
    (list?.engine.quarantine && ["Engine quarantined", list.engine.reason]) ||
    (plugin && [`Plugin ${plugin.name} failed`, plugin.reason]) ||
    (server && [`MCP server ${server.name} failed`, server.error]) ||
    [];
  return (
    <>
      <span className="visually-hidden" role="status">
        {brief}
      </span>
      {brief && (
        <button
          type="button"
          className="status-item status-problem"
          data-testid="status-plugins"
          title={why}
          onClick={() => show("plugins")}
        >
          <TriangleAlert />
          <span className="truncate">{brief}</span>
        </button>
      )}
    </>
  );
}
