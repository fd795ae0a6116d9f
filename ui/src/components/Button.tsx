import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

type Props = ComponentProps<"button"> & { variant?: "plain" | "primary" | "danger" | "quiet" };

export function Button({ variant = "plain", className = "", ...props }: Props) {
  return <button type="button" className={`button button-${variant} ${className}`} {...props} />;
}

export function IconButton({ icon: Icon, label, ...props }: Props & { icon: LucideIcon; label: string }) {
  return (
    <Button variant="quiet" className="button-icon" aria-label={label} title={label} {...props}>
      <Icon />
    </Button>
  );
}
