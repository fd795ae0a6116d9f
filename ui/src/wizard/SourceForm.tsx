import { useMutation, useQuery } from "@tanstack/react-query";
import { FolderOpen, ShieldCheck } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useState } from "react";
import { call, shell } from "../api/client";
import type { FoundSource } from "../api/generated";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { Field } from "../components/Field";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { bytes, plural } from "../lib/format";
import { useStore } from "../lib/store";
import { importFolder, typedFolder } from "./importJob";

function describe(source: FoundSource): string {
  const facts = [
    plural(source.sessions, "chat"),
    plural(source.agents.length, "agent"),
    bytes(source.bytes),
    source.era,
  ];
  return facts.join(" · ");
}

/** `children` is the outcome of the last attempt. */
export function SourceForm({ children }: { children: ReactNode }) {
  const detected = useQuery({ queryKey: ["detect"], queryFn: () => call("import.detect", {}) });
  const folder = useStore(typedFolder);
  const [picked, setPicked] = useState(0);
  const browse = useMutation({
    mutationFn: shell.pickFolder,
    onSuccess: (path) => path && typedFolder.set(path),
  });

  const sources = detected.data?.sources ?? [];
  const source = folder.trim() ? undefined : sources[picked];
  const from = source?.path ?? folder.trim();
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (from) importFolder(from);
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
                hint={describe(found)}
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
      <Field
        label={sources.length > 0 ? "Or another folder" : "OpenClaw's folder"}
        placeholder="~/.openclaw"
        data-testid="wizard-path"
        value={folder}
        onChange={typedFolder.set}
        action={
          <Button disabled={browse.isPending} onClick={() => browse.mutate()}>
            <FolderOpen /> Browse…
          </Button>
        }
      />
      {source?.running && (
        <Notice tone="info">
          OpenClaw is running. Import again later to add what it writes from now on.
        </Notice>
      )}
      {browse.error && <Notice tone="error">{browse.error.message}</Notice>}
      {children}
      <div className="buttons">
        <span className="hint with-icon">
          <ShieldCheck /> Creel only reads this folder and makes its own copy. Nothing in it changes.
        </span>
        <Button type="submit" variant="primary" data-testid="wizard-import" disabled={!from}>
          Import
        </Button>
      </div>
    </form>
  );
}
