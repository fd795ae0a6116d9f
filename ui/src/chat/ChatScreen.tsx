import { MessageCircle } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { SessionRow } from "../api/generated";
import type { OpenChat } from "../app/navigation";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { useApproval } from "../approvals/useApprovals";
import { Empty, Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { head } from "../lib/format";
import { useStore } from "../lib/store";
import { forbids } from "../web/access";
import { useActivity } from "./activity";
import { ChatFeed, type ChatView } from "./ChatFeed";
import { ChatHeader } from "./ChatHeader";
import { Composer } from "./Composer";
import { useIsDrawn, useReportDrawn } from "./drawn";
import { FindBar } from "./FindBar";
import { LiveTurn } from "./LiveTurn";
import { EarlierPointer } from "./life/Earlier";
import { ReadOnly } from "./life/ReadOnly";
import { Relations } from "./life/Relations";
import { useMarkRead } from "./life/useMarkRead";
import { RetryOffer } from "./RetryOffer";
import { contentOf } from "./transcript/content";
import { Transcript, type TranscriptHandle } from "./transcript/Transcript";
import { openCall, unfinished } from "./turn";
import "./chat.css";

const SPOKEN_CHARACTERS = 1000;

/** Shows one visit to a chat; the next visit gets a new instance. */
export function ChatScreen({ chat: { key, target, unasked } }: { chat: OpenChat }) {
  const [feed] = useState(() => new ChatFeed(key, target));
  useEffect(() => feed.follow(), [feed]);
  const transcript = useRef<TranscriptHandle>(null);
  const { data: view, error } = useStore(feed.state);
  const activity = useActivity(key);
  const { compaction, failure, compactionFailure } = activity;
  const toolCall =
    activity.toolCall ?? (view?.inFlightRun ? openCall(view.messages, view.inFlightRun.runId) : undefined);
  const approval = useApproval(key);

  const elsewhere = view && view.whereabouts !== "current" ? view.whereabouts : undefined;
  const row = (!elsewhere && view?.sessionInfo) || undefined;
  useReportDrawn(key, view !== undefined || error !== null);
  const isDrawn = useIsDrawn(key);
  useMarkRead(isDrawn ? row : undefined);
  // A chat that is deleted while it is open loses its row, and keeps its name.
  const [title, setTitle] = useState(target?.title ?? "New chat");
  if (view?.sessionInfo && elsewhere !== "deleted" && view.sessionInfo.title !== title)
    setTitle(view.sessionInfo.title);
  const running = !elsewhere && Boolean(view?.inFlightRun || view?.queued.length || compaction);
  const turn = view && !running && !elsewhere ? unfinished(view, failure) : undefined;
  const busyCall = running && toolCall ? { id: toolCall, waiting: approval !== undefined } : undefined;
  const toLatest = () => {
    feed.refresh();
    transcript.current?.toLatest();
  };

  return (
    <>
      <ChatHeader
        sessionKey={key}
        title={view?.sessionId ? title : "New chat"}
        view={view}
        running={running}
        onCompacted={toLatest}
      />
      {row && isDrawn && <Relations row={row} running={running} />}
      <FindBar feed={feed} />
      <Loaded
        result={{ data: view, error, refetch: feed.refresh }}
        empty={({ messages }) => messages.length === 0 && !running && <NoMessages row={row} />}
      >
        {(view) => (
          <Transcript ref={transcript} feed={feed} view={view} target={target} busyCall={busyCall}>
            {running && <LiveTurn feed={feed} view={view} activity={{ ...activity, toolCall }} />}
            {compactionFailure && !failure && !elsewhere && (
              <Notice tone="warning">The chat was not compacted. {compactionFailure}</Notice>
            )}
            {turn && <RetryOffer feed={feed} turn={turn} />}
          </Transcript>
        )}
      </Loaded>
      <Announcer view={view} running={running} />
      {approval && <ApprovalCard key={approval.id} approval={approval} />}
      {view && elsewhere ? (
        <ReadOnly sessionKey={key} title={title} view={view} whereabouts={elsewhere} target={target} />
      ) : forbids("chat.send") ? (
        <div className="composer" data-testid="read-only">
          <Notice tone="info">
            <strong>Read-only.</strong> This device may read and search chats, but not write in them.
          </Notice>
        </div>
      ) : (
        (view || !target) && (
          <Composer
            sessionKey={key}
            view={view}
            running={running}
            takeFocus={!target?.messageId && !unasked}
            onSent={toLatest}
          />
        )
      )}
    </>
  );
}

/** Tells a screen reader that a reply has begun, and then reads it out. */
function Announcer({ view, running }: { view: ChatView | undefined; running: boolean }) {
  const last = view?.whereabouts === "current" && !view.hasNewer ? view.messages.at(-1) : undefined;
  // A quick reply is never seen running, so go by what the chat ended with when it was opened.
  const [old, setOld] = useState<{ id?: string }>();
  if (view && !old) setOld({ id: last?.__openclaw.id });
  const isNew = last?.role === "assistant" && last.__openclaw.id !== old?.id;
  const reply = isNew ? head(contentOf(last).text, SPOKEN_CHARACTERS) : "";
  return (
    <span className="visually-hidden" role="status" data-testid="announcer">
      {running ? "A reply is being written." : reply}
    </span>
  );
}

function NoMessages({ row }: { row: SessionRow | undefined }) {
  return (
    <>
      {row && (
        <div className="transcript-column">
          <EarlierPointer row={row} />
        </div>
      )}
      <Empty icon={MessageCircle} title="Start a conversation">
        Every message is kept, also after the chat is compacted.
      </Empty>
    </>
  );
}
