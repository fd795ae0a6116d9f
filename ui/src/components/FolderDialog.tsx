import { useMutation } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useState } from "react";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { FolderField } from "./FolderField";
import { Spinner } from "./Loaded";
import { Notice } from "./Notice";

type Props = {
  title: string;
  verb: string;
  suggestion?: string;
  /** Resolves to the outcome in words, if there is one to show. */
  work: (folder: string) => Promise<string | undefined>;
  onClose: () => void;
  children: ReactNode;
};

/** Asks for a folder, does something with it, and says how that went. */
export function FolderDialog({ title, verb, suggestion = "", work, onClose, children }: Props) {
  const [folder, setFolder] = useState(suggestion);
  const job = useMutation({ mutationFn: work });
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (folder.trim() && !job.isPending) job.mutate(folder.trim());
  };

  return (
    <Dialog title={title} onClose={onClose}>
      {job.data ? (
        <div className="stack" data-testid="folder-done">
          <Notice tone="info" icon={CircleCheck}>
            {job.data}
          </Notice>
          <div className="buttons">
            <Button variant="primary" data-testid="folder-close" autoFocus onClick={onClose}>
              Done
            </Button>
          </div>
        </div>
      ) : (
        <form className="stack" onSubmit={submit}>
          <p className="muted">{children}</p>
          <FolderField
            label="Folder"
            pickerTitle={title}
            data-testid="folder-path"
            value={folder}
            onChange={setFolder}
          />
          {job.error && <Notice tone="error">{job.error.message}</Notice>}
          <div className="buttons">
            <Button onClick={onClose}>{job.isPending ? "Close" : "Cancel"}</Button>
            <Button
              type="submit"
              variant="primary"
              data-testid="folder-confirm"
              disabled={!folder.trim() || job.isPending}
            >
              {job.isPending && <Spinner />} {verb}
            </Button>
          </div>
        </form>
      )}
    </Dialog>
  );
}
