import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { call } from "../api/client";
import type { Backup, BackupRestored } from "../api/generated";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Loaded, Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { bytes, plural } from "../lib/format";
import { fullTime } from "../lib/time";
import { recheck } from "./queries";

export function describeBackup({ path, createdAt, sessions, bytes: size }: Backup): string {
  const kind = /[\\/]before-restore-[^\\/]*$/.test(path) ? " · from before a restore" : "";
  return `${fullTime(createdAt)} · ${plural(sessions, "chat")} · ${bytes(size)}${kind}`;
}

type Props = { from: string; onDone: (outcome: BackupRestored) => void; onClose: () => void };

/** Checks a backup, then asks before it replaces the stores. */
export function RestoreBackup({ from, onDone, onClose }: Props) {
  const check = useQuery({
    queryKey: ["backup", from],
    queryFn: () => call("backup.restore", { from, dryRun: true }),
    gcTime: 0,
  });
  const restore = useMutation({
    mutationFn: () => call("backup.restore", { from }),
    onSuccess: onDone,
    onSettled: recheck,
  });
  return (
    <Dialog title="Restore this backup?" onClose={onClose}>
      <div className="stack">
        <p className="muted">
          Your chats go back to how they were then, and replies under way are stopped. What is replaced is
          kept as a backup, so you can undo this.
        </p>
        <Loaded result={check}>
          {({ restored }) => (
            <Notice tone="info" icon={CircleCheck}>
              {`The backup is sound.\n${describeBackup(restored)}`}
            </Notice>
          )}
        </Loaded>
        {restore.error && <Notice tone="error">{restore.error.message}</Notice>}
        <div className="buttons">
          <Button onClick={onClose}>{restore.isPending ? "Close" : "Cancel"}</Button>
          <Button
            variant="primary"
            data-testid="restore-backup-confirm"
            disabled={!check.isSuccess || restore.isPending}
            onClick={() => restore.mutate()}
          >
            {restore.isPending && <Spinner />} Restore
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
