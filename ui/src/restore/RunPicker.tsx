import { useQuery } from "@tanstack/react-query";
import { ArchiveRestore } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { RunSummary } from "../api/generated";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { FolderDialog } from "../components/FolderDialog";
import { Empty, Loaded } from "../components/Loaded";
import { plural } from "../lib/format";
import { Stage } from "../wizard/Stage";
import { RESTORE_STAGES, runTitle } from "./runs";

type Props = {
  /** Creel's state folder and OpenClaw's usual places if absent. */
  dir: string | undefined;
  onDir: (dir: string | undefined) => void;
  onPick: (run: RunSummary, isLatest: boolean) => void;
  onBack: () => void;
};

export function RunPicker({ dir, onDir, onPick, onBack }: Props) {
  const found = useQuery({
    queryKey: ["runs", dir],
    queryFn: () => call("migration.runs", { dir }),
    gcTime: 0,
  });
  const [picked, setPicked] = useState<RunSummary>();
  const [asking, setAsking] = useState(false);
  const runs = found.data?.runs ?? [];
  const run = runs.find((other) => other === picked) ?? runs[0];

  const lookIn = async (folder: string) => {
    if ((await call("migration.runs", { dir: folder })).runs.length === 0) {
      throw new Error(`No migration has run in ${folder}. Choose the folder that has "agents" in it.`);
    }
    onDir(folder);
    setAsking(false);
    return undefined;
  };

  return (
    <Stage
      data-testid="restore-runs"
      stages={RESTORE_STAGES}
      at="Choose"
      title="Which migration do you want to undo?"
      buttons={
        <>
          <Button data-testid="restore-folder" onClick={() => setAsking(true)}>
            Another folder…
          </Button>
          {dir && <Button onClick={() => onDir(undefined)}>Usual places</Button>}
          <span className="hint" />
          <Button data-testid="restore-back" onClick={onBack}>
            Back
          </Button>
          <Button
            variant="primary"
            data-testid="restore-next"
            disabled={!run}
            onClick={() => run && onPick(run, run === runs.find((other) => other.dir === run.dir))}
          >
            Preview
          </Button>
        </>
      }
    >
      <p className="muted">
        A migration in place, by OpenClaw or by Creel, moves transcripts into an archive. Restoring moves them
        back, so that an older OpenClaw can read them.
      </p>
      <Loaded
        result={found}
        empty={() =>
          runs.length === 0 && (
            <Empty icon={ArchiveRestore} title="Nothing to restore">
              No migration has moved files in the usual places. An import by copy never does.
            </Empty>
          )
        }
      >
        {() => (
          <div className="choices" role="radiogroup" aria-label="Migration runs">
            {runs.map((other) => (
              <Choice
                key={`${other.dir} ${other.runId}`}
                name="run"
                label={
                  <>
                    {runTitle(other)} <span className="badge">{other.status}</span>
                  </>
                }
                hint={`${other.dir} · ${plural(other.files, "file")} · ${plural(other.agents.length, "agent")}`}
                checked={other === run}
                onChange={() => setPicked(other)}
              />
            ))}
          </div>
        )}
      </Loaded>
      {asking && (
        <FolderDialog
          title="Look in another folder"
          verb="Look"
          work={lookIn}
          onClose={() => setAsking(false)}
        >
          Choose a state folder. It may have been moved or copied since its migration.
        </FolderDialog>
      )}
    </Stage>
  );
}
