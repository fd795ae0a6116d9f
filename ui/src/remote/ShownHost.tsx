import { Laptop, Server } from "lucide-react";
import { inBrowser } from "../api/client";
import { useStore } from "../lib/store";
import { showConnections } from "./Connections";
import { lastReached, shown, software } from "./host";

/** In the status bar of the app: whose chats these are. */
export function ShownHost() {
  const view = useStore(shown);
  const host = useStore(lastReached);
  if (inBrowser) return null;
  const facts = host && [host.url, software(host), host.stateDir].filter(Boolean).join(" · ");
  return (
    <button
      type="button"
      className="status-item"
      data-testid="shown-host"
      title={facts ?? "Connections"}
      onClick={showConnections}
    >
      {view ? <Server /> : <Laptop />}
      {view ? <strong>{view.name}</strong> : "This computer"}
      {host && <span className="status-optional">· {software(host)}</span>}
    </button>
  );
}
