import { ArchiveRestore, FolderOutput } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../components/Button";
import { Row } from "../components/Row";
import { ExportDialog } from "./ExportDialog";

/** `children` are rows to put first. */
export function WaysBack({ onRestore, children }: { onRestore: () => void; children?: ReactNode }) {
  const [exporting, setExporting] = useState(false);
  return (
    <>
      <ul className="rows">
        {children}
        <Row
          icon={FolderOutput}
          label="Export all chats"
          hint="As a folder that OpenClaw can use, with what you said in Creel."
        >
          <Button data-testid="export-all" onClick={() => setExporting(true)}>
            Export…
          </Button>
        </Row>
        <Row
          icon={ArchiveRestore}
          label="Restore original files"
          hint="If a migration moved your transcripts into an archive."
        >
          <Button data-testid="open-restore" onClick={onRestore}>
            Restore…
          </Button>
        </Row>
      </ul>
      {exporting && <ExportDialog title="Export all chats" onClose={() => setExporting(false)} />}
    </>
  );
}
