import { useQuery } from "@tanstack/react-query";
import { Check, ChevronDown, CornerLeftUp, GitBranch } from "lucide-react";
import { call } from "../../api/client";
import type { Branch, SessionRow } from "../../api/generated";
import { sessionQuery } from "../../api/queries";
import { openChat } from "../../app/navigation";
import { Button } from "../../components/Button";
import { type MenuItem, openMenu } from "../../components/Menu";
import { plural } from "../../lib/format";
import { fullTime } from "../../lib/time";
import { forbids } from "../../web/access";
import { switchBranch } from "./moves";

/** By `sessions.branches.list`. */
const MOST_LISTED = 100;

function tieToParent({ kind, forkedFromParent }: SessionRow): string {
  if (kind === "subagent") return "Subagent of";
  if (kind === "cron") return "A run of";
  return forkedFromParent ? "Forked from" : "Started from";
}

/** Where the chat came from, and its other branches. Most chats have neither, and then it takes no room. */
export function Relations({ row, running }: { row: SessionRow; running: boolean }) {
  const { key: sessionKey, parentSessionKey } = row;
  const parent = useQuery({
    ...sessionQuery(parentSessionKey ?? ""),
    enabled: Boolean(parentSessionKey),
  }).data;
  const { data: branches = [] } = useQuery({
    queryKey: ["chat", sessionKey, "branches"],
    queryFn: async () => (await call("sessions.branches.list", { sessionKey })).branches,
  });
  const others = branches.filter(({ active }) => !active).length;
  if (!parent && others === 0) return null;

  const itemOf = ({ leafEntryId, headline, messageCount, updatedAt, active }: Branch): MenuItem => ({
    id: `branch-${leafEntryId}`,
    icon: active ? Check : GitBranch,
    label: headline || "The start of the session",
    hint: [active && "Shown", plural(messageCount, "message"), fullTime(Date.parse(updatedAt))]
      .filter(Boolean)
      .join(" · "),
    run: () => active || switchBranch(sessionKey, leafEntryId),
  });
  return (
    <div className="relations">
      {parent && (
        <Button variant="quiet" data-testid="parent" onClick={() => openChat(parent.key)}>
          <CornerLeftUp /> {tieToParent(row)} <strong className="truncate">{parent.title}</strong>
        </Button>
      )}
      {others > 0 && (
        <Button
          variant="quiet"
          aria-haspopup="menu"
          data-testid="branches"
          disabled={running || forbids("sessions.branches.switch")}
          onClick={(event) => openMenu(event.currentTarget, "Branches", [branches.map(itemOf)])}
        >
          <GitBranch />{" "}
          {others === 1 ? "1 other branch" : `${others}${others < MOST_LISTED ? "" : "+"} other branches`}{" "}
          <ChevronDown />
        </Button>
      )}
    </div>
  );
}
