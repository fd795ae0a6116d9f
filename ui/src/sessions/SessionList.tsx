import { useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";
import type { ListParams, SessionRow } from "../api/generated";
import { useAction } from "../app/actions";
import { REM_PX, zoom } from "../app/appearance";
import { navigation } from "../app/navigation";
import { Loaded } from "../components/Loaded";
import { MenuButton } from "../components/Menu";
import { Option } from "../components/Option";
import { plural } from "../lib/format";
import { useNow } from "../lib/hooks";
import { useStore } from "../lib/store";
import { forbids } from "../web/access";
import { filter, listParams } from "./filter";
import { NoChats } from "./NoChats";
import { SessionSummary } from "./SessionSummary";
import { selection } from "./selection";
import { pageQuery, useLines } from "./useLines";
import { lineId, menuOf, useListControls } from "./useListControls";

const ROW_REM = 4.75;

export function SessionList() {
  const shown = useStore(filter);
  const params = listParams(shown);
  const first = useQuery(pageQuery(params, 0));
  const scale = useStore(zoom);
  return (
    <Loaded result={first} empty={(list) => list.totalCount === 0 && <NoChats {...shown} />}>
      {(list) => (
        <Rows
          key={JSON.stringify([scale, params])}
          label={`Chats: ${shown.shelf}`}
          params={params}
          chats={list.totalCount}
          rowHeight={ROW_REM * REM_PX * scale}
        />
      )}
    </Loaded>
  );
}

type Props = { label: string; params: ListParams; chats: number; rowHeight: number };

function Rows({ label, params, chats, rowHeight }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const { screen, chat } = useStore(navigation);
  const ticked = useStore(selection);
  const now = useNow();
  const first = useQuery(pageQuery(params, 0));
  const lines = useLines(params, chats, scroller, rowHeight);
  const { cursor, setCursor, moveTo, ...controls } = useListControls(lines);
  const items = lines.virtual.getVirtualItems();

  const openLine = items.find(({ index }) => chat && lines.rowAt(index)?.key === chat.key)?.index;
  useEffect(() => {
    if (openLine !== undefined && document.activeElement !== scroller.current) setCursor(openLine);
  }, [openLine, setCursor]);
  // A message moves its chat to the top, and the list follows it there.
  const placeAtTop = first.data?.sessions.findIndex((row) => row.key === chat?.key) ?? -1;
  const follow = useEffectEvent((index: number) => {
    const inUse = scroller.current?.matches(":hover, :focus");
    if (index >= 0 && params.sortBy === "activity" && !inUse)
      lines.virtual.scrollToIndex(lines.lineOf(index));
  });
  useEffect(() => follow(placeAtTop), [placeAtTop]);
  useAction("focusList", () => scroller.current?.focus());

  return (
    <>
      {lines.failed && !first.error && <Loaded result={lines.failed}>{() => null}</Loaded>}
      <div
        ref={scroller}
        className="option-list"
        role="tree"
        tabIndex={0}
        aria-label={label}
        aria-multiselectable
        aria-activedescendant={lineId(cursor)}
        data-testid="session-list"
        onKeyDown={controls.onKeyDown}
      >
        <div className="session-rows" style={{ height: lines.virtual.getTotalSize() }}>
          {items.map(({ index: line, start }) => {
            const row = lines.rowAt(line);
            const place = { top: start, height: rowHeight - 2 };
            if (!row) return <div key={line} className="session-row session-pending" style={place} />;
            return (
              <Option
                key={line}
                id={lineId(line)}
                role="treeitem"
                className="session-row"
                style={place}
                selected={ticked.size > 0 ? ticked.has(row.key) : screen === "chat" && line === openLine}
                active={line === cursor}
                aria-level={lines.isChild(line) ? 2 : 1}
                aria-expanded={row.childCount ? row.key === lines.unfolded?.key : undefined}
                aria-posinset={line + 1}
                aria-setsize={lines.total}
                data-testid="session-row"
                data-key={row.key}
                onClick={(event) => controls.onClick(event, line, row)}
                onContextMenu={(event) => controls.onContextMenu(event, line, row)}
              >
                <SessionSummary
                  row={row}
                  now={now}
                  ticked={ticked.size > 0 ? ticked.has(row.key) : undefined}
                >
                  {Boolean(row.childCount) && <Unfold row={row} onClick={() => moveTo(lines.toggle(line))} />}
                </SessionSummary>
                {!forbids("sessions.patch") && (
                  <MenuButton
                    label={row.title}
                    title="More (Shift F10)"
                    tabIndex={-1}
                    aria-hidden
                    data-testid="row-menu"
                    groups={() => menuOf(row)}
                    onMouseDown={(event) => {
                      // The focus returns here when the menu closes, and the keys belong to the list.
                      event.preventDefault();
                      scroller.current?.focus();
                      moveTo(line);
                    }}
                  />
                )}
              </Option>
            );
          })}
        </div>
      </div>
    </>
  );
}

function Unfold({ row, onClick }: { row: SessionRow; onClick: () => void }) {
  return (
    <button
      type="button"
      className="session-children"
      tabIndex={-1}
      data-testid="unfold"
      onClick={(event) => {
        event.stopPropagation();
        onClick();
      }}
    >
      <ChevronRight /> {plural(row.childCount ?? 0, row.kind === "cron" ? "run" : "subagent")}
    </button>
  );
}
