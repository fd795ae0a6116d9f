import { Hourglass } from "lucide-react";
import { Spinner } from "../components/Loaded";
import { LongText } from "../components/LongText";
import { useStore } from "../lib/store";
import { Markdown } from "../markdown/Markdown";
import type { Activity } from "./activity";
import type { ChatFeed, ChatView } from "./ChatFeed";
import { Thinking } from "./transcript/Steps";
import { hasAnswered, type Reply, unstored } from "./turn";

type Props = { feed: ChatFeed; view: ChatView; activity: Activity };

/** What is under way and not stored yet: a compaction or a reply, and the messages that wait for it. */
export function LiveTurn({ feed, view, activity: { compaction, toolCall, endedRun } }: Props) {
  const run = view.inFlightRun;
  const compacting = compaction !== undefined || run?.compacting;
  const streamed = useStore(feed.replies);
  const replies = run ? unstored(view.messages, run, streamed) : [];
  const writing =
    run && !compacting && !toolCall && run.runId !== endedRun && !hasAnswered(view.messages, run.runId);
  return (
    <>
      {(writing || replies.length > 0) && <Streaming replies={replies} writing={Boolean(writing)} />}
      {compacting && (
        <div className="row divider" role="status" data-testid="compacting">
          <Spinner /> {compactionLabel(compaction)}
        </div>
      )}
      {view.queued.map(({ runId, text }) => (
        <article key={runId} className="row message message-user message-queued" data-testid="queued">
          <div className="message-body">
            <LongText text={text} limit={1600}>
              {(shown) => <Markdown text={shown} />}
            </LongText>
          </div>
          <div className="message-facts">
            <Hourglass /> Queued
          </div>
        </article>
      ))}
    </>
  );
}

export function compactionLabel({ step, steps }: Activity["compaction"] = {}): string {
  return step && steps && steps > 1 ? `Compacting: part ${step} of ${steps}…` : "Compacting…";
}

function Streaming({ replies, writing }: { replies: Reply[]; writing: boolean }) {
  return (
    <article
      className="row message message-assistant"
      aria-label="Assistant"
      aria-busy
      data-testid="streaming"
    >
      {replies.map(({ step, thinking, text }) => (
        <div key={step} className="message-body">
          {thinking && <Thinking text={thinking} />}
          {text && <Markdown text={text} />}
        </div>
      ))}
      <div className="message-facts">
        {writing && (
          <span className="typing" role="img" aria-label="Writing">
            <i />
            <i />
            <i />
          </span>
        )}
      </div>
    </article>
  );
}
