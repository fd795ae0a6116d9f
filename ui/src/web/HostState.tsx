import { Globe } from "lucide-react";
import { accessOf } from "../devices/describe";
import { useStore } from "../lib/store";
import { connection } from "./connection";

/** In the status bar of a browser: whose chats these are, and any limit on what may be done to them. */
export function HostState() {
  const state = useStore(connection);
  if (!("scopes" in state)) return null;
  return (
    <span className="status-item" data-testid="status-host">
      <Globe /> {location.host}
      {!state.scopes.includes("operator.admin") && <span className="badge">{accessOf(state.scopes)}</span>}
    </span>
  );
}
