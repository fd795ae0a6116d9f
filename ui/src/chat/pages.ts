import type { HistoryMessage } from "../api/generated";

/** An unbroken stretch of a history, oldest first. */
export type Stretch = { messages: HistoryMessage[]; hasOlder: boolean; hasNewer: boolean };

/** The rows on or near the screen, by `seq`. */
export type Span = { from: number; to: number };

export const seqOf = (message: HistoryMessage | undefined) => message?.__openclaw.seq ?? 0;
export const firstSeq = (stretch: Stretch) => seqOf(stretch.messages[0]);
export const lastSeq = (stretch: Stretch) => seqOf(stretch.messages.at(-1));

export function prepend(held: Stretch, page: Stretch): Stretch {
  const older = page.messages.filter((message) => seqOf(message) < firstSeq(held));
  // A page that adds nothing ends the paging, or scrolling would ask for it for ever.
  return { ...held, messages: [...older, ...held.messages], hasOlder: page.hasOlder && older.length > 0 };
}

export function append(held: Stretch, page: Stretch): Stretch {
  const newer = page.messages.filter((message) => seqOf(message) > lastSeq(held));
  return { ...held, messages: [...held.messages, ...newer], hasNewer: page.hasNewer && newer.length > 0 };
}

/** Joins the newest page to what is held. Held messages keep their identity, so they are not drawn again. */
export function joinTail(held: Stretch, tail: Stretch): Stretch {
  if (held.messages.length === 0 || lastSeq(tail) < lastSeq(held)) return tail;
  const ids = new Map(held.messages.map((message) => [seqOf(message), message.__openclaw.id]));
  const rewritten = tail.messages.some((message) => {
    const id = ids.get(seqOf(message));
    return id !== undefined && id !== message.__openclaw.id;
  });
  if (rewritten) return tail;
  if (held.hasNewer || lastSeq(tail) === lastSeq(held)) return held;
  return firstSeq(tail) > lastSeq(held) + 1 ? { ...held, hasNewer: true } : append(held, tail);
}

/** Drops messages from one end until `most` are left, but none inside `keep`. */
export function trim(held: Stretch, end: "older" | "newer", most: number, keep: Span): Stretch {
  const { length } = held.messages;
  const messages = held.messages.filter((message, index) =>
    end === "older"
      ? index >= length - most || seqOf(message) >= keep.from
      : index < most || seqOf(message) <= keep.to,
  );
  if (messages.length === length) return held;
  return end === "older" ? { ...held, messages, hasOlder: true } : { ...held, messages, hasNewer: true };
}
