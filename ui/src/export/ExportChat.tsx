import { FileDown } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import { IconButton } from "../components/Button";
import { FolderDialog } from "../components/FolderDialog";
import { saved } from "../lib/saved";

const TITLE = "Export as Markdown";

export function ExportChat({ sessionKey }: { sessionKey: string }) {
  const [open, setOpen] = useState(false);
  const work = async (to: string) => {
    const done = await call("export.run", { to, keys: [sessionKey], markdown: true });
    if (!to.endsWith(".md")) saved.set("markdownFolder", to);
    return `Saved as ${done.to}`;
  };
  return (
    <>
      <IconButton icon={FileDown} label={TITLE} data-testid="export-chat" onClick={() => setOpen(true)} />
      {open && (
        <FolderDialog
          title={TITLE}
          verb="Export"
          suggestion={saved.get("markdownFolder") || "~/Documents"}
          work={work}
          onClose={() => setOpen(false)}
        >
          Writes this chat as one file. To name the file yourself, end the path in <code>.md</code>. Nothing
          is overwritten.
        </FolderDialog>
      )}
    </>
  );
}
