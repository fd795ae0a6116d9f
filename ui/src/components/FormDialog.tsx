import { useMutation } from "@tanstack/react-query";
import type { ReactNode, SyntheticEvent } from "react";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Spinner } from "./Loaded";
import { Notice } from "./Notice";

type Props = {
  title: string;
  verb: string;
  /** It cannot be undone. */
  danger?: boolean;
  wide?: boolean;
  ready?: boolean;
  work: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
};

/** A dialog with one thing to do. It closes when that is done, and stays to show why not. */
export function FormDialog({ title, verb, danger, wide, ready = true, work, onClose, children }: Props) {
  const job = useMutation({ mutationFn: work, onSuccess: onClose });
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (ready && !job.isPending) job.mutate();
  };
  return (
    <Dialog title={title} wide={wide} onClose={onClose}>
      <form className="stack" onSubmit={submit}>
        {children}
        <div className="dialog-footer stack-tight">
          {job.error && <Notice tone="error">{job.error.message}</Notice>}
          <div className="buttons">
            <Button data-testid="cancel" onClick={onClose}>
              {job.isPending ? "Close" : "Cancel"}
            </Button>
            <Button
              type="submit"
              variant={danger ? "danger" : "primary"}
              data-testid="confirm"
              disabled={!ready || job.isPending}
            >
              {job.isPending && <Spinner />} {verb}
            </Button>
          </div>
        </div>
      </form>
    </Dialog>
  );
}
