import { CircleCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Issue, Report } from "../api/generated";
import { CopyButton } from "../components/CopyButton";
import { Fold } from "../components/Fold";
import { count, plural } from "../lib/format";

const MOST_LISTED = 200;

function headline({ totals }: Report): string {
  if (totals.issues > 0) return `Imported, with ${plural(totals.issues, "issue")}`;
  const added = totals.importedEntries + totals.importedTranscriptEvents;
  return added > 0 ? "Your chats are here" : "Nothing new to import";
}

/** `children` are the buttons that lead on. */
export function ImportResult({ report, children }: { report: Report; children: ReactNode }) {
  const { totals, targets } = report;
  const issues = targets.flatMap((target) => target.issues);
  const remarks = targets.flatMap((target) => target.remarks);
  const figures = {
    "Chats added": totals.importedEntries,
    Transcripts: totals.importedTranscripts,
    Records: totals.importedTranscriptEvents,
    Issues: totals.issues,
  };

  return (
    <section className="card stack" data-testid="import-result">
      <h2 className="with-icon import-headline" data-clean={totals.issues === 0}>
        {totals.issues === 0 ? <CircleCheck /> : <TriangleAlert />} {headline(report)}
      </h2>
      <dl className="figures">
        {Object.entries(figures).map(([label, figure]) => (
          <div key={label}>
            <dt className="hint">{label}</dt>
            <dd>{count(figure)}</dd>
          </div>
        ))}
      </dl>
      {issues.length > 0 && <Issues issues={issues} />}
      {remarks.length > 0 && (
        <Fold summary={plural(remarks.length, "harmless remark")}>
          <Issues issues={remarks} />
        </Fold>
      )}
      <div className="buttons">
        <span className="hint">Nothing in the source was changed.</span>
        {children}
      </div>
    </section>
  );
}

const place = ({ file, line }: Issue) => (line ? `${file}, line ${line}` : file);

function Issues({ issues }: { issues: Issue[] }) {
  const text = issues.map((issue) => `${place(issue)}: ${issue.message}`).join("\n");
  return (
    <div className="issues">
      <ul className="selectable">
        {issues.slice(0, MOST_LISTED).map((issue, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a report never changes
          <li key={index}>
            {issue.message}
            <code className="hint">{place(issue)}</code>
          </li>
        ))}
        {issues.length > MOST_LISTED && (
          <li>And {count(issues.length - MOST_LISTED)} more. Copy the list for all.</li>
        )}
      </ul>
      <CopyButton text={text} label="Copy the list" />
    </div>
  );
}
