import { CircleAlert, Pause, Puzzle, RotateCw, Trash2 } from "lucide-react";
import { call } from "../api/client";
import type { PluginInfo, PluginProvides } from "../api/generated";
import { present } from "../app/overlay";
import { Button } from "../components/Button";
import { Fold } from "../components/Fold";
import { FormDialog } from "../components/FormDialog";
import { MenuButton, type MenuGroups } from "../components/Menu";
import { Row } from "../components/Row";
import { count, plural } from "../lib/format";
import { ConfigDialog } from "./ConfigDialog";
import { restart, setEnabled } from "./steps";

const STATES = { loaded: "Running", disabled: "Off", failed: "Failed", quarantined: "Quarantined" };

function partsOf(provides: PluginProvides) {
  const parts = {
    engine: provides.engines,
    "compaction provider": provides.compactionProviders.map(({ id }) => id),
    tool: provides.tools,
    command: provides.commands.map(({ name }) => `/${name}`),
    hook: provides.hooks,
  };
  return Object.entries(parts).filter(([, names]) => names.length > 0);
}

function Details({ plugin: { id, path, origin, provides } }: { plugin: PluginInfo }) {
  const { memory, unsupported } = provides;
  const parts = partsOf(provides);
  const summary = [
    ...parts.map(([noun, names]) => plural(names.length, noun)),
    memory && "memory",
    unsupported.length > 0 && `${count(unsupported.length)} unsupported`,
  ].filter(Boolean);
  const lines = [
    ...parts.map(([noun, names]) => [`${noun}${names.length > 1 ? "s" : ""}`, names.join(", ")]),
    unsupported.length > 0 && ["runs without", unsupported.join(", ")],
    ["id", id],
    [origin === "linked" ? "linked to" : "installed in", path],
  ];
  return (
    <Fold
      summary={<span className="truncate">{summary.join(" · ") || "Details"}</span>}
      data-testid="plugin-details"
    >
      <dl className="plugin-details">
        {lines.map(
          (line) =>
            line && (
              <div key={line[0]}>
                <dt>{line[0]}</dt>
                <dd>{line[1]}</dd>
              </div>
            ),
        )}
      </dl>
    </Fold>
  );
}

function menuOf(plugin: PluginInfo): MenuGroups {
  const { id, name, enabled, origin } = plugin;
  const confirmRemoval = (close: () => void) => (
    <FormDialog
      title={`Uninstall ${name}?`}
      verb="Uninstall"
      danger
      work={() => call("plugins.uninstall", { id })}
      onClose={close}
    >
      <p>
        {origin === "linked"
          ? "Its settings are removed, and its folder stays."
          : "Its files and settings are removed."}{" "}
        Your chats stay, and so does whatever it has stored itself. To keep its settings, disable it instead.
      </p>
    </FormDialog>
  );
  return [
    [
      enabled && { id: "restart", icon: RotateCw, label: "Restart", run: () => restart(plugin) },
      enabled && { id: "disable", icon: Pause, label: "Disable", run: () => setEnabled(plugin, false) },
    ],
    [{ id: "uninstall", icon: Trash2, label: "Uninstall…", run: () => present(confirmRemoval) }],
  ];
}

export function PluginRow({ plugin }: { plugin: PluginInfo }) {
  const { id, name, version, description, status, reason } = plugin;
  const isIll = status === "failed" || status === "quarantined";
  const label = (
    <>
      <strong>{name}</strong> <span className="muted">{version}</span>{" "}
      <span className={isIll ? "badge badge-danger" : "badge"}>{STATES[status]}</span>
    </>
  );
  const hint = (
    <>
      {description && <p>{description}</p>}
      {reason && <p className={isIll ? "failed plugin-error" : undefined}>{reason}</p>}
      <Details plugin={plugin} />
    </>
  );
  return (
    <Row
      icon={isIll ? CircleAlert : status === "disabled" ? Pause : Puzzle}
      label={label}
      hint={hint}
      className="plugin-row"
      data-testid={`plugin-${id}`}
      data-level={isIll ? "error" : status === "loaded" ? "ok" : undefined}
    >
      {status === "disabled" && (
        <Button
          aria-label={`Enable ${name}`}
          data-testid="enable-plugin"
          onClick={() => setEnabled(plugin, true)}
        >
          Enable
        </Button>
      )}
      {isIll && (
        <Button aria-label={`Retry ${name}`} data-testid="retry-plugin" onClick={() => restart(plugin)}>
          Retry
        </Button>
      )}
      <Button
        aria-label={`Settings of ${name}`}
        data-testid="configure-plugin"
        onClick={() => present((close) => <ConfigDialog plugin={plugin} onClose={close} />)}
      >
        Settings…
      </Button>
      <MenuButton
        label={`More for ${name}`}
        data-testid={`plugin-menu-${id}`}
        groups={() => menuOf(plugin)}
      />
    </Row>
  );
}
