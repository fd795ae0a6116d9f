import type { Issue, Report } from "../api/generated";
import { CopyButton } from "../components/CopyButton";
import { Fold } from "../components/Fold";
import { count, plural } from "../lib/format";
import { Part } from "./Stage";

const MOST_LISTED = 200;

type Note = { text?: string; place: string };

const noteOf = ({ message, file, line }: Issue): Note => ({
  text: message,
  place: line ? `${file}, line ${line}` : file,
});

/** A report's problems, and apart from them its remarks. */
export function Issues({ title, report: { targets } }: { title: string; report: Report }) {
  const issues = targets.flatMap((target) => target.issues);
  const remarks = targets.flatMap((target) => target.remarks);
  return (
    <>
      {issues.length > 0 && (
        <Part title={title}>
          <Notes notes={issues.map(noteOf)} />
        </Part>
      )}
      {remarks.length > 0 && (
        <Fold summary={plural(remarks.length, "harmless remark")}>
          <Notes notes={remarks.map(noteOf)} />
        </Fold>
      )}
    </>
  );
}

export function Notes({ notes }: { notes: Note[] }) {
  const all = notes.map(({ place, text }) => (text ? `${place}: ${text}` : place)).join("\n");
  return (
    <div className="issues">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls a list by keyboard only if it takes the focus */}
      <ul className="selectable" tabIndex={0}>
        {notes.slice(0, MOST_LISTED).map(({ text, place }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a report never changes
          <li key={index} data-testid="note">
            {text}
            <code className="hint">{place}</code>
          </li>
        ))}
        {notes.length > MOST_LISTED && (
          <li>And {count(notes.length - MOST_LISTED)} more. Copy the list for all.</li>
        )}
      </ul>
      <CopyButton text={all} label="Copy the list" />
    </div>
  );
}
