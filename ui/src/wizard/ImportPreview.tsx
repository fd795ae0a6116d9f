import { Database, ShieldCheck } from "lucide-react";
import { failedWith } from "../api/client";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { Notice } from "../components/Notice";
import { Row } from "../components/Row";
import { plural } from "../lib/format";
import { Issues } from "./Issues";
import { dismissImport, importPlan, revisePlan } from "./importJob";
import type { Plan } from "./plan";
import { SettingsOffer } from "./SettingsOffer";
import { Figures, IMPORT_STAGES, Part, Stage } from "./Stage";
import { describeSource, RunningNotice } from "./source";

export function ImportPreview({ plan, stoppedBy }: { plan: Plan; stoppedBy?: Error }) {
  const { source, preview, followed } = plan;
  const { totals, targets } = preview;
  const hasNews = totals.importedEntries + totals.updatedEntries + totals.importedTranscriptEvents > 0;
  const [store, ...otherStores] = targets.map((target) => target.sqlitePath);
  const replaces = followed && followed !== source.path ? ` This ends following ${followed}.` : "";
  const chosen = [
    plan.ticked.length > 0 && plural(plan.ticked.length, "settings group"),
    plan.follow && "following",
  ];

  return (
    <Stage
      data-testid="import-preview"
      stages={IMPORT_STAGES}
      at="Preview"
      title={hasNews ? "What the import will add" : "Creel already has all of these chats"}
      buttons={
        <>
          <span className="hint">{["Chats", ...chosen].filter(Boolean).join(" + ")}</span>
          <Button onClick={dismissImport}>Back</Button>
          <Button variant="primary" data-testid="wizard-import" onClick={() => importPlan(plan)}>
            {stoppedBy ? "Finish the import" : "Import"}
          </Button>
        </>
      }
    >
      {stoppedBy && (
        <Notice tone={failedWith(stoppedBy, "CANCELLED") ? "info" : "error"}>{stoppedBy.message}</Notice>
      )}
      <Figures
        figures={{
          "New chats": totals.importedEntries,
          Transcripts: totals.importedTranscripts,
          Records: totals.importedTranscriptEvents,
          Problems: totals.issues,
        }}
      />
      <ul className="rows" aria-label="What happens to which files">
        <Row
          icon={ShieldCheck}
          label={`${source.path} is only read. Nothing in it changes.`}
          hint={describeSource(source)}
        />
        <Row
          icon={Database}
          label="Copies go to Creel's own store."
          hint={
            otherStores.length > 0
              ? `${store}, and ${plural(otherStores.length, "other")}: one for each agent`
              : store
          }
        />
      </ul>
      {source.running && <RunningNotice />}
      <Choice
        type="checkbox"
        data-testid="wizard-follow"
        label="Keep following this folder"
        hint={`Go on using OpenClaw, and what it writes appears here while Creel runs.${replaces}`}
        checked={plan.follow}
        onChange={(event) => revisePlan({ follow: event.target.checked })}
      />
      <Issues title="Problems found, and how the import deals with them" report={preview} />
      {(plan.groups.length > 0 || plan.offerProblem) && (
        <Part title="Settings to bring over">
          <SettingsOffer plan={plan} />
        </Part>
      )}
    </Stage>
  );
}
