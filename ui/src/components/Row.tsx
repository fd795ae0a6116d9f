import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

type Props = ComponentProps<"li"> & { icon: LucideIcon; label: ReactNode; hint?: ReactNode };

/** An item of a `<ul className="rows">`. `children` are its buttons. */
export function Row({ icon: Icon, label, hint, children, ...props }: Props) {
  return (
    <li {...props}>
      <Icon />
      <div className="row-text selectable">
        <span>{label}</span>
        {hint && <div className="hint">{hint}</div>}
      </div>
      {children}
    </li>
  );
}
