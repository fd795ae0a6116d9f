import { GitFork, Pencil, Pin, PinOff, Rewind, ScrollText, TextSearch } from "lucide-react";
import { createContext, use } from "react";
import type { HistoryMessage } from "../../api/generated";
import { MenuButton, type MenuGroups } from "../../components/Menu";
import { setPinned } from "../../inspector/Pins";
import { showRecalled } from "../../inspector/Recalled";
import type { ChatFeed } from "../ChatFeed";
import { fork, rewind } from "../life/moves";
import { lastSeq, seqOf } from "../pages";

/** Read only when a menu opens, so that no change to the chat draws its messages again. */
export const FeedContext = createContext<ChatFeed | null>(null);

type Props = { message: HistoryMessage; pinned: boolean };

function groupsFor(feed: ChatFeed, { message, pinned }: Props): MenuGroups {
  const view = feed.state.get().data;
  if (!view) return [];
  const { id } = message.__openclaw;
  const current = view.whereabouts === "current";
  const own = message.role === "user";
  const leavesSome = current && (own || view.hasNewer || seqOf(message) < lastSeq(view));
  const disabled = view.inFlightRun !== null;
  const wait = disabled ? "Stop the reply first." : undefined;
  return [
    [
      leavesSome && {
        id: "rewind",
        needs: "sessions.rewind",
        ...(own ? { icon: Pencil, label: "Rewind and edit" } : { icon: Rewind, label: "Rewind to here" }),
        hint: wait ?? "What follows is kept as a branch.",
        disabled,
        run: () => rewind(feed.key, id, false),
      },
      leavesSome && {
        id: "rewind-summary",
        needs: "sessions.rewind#summarize",
        icon: ScrollText,
        label: "Rewind with a summary",
        hint: wait ?? "The model is told what followed.",
        disabled,
        run: () => rewind(feed.key, id, true),
      },
      {
        id: "fork",
        needs: "sessions.fork",
        icon: GitFork,
        label: "Fork from here",
        hint: "A new chat with a copy up to here.",
        run: () => fork(feed.key, id, current ? undefined : (view.sessionId ?? undefined)),
      },
    ],
    [
      current && {
        id: "pin",
        needs: "context.pin",
        ...(pinned ? { icon: PinOff, label: "Unpin" } : { icon: Pin, label: "Pin in the context" }),
        hint: pinned ? undefined : "No compaction takes it out.",
        run: () => setPinned(feed.key, id, !pinned),
      },
      current && {
        id: "recalled",
        needs: "context.recalled",
        icon: TextSearch,
        label: "What was recalled…",
        run: () => showRecalled(feed.key, id),
      },
    ],
  ];
}

export function MessageMenu(props: Props) {
  const feed = use(FeedContext);
  return (
    feed && (
      <MenuButton
        label="More for this message"
        data-testid="message-menu"
        groups={() => groupsFor(feed, props)}
      />
    )
  );
}
