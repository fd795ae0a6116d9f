import { useQuery } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import type { Status } from "../api/generated";
import { sessionQuery, settingsQuery, statusQuery } from "../api/queries";
import { bytes, plural } from "../lib/format";
import { useStore } from "../lib/store";
import { keyWarning } from "../settings/keySource";
import { importFraction, importJob, importProgress } from "../wizard/importJob";
import { navigation, show } from "./navigation";

export function StatusBar() {
  const status = useQuery(statusQuery);
  const { chat } = useStore(navigation);
  return (
    <footer className="status-bar" data-testid="status-bar">
      <span className="status-item" title={status.error?.message ?? status.data?.stateDir}>
        <span className="status-dot" data-ok={status.isSuccess} />
        {status.error ? "Gateway not answering" : gatewayState(status.data)}
      </span>
      {status.data && (
        <span className="status-item status-optional">
          {plural(status.data.sessions.count, "chat")} · {bytes(status.data.storeBytes)}
        </span>
      )}
      <Problem problems={status.data?.problems ?? []} />
      <ImportState />
      {chat && <CurrentChat sessionKey={chat.key} />}
    </footer>
  );
}

function gatewayState(status: Status | undefined): string {
  if (!status) return "Gateway starting";
  return status.activeRuns > 0 ? `Gateway running · ${plural(status.activeRuns, "turn")}` : "Gateway running";
}

function Problem({ problems }: { problems: string[] }) {
  const settings = useQuery(settingsQuery).data;
  const problem = settings?.problem ?? problems[0] ?? keyWarning(settings?.model)?.brief;
  if (!problem) return null;
  return (
    <button
      type="button"
      className="status-item status-problem"
      title={problem}
      onClick={() => show("settings")}
    >
      <TriangleAlert />
      <span className="truncate">{problem}</span>
    </button>
  );
}

const OUTCOMES = { done: "Import finished", failed: "Import failed" };

function ImportState() {
  const progress = useStore(importProgress);
  const { phase } = useStore(importJob);
  const outcome = phase === "done" || phase === "failed" ? OUTCOMES[phase] : undefined;
  if (!progress && !outcome) return null;
  return (
    <button type="button" className="status-item" onClick={() => show("import")}>
      {progress ? "Importing" : outcome}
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
      <span>· {plural(row.messageCount, "message")}</span>
      {row.compactionCount > 0 && (
        <span className="status-optional">· {plural(row.compactionCount, "compaction")}</span>
      )}
    </span>
  );
}
