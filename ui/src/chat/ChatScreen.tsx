import { MessageCircle } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { SessionRow } from "../api/generated";
import type { OpenChat } from "../app/navigation";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { useApproval } from "../approvals/useApprovals";
import { Empty, Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { useStore } from "../lib/store";
import { useActivity } from "./activity";
import { ChatFeed } from "./ChatFeed";
import { ChatHeader } from "./ChatHeader";
import { Composer } from "./Composer";
import { LiveTurn } from "./LiveTurn";
import { EarlierPointer } from "./life/Earlier";
import { ReadOnly } from "./life/ReadOnly";
import { Relations } from "./life/Relations";
import { useMarkRead } from "./life/useMarkRead";
import { RetryOffer } from "./RetryOffer";
import { Transcript, type TranscriptHandle } from "./transcript/Transcript";
import { openCall, unfinished } from "./turn";
import "./chat.css";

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
  useMarkRead(row);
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
      {row && <Relations row={row} running={running} />}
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
      <span className="visually-hidden" role="status">
        {running ? "A reply is being written." : ""}
      </span>
      {approval && <ApprovalCard key={approval.id} approval={approval} />}
      {view && elsewhere ? (
        <ReadOnly sessionKey={key} title={title} view={view} whereabouts={elsewhere} target={target} />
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

function NoMessages({ row }: { row: SessionRow | undefined }) {
  return (
    <>
      {row && (
        <div className="transcript-column">
          <EarlierPointer row={row} />
        </div>
      )}
      <Empty icon={MessageCircle} title="Start a conversation">
        Every message is kept on this computer, also after the chat is compacted.
      </Empty>
    </>
  );
}
