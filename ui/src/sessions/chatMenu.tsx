import { Archive, ArchiveRestore, Flame, Mail, MailOpen, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import type { SessionRow } from "../api/generated";
import { agentsQuery, queryClient } from "../api/queries";
import { present } from "../app/overlay";
import type { MenuItem } from "../components/Menu";
import { plural, quoted } from "../lib/format";
import { askToDestroy } from "../storage/DestroyDialog";
import { deleteChats, setFlag } from "./changes";
import { RenameDialog } from "./RenameDialog";

type Rows = readonly SessionRow[];

export const rename = (row: SessionRow) => present((close) => <RenameDialog row={row} onClose={close} />);

export function renameItem(row: SessionRow): MenuItem {
  return { id: "rename", needs: "sessions.patch", icon: Pencil, label: "Rename…", run: () => rename(row) };
}

export function shelvingItems(rows: Rows): (MenuItem | false)[] {
  const pinned = rows.every((row) => row.pinned);
  const unread = rows.some((row) => row.unread);
  const archived = rows.every((row) => row.archived);
  return [
    !archived && {
      id: "pin",
      needs: "sessions.patch",
      ...(pinned ? { icon: PinOff, label: "Unpin" } : { icon: Pin, label: "Pin" }),
      run: () => setFlag(rows, "pinned", !pinned),
    },
    {
      id: "unread",
      needs: "sessions.patch",
      ...(unread ? { icon: MailOpen, label: "Mark as read" } : { icon: Mail, label: "Mark as unread" }),
      run: () => setFlag(rows, "unread", !unread),
    },
    {
      id: "archive",
      needs: "sessions.patch",
      ...(archived ? { icon: ArchiveRestore, label: "Unarchive" } : { icon: Archive, label: "Archive" }),
      run: () => setFlag(rows, "archived", !archived),
    },
  ];
}

function isMain({ key, agentId }: SessionRow): boolean {
  return key === `agent:${agentId}:${queryClient.getQueryData(agentsQuery.queryKey)?.mainKey}`;
}

export function removalItems(rows: Rows): MenuItem[] {
  const what = rows.length === 1 && rows[0] ? quoted(rows[0].title) : plural(rows.length, "chat");
  const targets = rows.map(({ key }) => ({ key }));
  const kept = rows.every(isMain);
  return [
    {
      id: "delete",
      needs: "sessions.delete",
      icon: Trash2,
      label: "Delete",
      hint: kept ? "A main chat stays. Start a new session instead." : undefined,
      disabled: kept,
      run: () => deleteChats(rows),
    },
    {
      id: "destroy",
      needs: "sessions.destroy",
      icon: Flame,
      label: "Delete for good…",
      danger: true,
      run: () => askToDestroy(what, targets),
    },
  ];
}
