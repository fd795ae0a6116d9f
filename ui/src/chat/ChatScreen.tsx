import { History, MessageCircle } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { type OpenChat, openChat } from "../app/navigation";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { useApproval } from "../approvals/useApprovals";
import { Button } from "../components/Button";
import { Empty, Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { useStore } from "../lib/store";
import { useActivity } from "./activity";
import { ChatFeed } from "./ChatFeed";
import { ChatHeader } from "./ChatHeader";
import { Composer } from "./Composer";
import { LiveTurn } from "./LiveTurn";
import { RetryOffer } from "./RetryOffer";
import { Transcript, type TranscriptHandle } from "./transcript/Transcript";
import { openCall, unfinished } from "./turn";
import { WHEREABOUTS } from "./whereabouts";
import "./chat.css";

/** Shows one visit to a chat; the next visit gets a new instance. */
export function ChatScreen({ chat: { key, target } }: { chat: OpenChat }) {
  const [feed] = useState(() => new ChatFeed(key, target));
  useEffect(() => feed.follow(), [feed]);
  const transcript = useRef<TranscriptHandle>(null);
  const { data: view, error } = useStore(feed.state);
  const activity = useActivity(key);
  const { compaction, failure, compactionFailure } = activity;
  const toolCall =
    activity.toolCall ?? (view?.inFlightRun ? openCall(view.messages, view.inFlightRun.runId) : undefined);
  const approval = useApproval(key);

  const elsewhere = view && view.whereabouts !== "current" ? WHEREABOUTS[view.whereabouts] : undefined;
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
        fallbackTitle={target?.title ?? "New chat"}
        view={view}
        running={running}
        onCompacted={toLatest}
      />
      <Loaded
        result={{ data: view, error, refetch: feed.refresh }}
        empty={({ messages }) => messages.length === 0 && !running && <NoMessages />}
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
      {elsewhere ? (
        <div className="composer" data-testid="read-only">
          <Notice
            tone="info"
            icon={History}
            action={view?.sessionInfo && <Button onClick={() => openChat(key)}>Go to the latest</Button>}
          >
            <strong>Read-only.</strong> {elsewhere.banner}
          </Notice>
        </div>
      ) : (
        (view || !target) && (
          <Composer sessionKey={key} running={running} takeFocus={!target} onSent={toLatest} />
        )
      )}
    </>
  );
}

function NoMessages() {
  return (
    <Empty icon={MessageCircle} title="Start a conversation">
      Every message is kept on this computer, also after the chat is compacted.
    </Empty>
  );
}
