import { useQuery } from "@tanstack/react-query";
import { Command, Keyboard, RefreshCw, TriangleAlert } from "lucide-react";
import type { Status } from "../api/generated";
import { sessionQuery, settingsQuery, statusQuery } from "../api/queries";
import { ApprovalState } from "../approvals/ApprovalState";
import { PairingState } from "../devices/PairingState";
import { useFollowing } from "../health/useFollowing";
import { bytes, plural } from "../lib/format";
import { useStore } from "../lib/store";
import { PluginState } from "../plugins/PluginState";
import { lack, shown } from "../remote/host";
import { ShownHost } from "../remote/ShownHost";
import { keyWarning } from "../settings/keySource";
import { connection } from "../web/connection";
import { HostState } from "../web/HostState";
import { type ImportJob, importFraction, importJob, importProgress } from "../wizard/importJob";
import { run, tooltip } from "./actions";
import { navigation, show } from "./navigation";

export function StatusBar() {
  const status = useQuery(statusQuery);
  const obstacle = useStore(shown)?.obstacle;
  const isCutOff = useStore(connection).phase === "reconnecting" || Boolean(obstacle);
  const { chat } = useStore(navigation);
  return (
    <footer className="status-bar" data-testid="status-bar">
      <HostState />
      <ShownHost />
      <span className="status-item" title={status.error?.message ?? status.data?.stateDir}>
        <span className="status-dot" data-ok={status.isSuccess && !isCutOff} />
        {status.error || isCutOff ? "Status unknown" : gatewayState(status.data)}
      </span>
      {status.data && (
        <span className="status-item status-optional">
          {plural(status.data.sessions.count, "chat")}
          {!lack("status#sizes") && ` · ${bytes(status.data.storeBytes)}`}
        </span>
      )}
      <ApprovalState />
      <PairingState />
      <Problem trouble={status.error?.message ?? status.data?.problems[0]} />
      <PluginState />
      <FollowState />
      <ImportState />
      <span className="grow" />
      {chat && <CurrentChat sessionKey={chat.key} />}
      <button
        type="button"
        className="status-item"
        aria-label={tooltip("palette")}
        title={tooltip("palette")}
        onClick={() => run("palette")}
      >
        <Command />
      </button>
      <button
        type="button"
        className="status-item"
        aria-label={tooltip("help")}
        title={tooltip("help")}
        onClick={() => run("help")}
      >
        <Keyboard />
      </button>
    </footer>
  );
}

function gatewayState(status: Status | undefined): string {
  if (!status) return "Gateway starting";
  return status.activeRuns > 0 ? `Gateway running · ${plural(status.activeRuns, "turn")}` : "Gateway running";
}

/** `trouble` is what the Health page deals with. The rest is mended in Settings. */
function Problem({ trouble }: { trouble: string | undefined }) {
  const settings = useQuery(settingsQuery).data;
  const problem = trouble ?? settings?.problem ?? keyWarning(settings?.model)?.brief;
  if (!problem) return null;
  return (
    <button
      type="button"
      className="status-item status-problem"
      data-testid="status-problem"
      title={problem}
      onClick={() => show(trouble ? "health" : "settings")}
    >
      <TriangleAlert />
      {trouble && <strong>Check health:</strong>}
      <span className="truncate">{problem}</span>
    </button>
  );
}

function FollowState() {
  const following = useFollowing();
  if (!following) return null;
  const { from, problem } = following;
  return (
    <button
      type="button"
      className={`status-item ${problem ? "status-problem" : ""}`}
      data-testid="status-following"
      title={problem ?? from}
      onClick={() => show("health")}
    >
      {problem ? <TriangleAlert /> : <RefreshCw />}
      {problem ? "Following is held up" : "Following OpenClaw"}
    </button>
  );
}

const OUTCOMES: Partial<Record<ImportJob["phase"], string>> = {
  previewed: "Import not finished",
  done: "Import finished",
  failed: "Import failed",
};

function ImportState() {
  const progress = useStore(importProgress);
  const { phase } = useStore(importJob);
  const { screen } = useStore(navigation);
  const outcome = screen === "import" ? undefined : OUTCOMES[phase];
  if (!progress && !outcome) return null;
  const doing = phase === "previewing" ? "Previewing" : "Importing";
  return (
    <button type="button" className="status-item" onClick={() => show("import")}>
      {progress ? doing : outcome}
      {progress && <progress aria-label="Import progress" value={importFraction(progress)} />}
    </button>
  );
}

function CurrentChat({ sessionKey }: { sessionKey: string }) {
  const row = useQuery(sessionQuery(sessionKey)).data;
  if (!row) return null;
  return (
    <span className="status-item status-chat">
      <span className="truncate selectable">{row.key}</span>
      {!lack("status#sizes") && <span>· {plural(row.messageCount, "message")}</span>}
      {row.compactionCount > 0 && (
        <span className="status-optional">· {plural(row.compactionCount, "compaction")}</span>
      )}
    </span>
  );
}
