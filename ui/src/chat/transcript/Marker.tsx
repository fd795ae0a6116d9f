import { FoldVertical, GitBranch, Info, RotateCcw, Undo2 } from "lucide-react";
import { memo, use } from "react";
import type { HistoryMessage } from "../../api/generated";
import { showCompaction } from "../../compaction/CompactionDialog";
import { Button } from "../../components/Button";
import { Fold } from "../../components/Fold";
import { tokenChange } from "../../lib/format";
import { Markdown } from "../../markdown/Markdown";
import { lack } from "../../remote/host";
import { forbids } from "../../web/access";
import { contentOf } from "./content";
import { FeedContext } from "./MessageMenu";

const KINDS = new Map([
  ["compaction", { icon: FoldVertical, label: "Compacted" }],
  ["reset", { icon: RotateCcw, label: "Chat reset: the model starts afresh here" }],
  ["branch_summary", { icon: GitBranch, label: "Summary of another branch" }],
]);

type Props = { message: HistoryMessage; found: boolean };

export const Marker = memo(function Marker({ message, found, withdrawn }: Props & { withdrawn: boolean }) {
  const feed = use(FeedContext);
  const meta = message.__openclaw;
  if (withdrawn) {
    return (
      <div className="divider" data-testid="withdrawn-marker">
        <Undo2 /> A compaction that was undone or edited
      </div>
    );
  }
  const { icon: Icon, label } = KINDS.get(meta.kind ?? "") ?? { icon: Info, label: meta.kind };
  const marks = { "data-testid": `${meta.kind}-marker`, "data-highlighted": found || undefined };
  const title = (
    <>
      <Icon />
      <strong>{meta.withoutModel ? `${label} without a model` : label}</strong>
      {tokenChange(meta.tokensBefore, meta.tokensAfter)}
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
      {meta.kind === "compaction" && feed && !lack("compaction.list") && (
        <div className="buttons">
          <Button onClick={() => showCompaction(feed.key, meta.id)}>
            {forbids("compaction.edit") ? "The cut…" : "The cut, Edit and Undo…"}
          </Button>
        </div>
      )}
    </Fold>
  );
});

export function Note({ message, found }: Props) {
  return (
    <p className="note hint selectable" role="note" data-testid="note" data-highlighted={found || undefined}>
      <Info /> {contentOf(message).text}
    </p>
  );
}
