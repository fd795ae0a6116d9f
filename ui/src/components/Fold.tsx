import { ChevronRight } from "lucide-react";
import { type ComponentProps, type ReactNode, useRef } from "react";
import { useOpenWhen } from "../lib/hooks";

type Props = ComponentProps<"div"> & { summary: ReactNode; startOpen?: boolean };

/** Unlike `<details>`, it puts its content in the DOM only while open. */
export function Fold({ summary, startOpen = false, className = "", children, ...props }: Props) {
  const [open, setOpen] = useOpenWhen(startOpen, true, false);
  const ref = useRef<HTMLDivElement>(null);
  const toggle = () => {
    setOpen(!open);
    if (!open) requestAnimationFrame(() => ref.current?.scrollIntoView({ block: "nearest" }));
  };
  return (
    <div ref={ref} className={`fold ${className}`} {...props}>
      <button type="button" className="fold-summary" aria-expanded={open} onClick={toggle}>
        <ChevronRight className="fold-arrow" />
        {summary}
      </button>
      {open && <div className="fold-body">{children}</div>}
    </div>
  );
}
