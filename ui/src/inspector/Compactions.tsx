import { useQuery } from "@tanstack/react-query";
import { run } from "../app/actions";
import { showCompaction } from "../compaction/CompactionDialog";
import { undoCompaction } from "../compaction/steps";
import { Button } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { tokenChange } from "../lib/format";
import { useNow } from "../lib/hooks";
import { listTime } from "../lib/time";
import { forbids } from "../web/access";
import { Part } from "./Part";
import { compactionsQuery } from "./queries";

export function Compactions({ sessionKey, canCompact }: { sessionKey: string; canCompact: boolean }) {
  const list = useQuery(compactionsQuery(sessionKey));
  const now = useNow();
  const inForce = list.data?.find(({ inForce }) => inForce);
  return (
    <Part title="Compactions">
      <Loaded result={list} empty={({ length }) => length === 0 && <p className="hint">None yet.</p>}>
        {(compactions) =>
          compactions.map(({ id, timestamp, tokensBefore, tokensAfter }) => (
            <button
              key={id}
              type="button"
              className="line-link"
              data-testid="compaction"
              onClick={() => showCompaction(sessionKey, id)}
            >
              <span className="truncate grow">{tokenChange(tokensBefore, tokensAfter) || "Compacted"}</span>
              <span className="hint">{listTime(timestamp, now)}</span>
            </button>
          ))
        }
      </Loaded>
      <div className="field-line">
        {canCompact && !forbids("sessions.compact") && (
          <Button data-testid="preview-compaction" onClick={() => run("compact")}>
            Preview…
          </Button>
        )}
        {inForce && !forbids("compaction.undo") && (
          <Button data-testid="undo-compaction" onClick={() => undoCompaction(sessionKey, inForce.id)}>
            Undo the last
          </Button>
        )}
      </div>
    </Part>
  );
}
