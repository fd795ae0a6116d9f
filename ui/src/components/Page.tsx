import { X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { IconButton } from "./Button";

type Props = { title: string; onClose: () => void; children: ReactNode };

/** A screen that takes the chat's place until it is closed. */
export function Page({ title, onClose, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const taken = event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]");
    if (event.key === "Escape" && !taken) onClose();
  });
  useEffect(() => {
    heading.current?.focus();
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <>
      <header className="screen-header">
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        <IconButton icon={X} label={`Close ${title}`} data-testid="close-page" onClick={onClose} />
      </header>
      <div className="page">
        <div className="page-column">{children}</div>
      </div>
    </>
  );
}
