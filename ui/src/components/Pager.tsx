import { ChevronLeft, ChevronRight } from "lucide-react";
import { count } from "../lib/format";
import { IconButton } from "./Button";

type Props = { offset: number; size: number; total: number; onChange: (offset: number) => void };

export function Pager({ offset, size, total, onChange }: Props) {
  if (offset === 0 && total <= size) return null;
  const end = Math.min(total, offset + size);
  return (
    <div className="buttons">
      <span className="hint" role="status">
        {count(Math.min(offset + 1, end))} to {count(end)} of {count(total)}
      </span>
      <IconButton
        icon={ChevronLeft}
        label="Previous page"
        disabled={offset === 0}
        onClick={() => onChange(offset - size)}
      />
      <IconButton
        icon={ChevronRight}
        label="Next page"
        disabled={end >= total}
        onClick={() => onChange(end)}
      />
    </div>
  );
}
