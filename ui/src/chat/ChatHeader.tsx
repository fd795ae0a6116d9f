import { useQuery } from "@tanstack/react-query";
import { settingsQuery } from "../api/queries";
import { ExportChat } from "../export/ExportChat";
import { Meter } from "../meter/Meter";
import { origin } from "../sessions/origin";
import type { ChatView } from "./ChatFeed";
import { Compact } from "./Compact";

type Props = {
  sessionKey: string;
  /** For a chat with no row: a new one, or a deleted one. */
  fallbackTitle: string;
  view: ChatView | undefined;
  running: boolean;
  onCompacted: () => void;
};

export function ChatHeader({ sessionKey, fallbackTitle, view, running, onCompacted }: Props) {
  const connected = useQuery(settingsQuery).data?.model;
  if (!view) return <header className="screen-header" />;

  const row = view.sessionInfo;
  const current = view.whereabouts === "current";
  const title = row?.title ?? fallbackTitle;
  const facts = row ? [row.archived && "Archived", row.model, origin(row).text] : [current && connected?.id];
  return (
    <header className="screen-header">
      <div className="chat-title">
        <h1 className="truncate selectable" title={title}>
          {title}
        </h1>
        <p className="truncate hint">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      {row && current && (
        <>
          <Meter usage={row} large />
          <Compact
            sessionKey={sessionKey}
            disabled={running || row.messageCount === 0}
            onDone={onCompacted}
          />
          <ExportChat sessionKey={row.key} />
        </>
      )}
    </header>
  );
}
