import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { searchQuery, sessionListQuery } from "../api/queries";
import { openChat } from "../app/navigation";
import { targetOf } from "./hits";

const FIRST_HITS = 30;
const MOST_HITS = 500;
const MOST_TITLES = 4;

export type SearchState = ReturnType<typeof useSearch>;

/** Chats whose title matches, then messages that match, under one cursor. */
export function useSearch(words: string) {
  const fresh = { words, limit: FIRST_HITS, cursor: 0 };
  const [last, setLast] = useState(fresh);
  const state = last.words === words ? last : fresh;

  const enabled = words !== "";
  const messages = useQuery({ ...searchQuery(words, state.limit), enabled });
  const titles = useQuery({
    ...sessionListQuery({ search: words, archived: "all", limit: MOST_TITLES }),
    placeholderData: keepPreviousData,
    enabled,
  });
  const chats = (enabled && titles.data?.sessions) || [];
  const hits = (enabled && messages.data?.results) || [];
  const setCursor = (cursor: number) => setLast({ ...state, cursor });

  return {
    words,
    messages,
    chats,
    length: chats.length + hits.length,
    cursor: state.cursor,
    setCursor,
    canShowMore: state.limit < MOST_HITS,
    showMore: () => setLast({ ...state, limit: Math.min(MOST_HITS, state.limit * 3) }),
    open(index: number) {
      const chat = chats[index];
      const hit = hits[index - chats.length];
      setCursor(index);
      if (chat) openChat(chat.key);
      else if (hit) openChat(hit.sessionKey, targetOf(hit));
    },
  };
}
