import { useQuery } from "@tanstack/react-query";
import type { HistoryMessage } from "../../api/generated";
import { compactionsQuery, contextQuery, recalledQuery } from "../../inspector/queries";
import type { ChatView } from "../ChatFeed";
import { useIsDrawn } from "../drawn";
import { seqOf } from "../pages";

/** How many `compaction.list` gives at most. Of older ones, nothing is known. */
const LISTED = 20;

/** What the context says about the rows of a transcript. */
export function useMarks(sessionKey: string, { whereabouts, messages }: ChatView) {
  const enabled = useIsDrawn(sessionKey) && whereabouts === "current";
  const lastOf = (kind: string) => messages.findLast(({ __openclaw: meta }) => meta.kind === kind);
  const newest = lastOf("compaction")?.__openclaw.id;
  const resetSeq = seqOf(lastOf("reset"));
  const pins = useQuery({ ...contextQuery(sessionKey), select: ({ pins }) => pins, enabled }).data;
  const turns = useQuery({ ...recalledQuery(sessionKey), enabled }).data;
  const standing = useQuery({
    ...compactionsQuery(sessionKey, newest),
    enabled: enabled && Boolean(newest),
  }).data;
  return {
    pinned: (id: string) => enabled && pins?.some(({ messageId }) => messageId === id) === true,
    recalled: (id: string) => (enabled && turns?.find(({ replyId }) => replyId === id)?.quotes.length) || 0,
    /** A compaction stays in the transcript after it is undone or edited. */
    withdrawn({ __openclaw: { kind, id, seq, recordTimestampMs } }: HistoryMessage) {
      if (!enabled || !standing || kind !== "compaction" || seq < resetSeq) return false;
      const known = recordTimestampMs >= (standing[LISTED - 1]?.timestamp ?? 0);
      return known && standing.every((compaction) => compaction.id !== id);
    },
  };
}
