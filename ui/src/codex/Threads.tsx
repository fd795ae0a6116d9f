import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import { Button, IconButton } from "../components/Button";
import { Segments } from "../components/Choice";
import { Loaded } from "../components/Loaded";
import { Section } from "../components/Section";
import { useDebounced } from "../lib/hooks";
import { THREADS, Thread } from "./Thread";

const PAGE = 12;
const SHELVES = ["current", "archived"] as const;

export function Threads() {
  const [shelf, setShelf] = useState<(typeof SHELVES)[number]>("current");
  const [typed, setTyped] = useState("");
  const query = { archived: shelf === "archived", search: useDebounced(typed, 200).trim(), limit: PAGE };
  const list = useInfiniteQuery({
    queryKey: [...THREADS, query],
    queryFn: ({ pageParam }) => call("codex.threads.list", { ...query, cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    placeholderData: keepPreviousData,
    // Codex's other clients change the list without a word.
    refetchOnWindowFocus: true,
  });
  const nothing = query.search ? "No title has that in it." : `Codex has no ${shelf} threads.`;
  return (
    <Section
      title="Threads"
      lead="Codex’s own, from Creel and from its other clients. The latest come first."
    >
      <div className="with-icon">
        <input
          className="input grow"
          type="search"
          aria-label="Filter threads by title"
          placeholder="Filter by title"
          data-testid="thread-filter"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Segments label="Threads to show" options={SHELVES} value={shelf} onChange={setShelf} />
        <IconButton icon={RefreshCw} label="Read the threads again" onClick={() => list.refetch()} />
      </div>
      <Loaded
        result={list}
        empty={({ pages }) => !pages[0]?.threads.length && <p className="hint">{nothing}</p>}
      >
        {({ pages }) => (
          <ul className="rows">
            {pages
              .flatMap((page) => page.threads)
              .map((thread) => (
                <Thread key={thread.threadId} thread={thread} />
              ))}
          </ul>
        )}
      </Loaded>
      {list.hasNextPage && (
        <div className="buttons">
          <Button data-testid="more-threads" disabled={list.isFetching} onClick={() => list.fetchNextPage()}>
            Show more
          </Button>
        </div>
      )}
    </Section>
  );
}
