import { Pin, SquareTerminal } from "lucide-react";
import type { SessionRow } from "../api/generated";
import { useApproval } from "../approvals/useApprovals";
import { Spinner } from "../components/Loaded";
import { plural } from "../lib/format";
import { fullTime, listTime } from "../lib/time";
import { Meter } from "../meter/Meter";
import { origin } from "./origin";

/** A preview is cut anywhere, so it cannot be parsed; dropping the commonest marks is enough. */
const withoutMarkup = (text: string) => text.replace(/\*\*|`+|^(#{1,6}|[-*>]) /g, "");

export function SessionSummary({ row, now }: { row: SessionRow; now: number }) {
  const { text, icon: Icon } = origin(row);
  const approval = useApproval(row.key);
  return (
    <>
      <div className="option-line">
        <strong className="truncate" title={row.title}>
          {row.title}
        </strong>
        {row.pinned && <Pin className="session-pin" role="img" aria-label="Pinned" />}
        <span className="option-time" title={fullTime(row.updatedAt)}>
          {listTime(row.updatedAt, now)}
        </span>
      </div>
      {approval ? (
        <div className="option-line session-waiting">
          <SquareTerminal /> Needs approval
        </div>
      ) : row.hasActiveRun ? (
        <div className="option-line session-running">
          <Spinner /> Working…
        </div>
      ) : (
        <div className="option-text truncate">
          {withoutMarkup(row.lastMessagePreview ?? "") || plural(row.messageCount, "message")}
        </div>
      )}
      <div className="option-line option-facts">
        <Icon />
        <span className="truncate">{row.archived ? `Archived · ${text}` : text}</span>
        <Meter usage={row} />
      </div>
    </>
  );
}
