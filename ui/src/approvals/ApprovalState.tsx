import { SquareTerminal } from "lucide-react";
import { navigation, openChat } from "../app/navigation";
import { useStore } from "../lib/store";
import { useApprovals } from "./useApprovals";

/** In the status bar. It leads to a chat that waits, and prefers one that is not on screen. */
export function ApprovalState() {
  const keys = useApprovals().map(({ request }) => request.sessionKey);
  const { screen, chat } = useStore(navigation);
  const next = keys.find((key) => screen !== "chat" || key !== chat?.key) ?? keys[0];
  const label = keys.length > 1 ? `${keys.length} commands need approval` : "A command needs approval";
  return (
    <>
      <span className="visually-hidden" role="status">
        {next && label}
      </span>
      {next && (
        <button
          type="button"
          className="status-item status-approval"
          data-testid="status-approval"
          onClick={() => openChat(next)}
        >
          <SquareTerminal /> {label}
        </button>
      )}
    </>
  );
}
