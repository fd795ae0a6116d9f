import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Flame, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { RemovedChat } from "../api/generated";
import { openChat } from "../app/navigation";
import { perform } from "../app/toast";
import { Button, IconButton } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { Pager } from "../components/Pager";
import { Row } from "../components/Row";
import { Section } from "../components/Section";
import { bytes, plural, quoted } from "../lib/format";
import { fullTime } from "../lib/time";
import { lack } from "../remote/host";
import { restoreChat } from "../sessions/changes";
import { askToDestroy } from "./DestroyDialog";

const PAGE = 20;

const REASONS = new Map([
  ["deleted", "Deleted"],
  ["pruned", "Removed for its age"],
  ["capped", "Removed by the limit on chats"],
  ["budget", "Removed by the disk budget"],
  ["agent-deleted", "Its agent was deleted"],
  ["imported", "Deleted in OpenClaw"],
]);

async function destroyAll(total: number) {
  const { removed } = await call("sessions.removed", { limit: total });
  const targets = removed.map(({ key, sessionId }) => ({ key, sessionId }));
  askToDestroy(plural(targets.length, "removed chat"), targets);
  return undefined;
}

export function Removed() {
  const [offset, setOffset] = useState(0);
  const list = useQuery({
    queryKey: ["sessions", "removed", offset],
    queryFn: () => call("sessions.removed", { limit: PAGE, offset }),
    placeholderData: keepPreviousData,
  });
  if (offset > 0 && !list.isPlaceholderData && list.data?.removed.length === 0) setOffset(offset - PAGE);
  return (
    <Section title="Removed chats" lead="They stay searchable, and come back whole.">
      <Loaded
        result={list}
        empty={({ totalCount }) => totalCount === 0 && <p className="hint">Nothing has been removed.</p>}
      >
        {({ removed, totalCount }) => (
          <>
            <ul className="rows">
              {removed.map((chat) => (
                <Chat key={`${chat.key} ${chat.sessionId}`} chat={chat} />
              ))}
            </ul>
            <Pager offset={offset} size={PAGE} total={totalCount} onChange={setOffset} />
            {totalCount > 1 && !lack("sessions.destroy") && (
              <div className="buttons">
                <Button onClick={() => perform(() => destroyAll(totalCount))}>Delete all for good…</Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Chat({ chat }: { chat: RemovedChat }) {
  const { key, sessionId, title, reason } = chat;
  const facts = [
    REASONS.get(reason) ?? reason,
    fullTime(chat.removedAt),
    plural(chat.messageCount, "message"),
    bytes(chat.sizeBytes),
  ];
  return (
    <Row
      icon={Trash2}
      label={title}
      hint={facts.filter(Boolean).join(" · ")}
      data-testid="removed"
      data-key={key}
    >
      <Button
        variant="quiet"
        aria-label={`Read ${title}`}
        onClick={() => openChat(key, { sessionId, title })}
      >
        Read
      </Button>
      <Button
        aria-label={`Restore ${title}`}
        data-testid="restore"
        disabled={Boolean(lack("sessions.restore"))}
        onClick={() => perform(() => restoreChat(key, sessionId, title))}
      >
        Restore
      </Button>
      <IconButton
        icon={Flame}
        label={`Delete ${quoted(title)} for good…`}
        data-testid="destroy"
        disabled={Boolean(lack("sessions.destroy"))}
        onClick={() => askToDestroy(quoted(title), [{ key, sessionId }])}
      />
    </Row>
  );
}
