import { call } from "../api/client";
import { present } from "../app/overlay";
import { FolderDialog } from "../components/FolderDialog";
import { saved } from "../lib/saved";

export function exportChat(sessionKey: string) {
  const work = async (to: string) => {
    const done = await call("export.run", { to, keys: [sessionKey], markdown: true });
    if (!to.endsWith(".md")) saved.set("markdownFolder", to);
    return `Saved as ${done.to}`;
  };
  present((close) => (
    <FolderDialog
      title="Export as Markdown"
      verb="Export"
      suggestion={saved.get("markdownFolder") || "~/Documents"}
      work={work}
      onClose={close}
    >
      Writes this chat as one file. To name the file yourself, end the path in <code>.md</code>. Nothing is
      overwritten.
    </FolderDialog>
  ));
}
