import { ArrowDown, Ellipsis } from "lucide-react";
import {
  type ReactNode,
  type Ref,
  useImperativeHandle,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { useAction } from "../../app/actions";
import type { Target } from "../../app/navigation";
import { Button } from "../../components/Button";
import { useNow } from "../../lib/hooks";
import { dayLabel } from "../../lib/time";
import type { ChatFeed, ChatView } from "../ChatFeed";
import { useIsDrawn } from "../drawn";
import { EarlierPointer } from "../life/Earlier";
import { lastSeq } from "../pages";
import { isNotice } from "./content";
import { Marker, Note } from "./Marker";
import { Message } from "./Message";
import { FeedContext } from "./MessageMenu";
import { markWords, unmarkWords } from "./markWords";
import { type Row, toRows } from "./rows";
import { Scroller } from "./Scroller";
import { type BusyCall, Steps } from "./Steps";
import { useMarks } from "./useMarks";
import "./transcript.css";

export type TranscriptHandle = { toLatest: () => void };

type Props = {
  ref: Ref<TranscriptHandle>;
  feed: ChatFeed;
  view: ChatView;
  target?: Target;
  busyCall?: BusyCall;
  /** What follows the last stored message. */
  children: ReactNode;
};

export function Transcript({ ref, feed, view, target, busyCall, children }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const scroller = useRef<Scroller>(null);
  const [following, setFollowing] = useState(true);
  const [seqAtOpening] = useState(() => lastSeq(view));
  const rows = useMemo(() => toRows(view.messages), [view.messages]);
  const now = useNow();
  const isDrawn = useIsDrawn(feed.key);
  const current = view.whereabouts === "current";
  const marks = useMarks(feed.key, view);

  const toLatest = async () => {
    await feed.showLatest();
    requestAnimationFrame(() => scroller.current?.toEnd());
  };
  useAction("focusTranscript", () => scroller.current?.focus());
  useImperativeHandle(ref, () => ({ toLatest }));

  useLayoutEffect(() => {
    feed.nearScreen = () => scroller.current?.nearScreen() ?? { from: 0, to: Infinity };
    const found = frame.current?.querySelector("[data-highlighted]");
    if (!target || !found) return;
    const mark = () => markWords(target.words ?? [], found);
    scroller.current?.reveal((mark() ?? found).getBoundingClientRect());
    // Colouring code and unfolding replace the text that was marked.
    const changes = new MutationObserver(mark);
    changes.observe(found, { childList: true, subtree: true });
    return () => {
      changes.disconnect();
      unmarkWords();
    };
  }, [feed, target]);

  const draw = (row: Row) => {
    if (row.type === "day") return <div className="divider">{dayLabel(row.time, now)}</div>;
    if (row.type === "steps")
      return <Steps steps={row.steps} targetId={target?.messageId} busyCall={busyCall} />;
    const { id } = row.message.__openclaw;
    const found = id === target?.messageId;
    if (row.type === "marker")
      return <Marker withdrawn={marks.withdrawn(row.message)} message={row.message} found={found} />;
    if (isNotice(row.message)) return <Note message={row.message} found={found} />;
    const last = current && view.unanswered && !view.hasNewer && row.seq === lastSeq(view);
    return (
      <Message
        pinned={marks.pinned(id)}
        recalled={marks.recalled(id)}
        message={row.message}
        found={found}
        last={last}
        fresh={!target && row.seq > seqAtOpening}
      />
    );
  };

  return (
    <div ref={frame} className="transcript-frame">
      <Scroller
        ref={scroller}
        holdsEnd={!view.hasNewer}
        onNearTop={() => isDrawn && feed.loadOlder()}
        onNearBottom={() => isDrawn && feed.loadNewer()}
        onFollowing={setFollowing}
      >
        {view.hasOlder && <MoreToCome label="Loading older messages" />}
        {!view.hasOlder && current && view.sessionInfo && <EarlierPointer row={view.sessionInfo} />}
        <FeedContext value={feed}>
          {rows.map((row) => (
            <div key={row.key} className={`row row-${row.type}`} data-seq={row.seq}>
              {draw(row)}
            </div>
          ))}
        </FeedContext>
        {view.hasNewer ? <MoreToCome label="Loading newer messages" /> : children}
      </Scroller>
      {!following && current && (
        <Button className="to-latest" data-testid="to-latest" onClick={toLatest}>
          <ArrowDown /> Latest
        </Button>
      )}
    </div>
  );
}

function MoreToCome({ label }: { label: string }) {
  return (
    <div className="more-to-come" role="img" aria-label={label}>
      <Ellipsis />
    </div>
  );
}
