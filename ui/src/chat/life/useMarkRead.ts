import { useEffect, useRef } from "react";
import type { SessionRow } from "../../api/generated";
import { markRead } from "../../sessions/changes";

/** By chat. Marking one again would be a write, after which everything about it is fetched twice. */
const readUpTo = new Map<string, number>();

/**
 * A chat is read when it is opened, and when a run ends while the window has the focus or next gets it.
 * Marking the open chat as unread is neither, so that mark stays.
 */
export function useMarkRead(row: SessionRow | undefined) {
  const opened = useRef(false);
  const unread = useRef(false);
  unread.current = row?.unread ?? false;
  const key = row?.key;
  const activity = row && (row.lastActivityAt ?? 0);
  useEffect(() => {
    if (key === undefined || activity === undefined) return;
    const mark = () => {
      if (unread.current || readUpTo.get(key) !== activity) markRead(key);
      readUpTo.set(key, activity);
    };
    if (opened.current && !document.hasFocus()) window.addEventListener("focus", mark, { once: true });
    else mark();
    opened.current = true;
    return () => window.removeEventListener("focus", mark);
  }, [key, activity]);
}
