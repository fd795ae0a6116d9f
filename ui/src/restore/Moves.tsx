import { useState } from "react";
import type { OnlyInSqlite, Report } from "../api/generated";
import { Button } from "../components/Button";
import { Fold } from "../components/Fold";
import { ExportDialog } from "../export/ExportDialog";
import { plural } from "../lib/format";
import { Issues, Notes } from "../wizard/Issues";
import { Figures, Part } from "../wizard/Stage";
import { movesOf } from "./runs";

/** What a restore would do or, once `done`, did. */
export function Moves({ dir, report, done }: { dir: string; report: Report; done: boolean }) {
  const { moved, inPlace, conflicts, onlyInSqlite } = movesOf(report);
  return (
    <>
      <Figures
        figures={{
          [done ? "Moved back" : "To move back"]: moved.length,
          "Already in place": inPlace.length,
          Conflicts: conflicts.length,
        }}
      />
      {moved.length + inPlace.length > 0 && (
        <div>
          <Files files={moved} what={done ? "moved back" : "to move back"} />
          <Files files={inPlace} what="already in place" />
        </div>
      )}
      {conflicts.length > 0 && (
        <Part title="Conflicts, left as they are">
          <Notes
            notes={conflicts.map(({ reason, sourcePath, archivePath }) => ({
              text: reason,
              place: `${sourcePath}\nArchive: ${archivePath}`,
            }))}
          />
        </Part>
      )}
      <Issues title="Problems" report={report} />
      {onlyInSqlite.length > 0 && <LeftBehind dir={dir} chats={onlyInSqlite} />}
    </>
  );
}

function Files({ files, what }: { files: string[]; what: string }) {
  if (files.length === 0) return null;
  return (
    <Fold summary={`${plural(files.length, "file")} ${what}`}>
      <Notes notes={files.map((place) => ({ place }))} />
    </Fold>
  );
}

function LeftBehind({ dir, chats }: { dir: string; chats: OnlyInSqlite[] }) {
  const [exporting, setExporting] = useState(false);
  const needsImport = chats.some((chat) => chat.inOpenClaw);
  const title = `Export ${plural(chats.length, "chat")}`;
  return (
    <Part title="Only in SQLite">
      <div className="buttons">
        <span className="hint">An OpenClaw that reads the restored files will not see these.</span>
        <Button data-testid="export-sqlite-only" onClick={() => setExporting(true)}>
          {title}…
        </Button>
      </div>
      <Notes
        notes={chats.map(({ key, title, continued }) => ({
          text: `${title} (${continued ? "its later messages" : "the whole chat"})`,
          place: key,
        }))}
      />
      {exporting && (
        <ExportDialog
          title={title}
          keys={chats.map((chat) => chat.key)}
          importFirst={needsImport ? dir : undefined}
          onClose={() => setExporting(false)}
        >
          {needsImport && `Creel first imports a copy of the chats in ${dir}.`}
        </ExportDialog>
      )}
    </Part>
  );
}
