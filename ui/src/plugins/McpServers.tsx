import { CircleAlert, Pause, Play, Plug, Plus, RotateCw, Trash2 } from "lucide-react";
import { call } from "../api/client";
import type { McpServerInfo } from "../api/generated";
import { present } from "../app/overlay";
import { perform } from "../app/toast";
import { Button } from "../components/Button";
import { Fold } from "../components/Fold";
import { FormDialog } from "../components/FormDialog";
import { Loaded } from "../components/Loaded";
import { MenuButton, type MenuGroups } from "../components/Menu";
import { Row } from "../components/Row";
import { Section } from "../components/Section";
import { plural } from "../lib/format";
import { AddServer } from "./AddServer";
import { useMcpServers } from "./queries";

const STATES = {
  off: "Off",
  idle: "Starts when needed",
  starting: "Starting…",
  ready: "Ready",
  failed: "Failed",
};

export function McpServers() {
  const list = useMcpServers();
  return (
    <Section
      title="MCP servers"
      lead="Programs and services whose tools the agent may use in your own chats."
    >
      <Loaded result={list}>
        {({ servers }) => (
          <>
            {servers.length > 0 && (
              <ul className="rows">
                {servers.map((server) => (
                  <ServerRow key={server.name} server={server} />
                ))}
              </ul>
            )}
            <div className="buttons">
              {servers.length === 0 && <span className="hint">None is added.</span>}
              <Button
                data-testid="add-server"
                onClick={() => present((close) => <AddServer onClose={close} />)}
              >
                <Plus /> Add server…
              </Button>
            </div>
          </>
        )}
      </Loaded>
    </Section>
  );
}

const start = (name: string, restart = false) =>
  perform(async () => void (await call("mcp.probe", { name, restart })));

const setEnabled = (name: string, enabled: boolean) =>
  perform(async () => {
    await call("mcp.configure", { name, changes: { enabled } });
    if (enabled) await call("mcp.probe", { name });
    return undefined;
  });

function menuOf({ name, enabled }: McpServerInfo): MenuGroups {
  const confirmRemoval = (close: () => void) => (
    <FormDialog
      title={`Remove ${name}?`}
      verb="Remove"
      danger
      work={() => call("mcp.remove", { name })}
      onClose={close}
    >
      <p>Its settings and saved keys are forgotten. To keep them, switch it off instead.</p>
    </FormDialog>
  );
  const whileOn = [
    { id: "restart", icon: RotateCw, label: "Restart", run: () => start(name, true) },
    { id: "disable", icon: Pause, label: "Switch off", run: () => setEnabled(name, false) },
  ];
  return [
    enabled ? whileOn : [{ id: "enable", icon: Play, label: "Switch on", run: () => setEnabled(name, true) }],
    [{ id: "remove", icon: Trash2, label: "Remove…", run: () => present(confirmRemoval) }],
  ];
}

function ServerRow({ server }: { server: McpServerInfo }) {
  const { name, state, target, error, warning, tools, tokens } = server;
  const failed = state === "failed";
  const label = (
    <>
      <strong>{name}</strong> <span className={failed ? "badge badge-danger" : "badge"}>{STATES[state]}</span>
    </>
  );
  const hint = (
    <>
      <code>{target}</code>
      {error && <p className="failed plugin-error">{error}</p>}
      {warning && <p className="plugin-warning">{warning}</p>}
      {state === "ready" && tools.length === 0 && <p>It offers no tools.</p>}
      {tools.length > 0 && (
        <Fold
          summary={`${plural(tools.length, "tool")}, about ${plural(tokens, "token")} a request`}
          data-testid="server-tools"
        >
          <ul className="points">
            {tools.map((tool) => (
              <li key={tool.name} title={tool.name}>
                <code>{tool.ownName}</code> {tool.description !== tool.ownName && tool.description}
              </li>
            ))}
          </ul>
        </Fold>
      )}
    </>
  );
  return (
    <Row
      icon={failed ? CircleAlert : state === "off" ? Pause : Plug}
      label={label}
      hint={hint}
      className="plugin-row"
      data-testid={`server-${name}`}
      data-level={failed ? "error" : state === "ready" ? "ok" : undefined}
    >
      {(failed || state === "idle") && (
        <Button
          aria-label={`${failed ? "Retry" : "Start"} ${name}`}
          data-testid="start-server"
          onClick={() => start(name)}
        >
          {failed ? "Retry" : "Start"}
        </Button>
      )}
      <MenuButton
        label={`More for ${name}`}
        data-testid={`server-menu-${name}`}
        groups={() => menuOf(server)}
      />
    </Row>
  );
}
