import type { ReactNode } from "react";
import { call } from "../api/client";
import { FolderDialog } from "../components/FolderDialog";
import { bytes, plural } from "../lib/format";

type Props = {
  title: string;
  /** Every chat if absent. */
  keys?: string[];
  /** A folder to import first, for chats that Creel does not hold yet. */
  importFirst?: string;
  onClose: () => void;
  children?: ReactNode;
};

/** Writes chats as a state folder for OpenClaw. */
export function ExportDialog({ title, keys, importFirst, onClose, children }: Props) {
  const work = async (to: string) => {
    if (importFirst) await call("import.run", { from: importFirst });
    const done = await call("export.run", { to, keys });
    return `Exported ${plural(done.sessions.length, "chat")} (${bytes(done.bytes)}) to ${done.to}`;
  };
  return (
    <FolderDialog title={title} verb="Export" suggestion="~/creel-export" work={work} onClose={onClose}>
      Writes a state folder that OpenClaw runs on or imports. Nothing is overwritten, so choose a new or empty
      folder. {children}
    </FolderDialog>
  );
}
