import { FileArchive, Flame, type LucideIcon, Trash2 } from "lucide-react";
import { useState } from "react";
import type { CleanupAction, CleanupItem, CleanupReason } from "../api/generated";
import { Pager } from "../components/Pager";
import { Row } from "../components/Row";
import { bytes, plural } from "../lib/format";

const PAGE = 8;

const ACTIONS: Record<CleanupAction, { icon: LucideIcon; badge: string; noun: string; fate: string }> = {
  destroy: { icon: Flame, badge: "Destroy", noun: "item", fate: "destroyed for good" },
  remove: { icon: Trash2, badge: "Remove", noun: "chat", fate: "removed, and can be restored" },
  archive: { icon: FileArchive, badge: "Compress", noun: "stray file", fate: "compressed" },
};

const REASONS: Record<CleanupReason, string> = {
  probe: "An old model probe",
  age: "Unused for too long",
  "cron-run": "An old scheduled run",
  cap: "Over the limit on chats",
  unreferenced: "No chat refers to it",
  retention: "Past the archive retention",
  budget: "Over the disk budget",
};

export function tally(steps: CleanupItem[], done: boolean): string {
  const sentences = Object.entries(ACTIONS).flatMap(([action, { noun, fate }]) => {
    const { length } = steps.filter((step) => step.action === action);
    const past = length === 1 ? "was" : "were";
    return length > 0 ? `${plural(length, noun)} ${done ? past : "would be"} ${fate}.` : [];
  });
  return sentences.join(" ");
}

/** What destroys comes first, so that it is never on a page that nobody turns to. */
export function CleanupSteps({ steps }: { steps: CleanupItem[] }) {
  const [offset, setOffset] = useState(0);
  const ordered = steps.toSorted((a, b) => Number(b.action === "destroy") - Number(a.action === "destroy"));
  return (
    <>
      <ul className="rows">
        {ordered
          .slice(offset, offset + PAGE)
          .map(({ action, reason, title, key, sessionId, file, bytes: size }) => (
            <Row
              key={`${action} ${key} ${sessionId} ${file}`}
              icon={ACTIONS[action].icon}
              label={title ?? key ?? file}
              hint={`${REASONS[reason]} · ${bytes(size)}`}
              data-testid="cleanup-step"
              data-action={action}
              data-level={action === "destroy" ? "error" : undefined}
            >
              <span className={action === "destroy" ? "badge badge-danger" : "badge"}>
                {ACTIONS[action].badge}
              </span>
            </Row>
          ))}
      </ul>
      <Pager offset={offset} size={PAGE} total={steps.length} onChange={setOffset} />
    </>
  );
}
