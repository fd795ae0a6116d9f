import { useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useState } from "react";
import { call } from "../api/client";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { FolderField } from "../components/FolderField";
import { Loaded } from "../components/Loaded";
import { useStore } from "../lib/store";
import { previewFolder, typedFolder } from "./importJob";
import { describeSource, RunningNotice } from "./source";

/** `children` is the outcome of the last attempt. */
export function SourceForm({ children }: { children: ReactNode }) {
  const detected = useQuery({ queryKey: ["detect"], queryFn: () => call("import.detect", {}) });
  const folder = useStore(typedFolder);
  const [picked, setPicked] = useState(0);

  const sources = detected.data?.sources ?? [];
  const source = folder.trim() ? undefined : sources[picked];
  const from = source?.path ?? folder.trim();
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (from) previewFolder(from);
  };

  return (
    <form className="card stack" onSubmit={submit}>
      <h2>Import from OpenClaw</h2>
      <Loaded
        result={detected}
        empty={() =>
          sources.length === 0 && <p className="muted">No OpenClaw history is in the usual places.</p>
        }
      >
        {() => (
          <div className="choices" role="radiogroup" aria-label="Histories found on this computer">
            {sources.map((found, index) => (
              <Choice
                key={found.path}
                name="source"
                label={found.path}
                hint={describeSource(found)}
                checked={found === source}
                onChange={() => {
                  setPicked(index);
                  typedFolder.set("");
                }}
              />
            ))}
          </div>
        )}
      </Loaded>
      <FolderField
        pickerTitle="Choose OpenClaw's folder"
        label={sources.length > 0 ? "Or another folder" : "OpenClaw's folder"}
        placeholder="~/.openclaw"
        data-testid="wizard-path"
        value={folder}
        onChange={typedFolder.set}
      />
      {source?.running && <RunningNotice />}
      {children}
      <div className="buttons">
        <span className="hint with-icon">
          <ShieldCheck /> Creel only reads this folder. Nothing in it changes.
        </span>
        <Button type="submit" variant="primary" data-testid="wizard-preview" disabled={!from}>
          Preview import
        </Button>
      </div>
    </form>
  );
}
