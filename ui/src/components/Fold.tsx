import { ChevronRight } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";

type Props = ComponentProps<"div"> & { summary: ReactNode; startOpen?: boolean };

/** Unlike `<details>`, it puts its content in the DOM only while open. */
export function Fold({ summary, startOpen = false, className = "", children, ...props }: Props) {
  const [open, setOpen] = useState(startOpen);
  return (
    <div className={`fold ${className}`} {...props}>
      <button type="button" className="fold-summary" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight className="fold-arrow" />
        {summary}
      </button>
      {open && <div className="fold-body">{children}</div>}
    </div>
  );
}
