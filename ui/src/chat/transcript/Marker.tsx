import { FoldVertical, GitBranch, Info, RotateCcw } from "lucide-react";
import { memo } from "react";
import type { HistoryMessage, MessageMeta } from "../../api/generated";
import { Fold } from "../../components/Fold";
import { count } from "../../lib/format";
import { Markdown } from "../../markdown/Markdown";
import { contentOf } from "./content";

const KINDS = new Map([
  ["compaction", { icon: FoldVertical, label: "Compacted" }],
  ["reset", { icon: RotateCcw, label: "Chat reset: the model starts afresh here" }],
  ["branch_summary", { icon: GitBranch, label: "Summary of another branch" }],
]);

function tokenChange({ tokensBefore: before, tokensAfter: after }: MessageMeta): string {
  if (!before) return "";
  return after ? `${count(before)} → ${count(after)} tokens` : `from ${count(before)} tokens`;
}

export const Marker = memo(function Marker({ message, found }: { message: HistoryMessage; found: boolean }) {
  const meta = message.__openclaw;
  const { icon: Icon, label } = KINDS.get(meta.kind ?? "") ?? { icon: Info, label: meta.kind };
  const marks = { "data-testid": `${meta.kind}-marker`, "data-highlighted": found || undefined };
  const title = (
    <>
      <Icon />
      <strong>{meta.withoutModel ? `${label} without a model` : label}</strong>
      {tokenChange(meta)}
    </>
  );
  if (!meta.summary) {
    return (
      <div className="divider" {...marks}>
        {title}
      </div>
    );
  }
  return (
    <Fold className="marker" summary={title} startOpen={found} {...marks}>
      {meta.kind === "compaction" && (
        <p className="hint">
          The model reads this summary in place of the older messages. They all stay stored.
          {meta.withoutModel && ` No model wrote it. ${meta.withoutModel}`}
        </p>
      )}
      <Markdown text={meta.summary} />
    </Fold>
  );
});

export function Note({ message, found }: { message: HistoryMessage; found: boolean }) {
  return (
    <p className="note hint selectable" role="note" data-testid="note" data-highlighted={found || undefined}>
      <Info /> {contentOf(message).text}
    </p>
  );
}
