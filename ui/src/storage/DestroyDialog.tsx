import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { refetchSessions } from "../api/events";
import type { Destroyed, DestroyTarget } from "../api/generated";
import { dryRunQuery, sessionQuery } from "../api/queries";
import { leaveChats } from "../app/navigation";
import { present } from "../app/overlay";
import { toast } from "../app/toast";
import { writeDraft } from "../chat/drafts";
import { FormDialog } from "../components/FormDialog";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { plural } from "../lib/format";
import { select } from "../sessions/selection";

export function askToDestroy(what: string, targets: DestroyTarget[]) {
  present((close) => <DestroyDialog what={what} targets={targets} onClose={close} />);
}

type Props = { what: string; targets: DestroyTarget[]; onClose: () => void };

function DestroyDialog({ what, targets, onClose }: Props) {
  const preview = useQuery(dryRunQuery("sessions.destroy", { targets }));
  const destroy = async () => {
    const { keys } = await call("sessions.destroy", { targets });
    for (const { key, sessionId } of targets) if (!sessionId) writeDraft(key, "");
    select([]);
    toast.set({ text: `Deleted ${what} for good.` });
    refetchSessions();
    await leaveChats([...keys, ...targets.map(({ key }) => key)]);
  };
  return (
    <FormDialog
      title={`Delete ${what} for good?`}
      verb="Delete for good"
      danger
      ready={preview.isSuccess}
      work={destroy}
      onClose={onClose}
    >
      <p className="muted">This cannot be undone, and no import will bring it back.</p>
      <Loaded result={preview}>{(plan) => <Plan plan={plan} />}</Loaded>
    </FormDialog>
  );
}

function Plan({ plan: { keys, sessions, messages, notes, backups, originals, forks } }: { plan: Destroyed }) {
  return (
    <div className="stack" data-testid="destroy-preview">
      <div className="stack-tight">
        <h3>What goes</h3>
        <ul className="points">
          <li>
            {plural(messages, "message")} in {plural(sessions, "session")}
            {keys.length > 1 && ` of ${plural(keys.length, "chat")}, counting subagents`}
          </li>
          {notes > 0 && <li>{plural(notes, "memory note")} saved from there</li>}
          {backups.length > 0 && <li>The copy in {plural(backups.length, "backup")}</li>}
        </ul>
      </div>
      {originals.length + forks.length > 0 && (
        <Notice tone="warning">
          <strong>These still hold the text, and are left alone:</strong>
          <ul className="points">
            {forks.map((key) => (
              <Fork key={key} sessionKey={key} />
            ))}
            {originals.map((path) => (
              <li key={path}>{path}</li>
            ))}
          </ul>
        </Notice>
      )}
      <p className="hint">Exports, backups kept elsewhere and files in the workspace are not touched.</p>
    </div>
  );
}

function Fork({ sessionKey }: { sessionKey: string }) {
  return <li>The fork “{useQuery(sessionQuery(sessionKey)).data?.title ?? sessionKey}”</li>;
}
