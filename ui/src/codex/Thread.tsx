import { Archive, MessagesSquare, Pin, PinOff } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { CodexThread } from "../api/generated";
import { queryClient } from "../api/queries";
import { present } from "../app/overlay";
import { perform, toast } from "../app/toast";
import { Button, IconButton } from "../components/Button";
import { Choice } from "../components/Choice";
import { FormDialog } from "../components/FormDialog";
import { Row } from "../components/Row";
import { quoted } from "../lib/format";
import { fullTime } from "../lib/time";

export const THREADS = ["codex", "threads"];

const STATES = new Map([
  ["active", "Running"],
  ["systemError", "Failed"],
]);

/** A refusal too may mean that the list is stale. */
async function change(request: Promise<unknown>): Promise<undefined> {
  await request.finally(() => queryClient.invalidateQueries({ queryKey: THREADS }));
}

const unarchive = (threadId: string) => change(call("codex.threads.unarchive", { threadId }));

export function Thread({ thread }: { thread: CodexThread }) {
  const { threadId, title, pinned, archived } = thread;
  const [state, name] = [STATES.get(thread.status), quoted(title)];
  return (
    <Row
      icon={pinned ? Pin : MessagesSquare}
      label={
        <>
          <bdi>{title}</bdi> {pinned && <span className="badge">Pinned</span>}{" "}
          {state && <span className="badge">{state}</span>}
        </>
      }
      hint={`${fullTime(thread.updatedAt)} · ${thread.cwd}`}
      data-testid="thread"
      data-id={threadId}
    >
      {archived ? (
        <Button
          aria-label={`Unarchive ${name}`}
          data-testid="unarchive"
          onClick={() => perform(() => unarchive(threadId))}
        >
          Unarchive
        </Button>
      ) : (
        <>
          <IconButton
            icon={pinned ? PinOff : Pin}
            label={`${pinned ? "Unpin" : "Pin"} ${name}`}
            data-testid="pin"
            onClick={() => perform(() => change(call("codex.threads.pin", { threadId, pinned: !pinned })))}
          />
          <IconButton
            icon={Archive}
            label={`Archive ${name}…`}
            data-testid="archive"
            onClick={() => present((close) => <ArchiveDialog thread={thread} onClose={close} />)}
          />
        </>
      )}
    </Row>
  );
}

function ArchiveDialog({
  thread: { threadId, title },
  onClose,
}: {
  thread: CodexThread;
  onClose: () => void;
}) {
  const [isSure, setSure] = useState(false);
  const work = async () => {
    await change(call("codex.threads.archive", { threadId, confirmNoOtherRunner: isSure }));
    toast.set({ text: `Archived ${quoted(title)}.`, undo: () => unarchive(threadId) });
  };
  return (
    <FormDialog
      title={`Archive ${quoted(title)}?`}
      verb="Archive"
      ready={isSure}
      work={work}
      onClose={onClose}
    >
      <p>It leaves the list in every Codex client. A Creel chat that used it goes on in a new thread.</p>
      <Choice
        type="checkbox"
        label="No other Codex is using this thread"
        hint="Creel cannot see a turn that runs in a terminal, an editor or the Codex app."
        data-testid="no-other-runner"
        checked={isSure}
        onChange={(event) => setSure(event.target.checked)}
      />
    </FormDialog>
  );
}
