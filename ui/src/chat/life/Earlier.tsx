import { queryOptions, useQuery } from "@tanstack/react-query";
import { Flame, History } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/client";
import type { EarlierSession, SessionRow } from "../../api/generated";
import { openChat } from "../../app/navigation";
import { present } from "../../app/overlay";
import { Button, IconButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { Pager } from "../../components/Pager";
import { Row } from "../../components/Row";
import { plural } from "../../lib/format";
import { fullTime } from "../../lib/time";
import { askToDestroy } from "../../storage/DestroyDialog";
import { forbids } from "../../web/access";
import { resumeSession } from "./moves";

const PAGE = 20;

const ENDINGS = new Map([
  ["new", "a new session"],
  ["reset", "a reset"],
  ["daily", "the daily reset"],
  ["idle", "the idle limit"],
  ["resume", "resuming another"],
  ["compaction", "a compaction"],
]);

const earlierQuery = ({ key, sessionId }: SessionRow) =>
  queryOptions({
    queryKey: ["chat", key, "earlier", sessionId],
    queryFn: async () => (await call("sessions.earlier", { key })).sessions,
  });

const read = (row: SessionRow, { sessionId, messageId }: EarlierSession) =>
  openChat(row.key, { sessionId, messageId, title: row.title });

export const showEarlier = (row: SessionRow) =>
  present((close) => <EarlierDialog row={row} onClose={close} />);

/** Stands where a session begins, so that a fresh one never looks as if the history were lost. */
export function EarlierPointer({ row }: { row: SessionRow }) {
  const sessions = useQuery(earlierQuery(row)).data ?? [];
  const [last] = sessions;
  if (!last) return null;
  const buttons = (
    <>
      <Button data-testid="read-last" onClick={() => read(row, last)}>
        Read the last
      </Button>
      <Button data-testid="show-earlier" onClick={() => showEarlier(row)}>
        Show all
      </Button>
    </>
  );
  return (
    <div className="earlier-pointer" data-testid="earlier-pointer">
      <Notice tone="info" icon={History} action={buttons}>
        This chat has {plural(sessions.length, "earlier session")}.
      </Notice>
    </div>
  );
}

/** `replaced` is the session that was on screen before this one. */
export function ResetNotice({ row, replaced }: { row: SessionRow; replaced: string }) {
  const ended = useQuery(earlierQuery(row)).data?.find(({ sessionId }) => sessionId === replaced);
  if (ended?.endedBy !== "daily" && ended?.endedBy !== "idle") return null;
  return (
    <div data-testid="reset-notice">
      <Notice
        tone="warning"
        action={<Button onClick={() => resumeSession(row, ended)}>Go back to it</Button>}
      >
        A message came in after {ENDINGS.get(ended.endedBy)} and began a new session. The one you were reading
        is kept.
      </Notice>
    </div>
  );
}

function EarlierDialog({ row, onClose }: { row: SessionRow; onClose: () => void }) {
  const earlier = useQuery(earlierQuery(row));
  const [offset, setOffset] = useState(0);
  const none = (
    <p className="muted">There is none. After a new session or a reset, the one before is kept here.</p>
  );
  return (
    <Dialog title="Earlier sessions" wide onClose={onClose}>
      <Loaded result={earlier} empty={(sessions) => sessions.length === 0 && none}>
        {(sessions) => (
          <div className="stack-tight">
            <p className="muted">
              Resuming one makes it the current session, and keeps the current one here.
            </p>
            <ul className="rows">
              {sessions.slice(offset, offset + PAGE).map((session) => (
                <Session
                  key={`${session.sessionId} ${session.messageId}`}
                  row={row}
                  session={session}
                  onLeave={onClose}
                />
              ))}
            </ul>
            <Pager offset={offset} size={PAGE} total={sessions.length} onChange={setOffset} />
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

type SessionProps = { row: SessionRow; session: EarlierSession; onLeave: () => void };

function Session({ row, session, onLeave }: SessionProps) {
  const { sessionId, messageId, title, lastMessageAt, messageCount, endedBy = "" } = session;
  const name = `the session of ${fullTime(lastMessageAt)}`;
  const ending = ENDINGS.has(endedBy) && `ended by ${ENDINGS.get(endedBy)}`;
  const leaveTo = (step: typeof read) => () => {
    onLeave();
    step(row, session);
  };
  return (
    <Row
      icon={History}
      label={title ?? "Untitled"}
      hint={[fullTime(lastMessageAt), plural(messageCount, "message"), ending].filter(Boolean).join(" · ")}
      data-testid="earlier-session"
    >
      <Button variant="quiet" aria-label={`Read ${name}`} data-testid="read" onClick={leaveTo(read)}>
        Read
      </Button>
      {!forbids("sessions.resume") && (
        <Button aria-label={`Resume ${name}`} data-testid="resume" onClick={leaveTo(resumeSession)}>
          Resume
        </Button>
      )}
      {/* Sessions that share a transcript can only go together. */}
      {!messageId && !forbids("sessions.destroy") && (
        <IconButton
          icon={Flame}
          label={`Delete ${name} for good…`}
          data-testid="destroy"
          onClick={() => askToDestroy(name, [{ key: row.key, sessionId }])}
        />
      )}
    </Row>
  );
}
