import { Scissors } from "lucide-react";
import type { Cut, MessageBrief } from "../api/generated";
import { Ranking } from "../charts/Ranking";
import { Fold } from "../components/Fold";
import { briefLabel, rankingOf } from "../inspector/messages";
import { count, plural } from "../lib/format";

type Props = { cut: Cut; onOpen?: (messageId: string) => void };

/** The messages on both sides of a compaction's cut, and the largest of those that leave. */
export function CutView({
  cut: { lastLeft, firstKept, leftMessages, leftTokens, largestLeft },
  onOpen,
}: Props) {
  const side = (name: string, message: MessageBrief | undefined, otherwise: string) => (
    <button
      type="button"
      className="line-link"
      disabled={!message || !onOpen}
      onClick={() => message && onOpen?.(message.messageId)}
    >
      <span className="hint">{name}</span>
      <span className="truncate">{message ? briefLabel(message) : otherwise}</span>
    </button>
  );
  return (
    <div className="cut" data-testid="cut">
      <Fold summary={`Out of the context: ${plural(leftMessages, "message")}, ${count(leftTokens)} tokens`}>
        <Ranking
          label="The largest of them, in tokens"
          entries={rankingOf(largestLeft, onOpen)}
          format={count}
        />
      </Fold>
      {side("Last out", lastLeft, "Only the summary before this one")}
      <div className="divider">
        <Scissors /> The cut
      </div>
      {side("First kept", firstKept, "Nothing is kept word for word")}
    </div>
  );
}
