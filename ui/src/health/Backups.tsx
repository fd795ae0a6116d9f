import { useMutation, useQuery } from "@tanstack/react-query";
import { Archive, CircleCheck } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { BackupRestored } from "../api/generated";
import { queryClient } from "../api/queries";
import { Button } from "../components/Button";
import { FolderDialog } from "../components/FolderDialog";
import { Loaded, Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Row } from "../components/Row";
import { Section } from "../components/Section";
import { fullTime } from "../lib/time";
import { backupsQuery } from "./queries";
import { describeBackup, RestoreBackup } from "./RestoreBackup";

async function backUp(to?: string): Promise<string> {
  const { path } = await call("backup.create", { to });
  await queryClient.invalidateQueries(backupsQuery);
  return `Backed up to ${path}`;
}

export function Backups() {
  const list = useQuery(backupsQuery);
  const [asking, setAsking] = useState<"to" | "from">();
  const [restoring, setRestoring] = useState<string>();
  const [restored, setRestored] = useState<BackupRestored>();
  const create = useMutation({ mutationFn: () => backUp(), onMutate: () => setRestored(undefined) });
  const previous = restored?.previous?.agents.length ? restored.previous : undefined;

  const stopAsking = () => setAsking(undefined);
  const restoreFrom = async (folder: string) => {
    stopAsking();
    setRestoring(folder);
    return undefined;
  };
  const finish = (outcome: BackupRestored) => {
    create.reset();
    setRestoring(undefined);
    setRestored(outcome);
  };

  return (
    <Section title="Backups" lead="A backup holds every chat, but no settings or keys.">
      <div className="buttons">
        <Button data-testid="restore-elsewhere" onClick={() => setAsking("from")}>
          Restore from…
        </Button>
        <span className="grow" />
        <Button data-testid="back-up-to" onClick={() => setAsking("to")}>
          Back up to…
        </Button>
        <Button data-testid="back-up" disabled={create.isPending} onClick={() => create.mutate()}>
          {create.isPending && <Spinner />} Back up now
        </Button>
      </div>
      {create.error && <Notice tone="error">{create.error.message}</Notice>}
      {create.data && (
        <Notice tone="info" icon={CircleCheck}>
          {create.data}
        </Notice>
      )}
      {restored && (
        <Notice
          tone="info"
          icon={CircleCheck}
          action={
            previous && (
              <Button data-testid="undo-restore" onClick={() => setRestoring(previous.path)}>
                Undo…
              </Button>
            )
          }
        >
          Restored the backup of {fullTime(restored.restored.createdAt)}.
          {previous && " What it replaced is now a backup too; restoring that one undoes this."}
        </Notice>
      )}
      <Loaded
        result={list}
        empty={({ backups }) =>
          backups.length === 0 && <p className="hint">No backups in Creel's own folder yet.</p>
        }
      >
        {({ backups }) => (
          <ul className="rows">
            {backups.map((backup) => (
              <Row
                key={backup.path}
                data-testid="backup"
                icon={Archive}
                label={describeBackup(backup)}
                hint={backup.path}
              >
                <Button
                  data-testid="restore-backup"
                  aria-label={`Restore ${describeBackup(backup)}`}
                  onClick={() => setRestoring(backup.path)}
                >
                  Restore…
                </Button>
              </Row>
            ))}
          </ul>
        )}
      </Loaded>
      {asking === "to" && (
        <FolderDialog title="Back up to a folder" verb="Back up" work={backUp} onClose={stopAsking}>
          The backup becomes a new folder inside this one.
        </FolderDialog>
      )}
      {asking === "from" && (
        <FolderDialog title="Restore from a folder" verb="Check" work={restoreFrom} onClose={stopAsking}>
          Choose the folder that has <code>creel-backup.json</code> in it.
        </FolderDialog>
      )}
      {restoring && (
        <RestoreBackup from={restoring} onDone={finish} onClose={() => setRestoring(undefined)} />
      )}
    </Section>
  );
}
