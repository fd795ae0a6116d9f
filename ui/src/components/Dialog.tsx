import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { IconButton } from "./Button";

/** Keeps a `<dialog>` open for as long as it is mounted. */
export function useModal() {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // Closing before removal hands the focus back.
    return () => dialog?.close();
  }, []);
  return ref;
}

type Props = { title: string; wide?: boolean; onClose: () => void; children: ReactNode };

export function Dialog({ title, wide, onClose, children }: Props) {
  const ref = useModal();
  const titleId = useId();
  return (
    <dialog ref={ref} className="dialog" data-wide={wide} aria-labelledby={titleId} onCancel={onClose}>
      <h2 id={titleId}>{title}</h2>
      {children}
      <span className="dialog-close">
        <IconButton icon={X} label="Close" data-testid="close-dialog" onClick={onClose} />
      </span>
    </dialog>
  );
}
