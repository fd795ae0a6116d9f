import { useQuery } from "@tanstack/react-query";
import { FileDown, History, MessageCirclePlus, TextSearch } from "lucide-react";
import { agentName, agentOfKey } from "../agents/names";
import type { SessionRow } from "../api/generated";
import { agentsQuery, settingsQuery } from "../api/queries";
import { run, shortcut, useAction, useMenuActions } from "../app/actions";
import { Compact } from "../compaction/Compact";
import { MenuButton, type MenuGroups } from "../components/Menu";
import { exportChat } from "../export/ExportChat";
import { InspectorButton } from "../inspector/InspectorButton";
import { Meter } from "../meter/Meter";
import { lack } from "../remote/host";
import { removalItems, renameItem, shelvingItems } from "../sessions/chatMenu";
import { origin } from "../sessions/origin";
import { forbids } from "../web/access";
import type { ChatView } from "./ChatFeed";
import { showEarlier } from "./life/Earlier";
import { startNewSession } from "./life/moves";

type Props = {
  sessionKey: string;
  title: string;
  view: ChatView | undefined;
  running: boolean;
  onCompacted: () => void;
};

export function ChatHeader({ sessionKey, title, view, running, onCompacted }: Props) {
  const newChatFacts = useNewChatFacts(sessionKey);
  if (!view) return <header className="screen-header" />;

  const row = view.sessionInfo;
  const current = view.whereabouts === "current";
  const facts = row ? [row.archived && "Archived", row.model, origin(row).text] : current ? newChatFacts : [];
  return (
    <header className="screen-header chat-header">
      <div className="chat-title">
        <h1 className="truncate selectable" title={title} data-testid="chat-title">
          {title}
        </h1>
        <p className="truncate hint">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      {row && current && (
        <>
          <Meter usage={row} large />
          {!forbids("sessions.compact") && (
            <Compact
              sessionKey={sessionKey}
              disabled={running || row.messageCount === 0}
              onDone={onCompacted}
            />
          )}
          <ChatMenu row={row} />
        </>
      )}
      <InspectorButton sessionKey={sessionKey} stored={row !== null} />
    </header>
  );
}

/** Who will answer in a chat that has no row yet. */
function useNewChatFacts(sessionKey: string) {
  const connected = useQuery(settingsQuery).data?.model;
  const agents = useQuery(agentsQuery).data?.agents ?? [];
  const agent = agents.length > 1 ? agents.find(({ id }) => id === agentOfKey(sessionKey)) : undefined;
  return [agent?.model ?? connected?.id, agent && agentName(agent)];
}

function ChatMenu({ row }: { row: SessionRow }) {
  const fresh = row.messageCount === 0;
  useAction("newSession", () => fresh || startNewSession(row), !forbids("sessions.reset"));
  useAction("exportChat", () => exportChat(row.key), !lack("export.run"));
  const groups = (): MenuGroups => [
    [
      {
        id: "find",
        needs: "chat.find",
        icon: TextSearch,
        label: "Find in this chat",
        hint: shortcut("find"),
        // The menu hands the focus back as it closes.
        run: () => requestAnimationFrame(() => run("find")),
      },
      {
        id: "new-session",
        needs: "sessions.reset",
        icon: MessageCirclePlus,
        label: "New session",
        hint: `The model starts afresh (${shortcut("newSession")}).`,
        disabled: fresh,
        run: () => startNewSession(row),
      },
      {
        id: "earlier",
        needs: "sessions.earlier",
        icon: History,
        label: "Earlier sessions…",
        run: () => showEarlier(row),
      },
    ],
    [
      renameItem(row),
      ...shelvingItems([row]),
      {
        id: "export",
        needs: "export.run",
        icon: FileDown,
        label: "Export as Markdown…",
        run: () => exportChat(row.key),
      },
    ],
    removalItems([row]),
  ];
  useMenuActions(groups);
  return <MenuButton label="More for this chat" data-testid="chat-menu" groups={groups} />;
}
