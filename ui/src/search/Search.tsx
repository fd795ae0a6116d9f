import { SearchIcon, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useRef } from "react";
import { shortcut, useAction } from "../app/actions";
import { IconButton } from "../components/Button";
import { useDebounced } from "../lib/hooks";
import { isComposing, moveCursor } from "../lib/keys";
import { Results } from "./Results";
import { useSearch } from "./useSearch";
import "./search.css";

const TYPING_PAUSE_MS = 40;

type Props = {
  query: string;
  onQuery: (query: string) => void;
  /** Shown while nothing is searched for. */
  children: ReactNode;
};

export function Search({ query, onQuery, children }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const words = useDebounced(query.trim(), TYPING_PAUSE_MS);
  const searching = query.trim() !== "" && words !== "";
  const search = useSearch(searching ? words : "");
  const settled = words === query.trim() && !search.messages.isPlaceholderData;
  const isListed = search.length > 0 && search.messages.data !== undefined;
  useAction("search", () => {
    input.current?.focus();
    input.current?.select();
  });

  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event)) return;
    // Home and End belong to the text.
    const next = event.key.startsWith("Arrow")
      ? moveCursor(event.key, search.cursor, search.length)
      : undefined;
    if (next !== undefined) search.setCursor(next);
    else if (event.key === "Enter" && settled) search.open(search.cursor);
    else if (event.key === "Escape" && query) onQuery("");
    else return;
    event.preventDefault();
  };

  return (
    <>
      <div className="search-box">
        <SearchIcon />
        <input
          ref={input}
          className="input"
          role="combobox"
          aria-label="Search all chats"
          aria-expanded={isListed}
          aria-controls="search-results"
          aria-activedescendant={isListed ? `found-${search.cursor}` : undefined}
          placeholder="Search all chats"
          autoComplete="off"
          spellCheck={false}
          data-testid="search-input"
          value={query}
          onChange={(event) => onQuery(event.target.value)}
          onKeyDown={onKeyDown}
        />
        {query ? (
          <IconButton icon={X} label="Clear the search" onClick={() => onQuery("")} />
        ) : (
          <kbd>{shortcut("search")}</kbd>
        )}
      </div>
      {searching ? <Results search={search} /> : children}
    </>
  );
}
