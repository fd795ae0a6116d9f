import { useQueries, useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Archive, MessagesSquare } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { sessionListQuery } from "../api/queries";
import { run, useAction } from "../app/actions";
import { REM_PX, zoom } from "../app/appearance";
import { navigation, openChat } from "../app/navigation";
import { Button } from "../components/Button";
import { Empty, Loaded } from "../components/Loaded";
import { Option } from "../components/Option";
import { useNow } from "../lib/hooks";
import { moveCursor } from "../lib/keys";
import { useStore } from "../lib/store";
import { SessionSummary } from "./SessionSummary";

const PAGE = 100;
const ROW_REM = 4.75;

const pageOf = (index: number) => Math.floor(index / PAGE);
const pageQuery = (page: number, archived: boolean) =>
  sessionListQuery({ archived, offset: page * PAGE, limit: PAGE });

export function SessionList({ archived }: { archived: boolean }) {
  const first = useQuery(pageQuery(0, archived));
  const scale = useStore(zoom);
  return (
    <Loaded result={first} empty={(list) => list.totalCount === 0 && <NoChats archived={archived} />}>
      {(list) => (
        <Rows key={scale} archived={archived} total={list.totalCount} rowHeight={ROW_REM * REM_PX * scale} />
      )}
    </Loaded>
  );
}

function NoChats({ archived }: { archived: boolean }) {
  return archived ? (
    <Empty icon={Archive} title="No archived chats">
      Chats that were archived in OpenClaw appear here.
    </Empty>
  ) : (
    <Empty
      icon={MessagesSquare}
      title="No chats yet"
      action={<Button onClick={() => run("import")}>Import…</Button>}
    >
      Send a message, or bring your history from OpenClaw.
    </Empty>
  );
}

function Rows({ archived, total, rowHeight }: { archived: boolean; total: number; rowHeight: number }) {
  const scroller = useRef<HTMLDivElement>(null);
  const { screen, chat } = useStore(navigation);
  const [cursor, setCursor] = useState(0);
  const now = useNow();
  const virtual = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  const items = virtual.getVirtualItems();

  // Only the pages in view are fetched, so a change costs the same however far down the list is.
  const pages = [...new Set(items.map((item) => pageOf(item.index)))];
  const results = useQueries({ queries: pages.map((page) => pageQuery(page, archived)) });
  const rowAt = (index: number) => results[pages.indexOf(pageOf(index))]?.data?.sessions[index % PAGE];
  const failed = results.find((result, at) => result.error && pages[at] !== 0);

  const openIndex = items.find((item) => chat && rowAt(item.index)?.key === chat.key)?.index;
  useEffect(() => {
    if (openIndex !== undefined && document.activeElement !== scroller.current) setCursor(openIndex);
  }, [openIndex]);
  // A message moves its chat to the top, and the list follows it there.
  const placeAtTop =
    useQuery(pageQuery(0, archived)).data?.sessions.findIndex((row) => row.key === chat?.key) ?? -1;
  useEffect(() => {
    if (placeAtTop >= 0) virtual.scrollToIndex(placeAtTop);
  }, [placeAtTop, virtual]);
  useAction("focusList", () => scroller.current?.focus());

  const open = (index: number) => {
    const row = rowAt(index);
    setCursor(index);
    if (row) openChat(row.key);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const next = moveCursor(event.key, cursor, total);
    if (next !== undefined) {
      setCursor(next);
      virtual.scrollToIndex(next);
    } else if (event.key === "Enter") {
      open(cursor);
      run("focusComposer");
    } else return;
    event.preventDefault();
  };

  return (
    <>
      {failed && <Loaded result={failed}>{() => null}</Loaded>}
      <div
        ref={scroller}
        className="option-list"
        role="listbox"
        tabIndex={0}
        aria-label={archived ? "Archived chats" : "Active chats"}
        aria-activedescendant={`session-${cursor}`}
        onKeyDown={onKeyDown}
      >
        <div className="session-rows" style={{ height: virtual.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const row = rowAt(index);
            const place = { top: start, height: rowHeight - 2 };
            if (!row) return <div key={index} className="session-row session-pending" style={place} />;
            return (
              <Option
                key={index}
                id={`session-${index}`}
                className="session-row"
                style={place}
                selected={screen === "chat" && index === openIndex}
                active={index === cursor}
                aria-posinset={index + 1}
                aria-setsize={total}
                data-testid="session-row"
                data-key={row.key}
                onClick={() => open(index)}
              >
                <SessionSummary row={row} now={now} />
              </Option>
            );
          })}
        </div>
      </div>
    </>
  );
}
