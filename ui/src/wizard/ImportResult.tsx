import { useQuery } from "@tanstack/react-query";
import { CircleCheck, RefreshCw, Settings, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Report, Totals } from "../api/generated";
import { settingsQuery } from "../api/queries";
import { Notice } from "../components/Notice";
import { Row } from "../components/Row";
import { WaysBack } from "../export/WaysBack";
import { count, plural } from "../lib/format";
import { keyWarning } from "../settings/keySource";
import { Issues } from "./Issues";
import type { Extras } from "./plan";
import { Figures, IMPORT_STAGES, Part, Stage } from "./Stage";

function headline(totals: Totals): string {
  if (totals.issues > 0) return `Imported, with ${plural(totals.issues, "problem")}`;
  const added = totals.importedEntries + totals.updatedEntries + totals.importedTranscriptEvents;
  return added > 0 ? "Your chats are here" : "Nothing new to import";
}

type Props = { report: Report; extras?: Extras; onRestore: () => void; children: ReactNode };

/** `children` are the buttons that lead on. The samples have no `extras`, and need no way back. */
export function ImportResult({ report, extras, onRestore, children }: Props) {
  const { totals } = report;
  const warning = keyWarning(useQuery(settingsQuery).data?.model);
  const taken = extras?.taken.join("; ");
  return (
    <Stage
      data-testid="import-result"
      stages={IMPORT_STAGES}
      at="Report"
      title={headline(totals)}
      clean={totals.issues === 0}
      buttons={children}
    >
      <Figures
        figures={{
          "Chats added": totals.importedEntries,
          Transcripts: totals.importedTranscripts,
          Records: totals.importedTranscriptEvents,
          Problems: totals.issues,
        }}
      />
      <ul className="rows">
        <Row
          icon={CircleCheck}
          data-level="ok"
          data-testid="import-verified"
          label={`Verified: ${plural(totals.validatedEntries, "chat")} in the store, and ${count(totals.validatedTranscriptEvents)} of ${plural(totals.importedTranscriptEvents, "new record")} read back from disk.`}
        />
        {taken && <Row icon={Settings} label="Settings were brought over." hint={taken} />}
        {extras?.following && (
          <Row
            icon={RefreshCw}
            label="Creel keeps following this folder."
            hint="You can stop that on the Health page."
          />
        )}
      </ul>
      {extras?.failures.map((failure) => (
        <Notice key={failure} tone="error">
          {failure}
        </Notice>
      ))}
      {taken && warning && <Notice tone="warning">{warning.full}</Notice>}
      <Issues title="Problems, and what was done" report={report} />
      {extras && (
        <Part title="The way back">
          <WaysBack onRestore={onRestore}>
            <Row
              icon={ShieldCheck}
              label="OpenClaw's files are unchanged, so it runs as before."
              hint={extras.from}
            />
          </WaysBack>
        </Part>
      )}
    </Stage>
  );
}
