import { SquareCheck } from "lucide-react";
import { type KeyboardEvent, type MouseEvent, useRef, useState } from "react";
import type { SessionRow } from "../api/generated";
import { run } from "../app/actions";
import { openChat } from "../app/navigation";
import { perform } from "../app/toast";
import { type MenuGroups, openMenu } from "../components/Menu";
import { moveCursor } from "../lib/keys";
import { forbids } from "../web/access";
import { deleteChats, markRead } from "./changes";
import { removalItems, rename, renameItem, shelvingItems } from "./chatMenu";
import { select, selectedRows, selection, toggleSelected } from "./selection";
import type { Lines } from "./useLines";

export const lineId = (line: number) => `session-${line}`;

export function menuOf(row: SessionRow): MenuGroups {
  const ticked = selection.get().has(row.key);
  const rows = ticked ? selectedRows() : [row];
  return [
    [rows.length === 1 && renameItem(row), ...shelvingItems(rows)],
    [
      !ticked && {
        id: "select",
        needs: "sessions.patch",
        icon: SquareCheck,
        label: "Select",
        run: () => toggleSelected(row),
      },
    ],
    removalItems(rows),
  ];
}

function open(row: SessionRow) {
  // Opening marks a chat as read, but this one may be open already.
  if (row.unread) markRead(row.key);
  openChat(row.key);
}

/** What the mouse and the keys do in the chat list. */
export function useListControls(lines: Lines) {
  const [wanted, setCursor] = useState(0);
  const cursor = Math.min(wanted, lines.total - 1);
  /** Where a range that is made with Shift began. */
  const anchor = useRef<number>(undefined);

  const selectBetween = (from: number, to: number) =>
    perform(async () => void select(await lines.rowsBetween(from, to)));

  function moveTo(line: number, extend = false) {
    anchor.current = extend ? (anchor.current ?? cursor) : undefined;
    if (anchor.current !== undefined) selectBetween(anchor.current, line);
    setCursor(line);
  }

  function onClick(event: MouseEvent, line: number, row: SessionRow) {
    moveTo(line, event.shiftKey);
    if (event.shiftKey) return;
    if (event.ctrlKey || event.metaKey || selection.get().size > 0) toggleSelected(row);
    else open(row);
  }

  function onContextMenu(event: MouseEvent, line: number, row: SessionRow) {
    event.preventDefault();
    moveTo(line);
    openMenu({ x: event.clientX, y: event.clientY }, row.title, menuOf(row));
  }

  /** Returns whether the key was taken. */
  function takeKey({ key, shiftKey, ctrlKey, metaKey, repeat }: KeyboardEvent): boolean {
    const row = lines.rowAt(cursor);
    const ticked = selectedRows();
    const { unfolded } = lines;
    const next = moveCursor(key, cursor, lines.total);
    const element = document.getElementById(lineId(cursor));
    if (next !== undefined) {
      moveTo(next, shiftKey);
      lines.virtual.scrollToIndex(next);
    } else if (key === "Escape" && ticked.length > 0) select([]);
    else if (key === "a" && (ctrlKey || metaKey)) selectBetween(0, lines.total - 1);
    else if (key === "Delete" || (key === "Backspace" && metaKey)) {
      // Held down, the key would delete chat after chat, with an undo for only the last.
      if (!repeat && !forbids("sessions.delete")) deleteChats(ticked.length > 0 || !row ? ticked : [row]);
    } else if (!row) return false;
    else if (key === "Enter") {
      open(row);
      run("focusComposer");
    } else if (key === " ") toggleSelected(row);
    else if (key === "F2" && !forbids("sessions.patch")) rename(row);
    else if (key === "ArrowRight" && row.childCount && row.key !== unfolded?.key)
      moveTo(lines.toggle(cursor));
    else if (key === "ArrowLeft" && unfolded && (row.key === unfolded.key || lines.isChild(cursor))) {
      moveTo(lines.toggle(unfolded.index));
    } else if (element && (key === "ContextMenu" || (key === "F10" && shiftKey))) {
      openMenu(element, row.title, menuOf(row));
    } else return false;
    return true;
  }

  const onKeyDown = (event: KeyboardEvent) => takeKey(event) && event.preventDefault();
  return { cursor, setCursor, moveTo, onClick, onContextMenu, onKeyDown };
}
