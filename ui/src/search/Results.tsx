import { SearchX } from "lucide-react";
import { useEffect } from "react";
import type { SearchHit } from "../api/generated";
import { navigation } from "../app/navigation";
import { roleName } from "../chat/transcript/content";
import { WHEREABOUTS } from "../chat/whereabouts";
import { Button } from "../components/Button";
import { Empty, Loaded } from "../components/Loaded";
import { Option } from "../components/Option";
import { count, plural } from "../lib/format";
import { useNow } from "../lib/hooks";
import { useStore } from "../lib/store";
import { listTime } from "../lib/time";
import { SessionSummary } from "../sessions/SessionSummary";
import { nearFirstMatch } from "./hits";
import type { SearchState } from "./useSearch";

export function Results({ search }: { search: SearchState }) {
  const { chats, cursor } = search;
  const { chat } = useStore(navigation);
  const now = useNow();
  useEffect(() => {
    document.getElementById(`found-${cursor}`)?.scrollIntoView({ block: "nearest" });
  }, [cursor]);

  const at = (index: number) => ({
    id: `found-${index}`,
    active: index === cursor,
    onClick: () => search.open(index),
  });
  const nothing = (
    <Empty icon={SearchX} title="No matches">
      No title or message contains “{search.words}”.
    </Empty>
  );

  return (
    <>
      <span className="visually-hidden" role="status">
        {search.messages.isSuccess && plural(search.length, "result")}
      </span>
      <Loaded result={search.messages} empty={() => search.length === 0 && nothing}>
        {({ results, hasMore }) => (
          <div className="option-list search-results">
            <div id="search-results" role="listbox" aria-label="Search results">
              {chats.length > 0 && <div className="search-heading">Chats</div>}
              {chats.map((row, index) => (
                <Option key={row.key} selected={chat?.key === row.key && !chat.target} {...at(index)}>
                  <SessionSummary row={row} now={now} />
                </Option>
              ))}
              <div className="search-heading">
                Messages · {count(results.length)}
                {hasMore && "+"}
              </div>
              {results.map((hit, index) => (
                <Option
                  key={`${hit.sessionKey} ${hit.sessionId} ${hit.messageId}`}
                  selected={
                    chat?.target?.sessionId === hit.sessionId && chat.target.messageId === hit.messageId
                  }
                  data-testid="search-hit"
                  data-key={hit.sessionKey}
                  {...at(chats.length + index)}
                >
                  <HitSummary hit={hit} now={now} />
                </Option>
              ))}
            </div>
            {hasMore && search.canShowMore && <Button onClick={search.showMore}>Show more</Button>}
            {hasMore && !search.canShowMore && <p className="hint">Add a word to narrow the search.</p>}
          </div>
        )}
      </Loaded>
    </>
  );
}

function HitSummary({ hit, now }: { hit: SearchHit; now: number }) {
  return (
    <>
      <div className="option-line">
        <strong className="truncate">{hit.title}</strong>
        <span className="option-time">{listTime(hit.timestamp, now)}</span>
      </div>
      <div className="option-text search-snippet">
        {nearFirstMatch(hit.snippetParts).map(({ text, matched }, index) =>
          // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a snippet never move
          matched ? <mark key={index}>{text}</mark> : text,
        )}
      </div>
      <div className="option-line option-facts">
        {roleName(hit.role)}
        {hit.whereabouts !== "current" && <span className="badge">{WHEREABOUTS[hit.whereabouts].badge}</span>}
      </div>
    </>
  );
}
