import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronUp, TextSearch, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { call } from "../api/client";
import type { Found } from "../api/generated";
import { run, useAction } from "../app/actions";
import { retarget } from "../app/navigation";
import { IconButton } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { count } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { isComposing } from "../lib/keys";
import { lack } from "../remote/host";
import { targetOf } from "../search/hits";
import type { ChatFeed } from "./ChatFeed";

// Each answer moves the view, which should not happen between two letters.
const TYPING_PAUSE_MS = 150;

/** Steps through the chat's whole history, starting from its newest match. */
export function FindBar({ feed }: { feed: ChatFeed }) {
  const [open, setOpen] = useState(false);
  const [typed, setTyped] = useState("");
  const input = useRef<HTMLInputElement>(null);
  const words = useDebounced(typed.trim(), TYPING_PAUSE_MS);
  const unavailable = lack("chat.find");
  const { found, offset, step } = useMatches(feed, open && !unavailable ? words : "");

  const takeFocus = () => {
    input.current?.focus();
    input.current?.select();
  };
  useAction("find", () => (open ? takeFocus() : setOpen(true)));
  useAction("findNext", () => (open ? step(1) : setOpen(true)));
  // biome-ignore lint/correctness/useExhaustiveDependencies: the field exists only while it is open
  useEffect(takeFocus, [open]);
  if (!open) return null;

  const close = () => {
    setOpen(false);
    // An earlier session stays on screen, and has no message box.
    if (feed.state.get().data?.whereabouts !== "current") return run("focusTranscript");
    retarget(undefined);
    run("focusComposer");
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event)) return;
    if (event.key === "Escape") close();
    else if (event.target !== input.current) return;
    else if (event.key === "ArrowDown" || (event.key === "Enter" && event.shiftKey)) step(-1);
    else if (event.key === "ArrowUp" || event.key === "Enter") step(1);
    else return;
    event.preventDefault();
  };
  const result = words ? found.data : undefined;
  const none = !result?.total;

  return (
    // biome-ignore lint/a11y/useSemanticElements: Safari 16 has no <search>
    <div role="search" aria-label="Find in this chat" onKeyDown={onKeyDown}>
      <div className="find-bar">
        <TextSearch />
        <input
          ref={input}
          className="input"
          aria-label="Find in this chat"
          placeholder="Find in this chat"
          autoComplete="off"
          spellCheck={false}
          data-testid="find-input"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <span className="hint" role="status" data-testid="find-count">
          {result && tally(result, offset)}
        </span>
        <IconButton
          icon={ChevronUp}
          label="Older match (Enter)"
          data-testid="find-older"
          disabled={none}
          onClick={() => step(1)}
        />
        <IconButton
          icon={ChevronDown}
          label="Newer match (Shift Enter)"
          data-testid="find-newer"
          disabled={none}
          onClick={() => step(-1)}
        />
        <IconButton icon={X} label="Close (Esc)" onClick={close} />
      </div>
      {unavailable && <Notice tone="info">{unavailable}</Notice>}
      {found.error && <Loaded result={found}>{() => null}</Loaded>}
    </div>
  );
}

const tally = ({ total }: Found, offset: number) =>
  total === 0 ? "No matches" : `${count(offset + 1)} of ${count(total)}`;

/** Asks for one match at a time, and brings it on screen. */
function useMatches(feed: ChatFeed, query: string) {
  const first = { query, offset: 0, steps: 0 };
  const [last, setLast] = useState(first);
  const place = last.query === query ? last : first;
  if (place !== last) setLast(place);
  // No event makes it stale, or a reply would move the view.
  const found = useQuery({
    queryKey: ["find", feed.key, place],
    queryFn: () => call("chat.find", { sessionKey: feed.key, query, offset: place.offset }),
    enabled: query !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  const answer = found.isPlaceholderData ? undefined : found.data;
  useEffect(() => {
    if (!answer?.hit) return;
    const target = targetOf(answer.hit);
    let wanted = true;
    feed.reach(target, () => wanted).then((reached) => reached && retarget(target));
    return () => {
      wanted = false;
    };
  }, [feed, answer]);

  const step = (by: 1 | -1) => {
    const total = found.data?.total;
    if (total) setLast({ query, offset: (place.offset + by + total) % total, steps: place.steps + 1 });
  };
  return { found, offset: place.offset, step };
}
