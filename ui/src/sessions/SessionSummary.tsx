import { PencilLine, Pin, Square, SquareCheck, SquareTerminal } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { SessionRow } from "../api/generated";
import { useApproval } from "../approvals/useApprovals";
import { useDraft } from "../chat/drafts";
import { Spinner } from "../components/Loaded";
import { bytes, plural } from "../lib/format";
import { fullTime, listTime } from "../lib/time";
import { Meter } from "../meter/Meter";
import { lack } from "../remote/host";
import { origin } from "./origin";

/** A preview is cut anywhere, so it cannot be parsed; dropping the commonest marks is enough. */
const withoutMarkup = (text: string) =>
  text.replace(/\*\*|`+|^(#{1,6}|[-*>]) /g, "").replace(/!?\[([^\]]*)\]\([^)]*\)?/g, "$1");

type Props = {
  row: SessionRow;
  now: number;
  /** Absent unless chats are being selected. */
  ticked?: boolean;
  /** Takes the place of the origin's icon. */
  children?: ReactNode;
};

export const SessionSummary = memo(function SessionSummary({ row, now, ticked, children }: Props) {
  const { text, icon: Icon } = origin(row);
  const hasDraft = useDraft(row.key).trim() !== "";
  const approval = useApproval(row.key);
  return (
    <>
      <div className="option-line">
        {ticked !== undefined &&
          (ticked ? <SquareCheck className="session-tick" /> : <Square className="muted" />)}
        {row.unread && (
          <span
            className="session-unread"
            role="img"
            aria-label="Unread"
            title="Unread"
            data-testid="unread"
          />
        )}
        <strong className="truncate" title={row.title}>
          {row.title}
        </strong>
        {hasDraft && (
          <PencilLine className="session-pin" role="img" aria-label="Has a draft" data-testid="has-draft" />
        )}
        {row.pinned && <Pin className="session-pin" role="img" aria-label="Pinned" />}
        <span className="option-time" title={fullTime(row.updatedAt)}>
          {row.sizeBytes === undefined ? listTime(row.updatedAt, now) : bytes(row.sizeBytes)}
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
          {withoutMarkup(row.lastMessagePreview ?? "") ||
            (lack("status#sizes") ? "…" : plural(row.messageCount, "message"))}
        </div>
      )}
      <div className="option-line option-facts">
        {children || <Icon />}
        <span className="truncate">{row.archived ? `Archived · ${text}` : text}</span>
        <Meter usage={row} />
      </div>
    </>
  );
});
