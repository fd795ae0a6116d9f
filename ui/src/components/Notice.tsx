import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert };

type Props = { tone: keyof typeof ICONS; icon?: LucideIcon; action?: ReactNode; children: ReactNode };

export function Notice({ tone, icon: Icon = ICONS[tone], action, children }: Props) {
  const failed = tone === "error";
  return (
    <div
      className={`notice notice-${tone}`}
      role={failed ? "alert" : "status"}
      data-testid={failed ? "error" : undefined}
    >
      <Icon />
      <div className="notice-text selectable">{children}</div>
      {action}
    </div>
  );
}
