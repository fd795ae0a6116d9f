import { Hourglass } from "lucide-react";
import type { InFlightRun } from "../api/generated";
import { Spinner } from "../components/Loaded";
import { LongText } from "../components/LongText";
import { useStore } from "../lib/store";
import { Markdown } from "../markdown/Markdown";
import type { Activity } from "./activity";
import type { ChatFeed, ChatView } from "./ChatFeed";
import { Thinking } from "./transcript/Steps";
import { isStored } from "./turn";

type Props = { feed: ChatFeed; view: ChatView; compaction: Activity["compaction"] };

/** What is under way and not stored yet: a compaction or a reply, and the messages that wait for it. */
export function LiveTurn({ feed, view, compaction }: Props) {
  const run = view.inFlightRun;
  const compacting = compaction !== undefined || run?.compacting;
  return (
    <>
      {compacting && (
        <div className="row divider" role="status" data-testid="compacting">
          <Spinner /> {compactionLabel(compaction)}
        </div>
      )}
      {run && !compacting && !isStored(view.messages, run.runId) && <Streaming feed={feed} run={run} />}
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

function Streaming({ feed, run }: { feed: ChatFeed; run: InFlightRun }) {
  const reply = useStore(feed.replies).find(({ runId }) => runId === run.runId);
  const text = reply && reply.text.length > run.text.length ? reply.text : run.text;
  return (
    <article
      className="row message message-assistant"
      aria-label="Assistant"
      aria-busy
      data-testid="streaming"
    >
      <div className="message-body">
        {reply?.thinking && <Thinking text={reply.thinking} />}
        {text && <Markdown text={text} />}
      </div>
      <div className="message-facts">
        <span className="typing" role="img" aria-label="Writing">
          <i />
          <i />
          <i />
        </span>
      </div>
    </article>
  );
}
