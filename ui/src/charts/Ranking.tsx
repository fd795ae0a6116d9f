import type { Slice } from "./StackedBar";
import "./charts.css";

type Props = {
  label: string;
  /** Largest first. */
  entries: (Slice & { open?: () => void })[];
  format: (value: number) => string;
};

/** The largest few of something, each a bar that leads to it. */
export function Ranking({ label, entries, format }: Props) {
  const most = Math.max(1, entries[0]?.value ?? 0);
  return (
    <ol className="ranking" aria-label={label}>
      {entries.map(({ id, label, value, open }) => (
        <li key={id}>
          <button type="button" data-testid="ranked" title={label} disabled={!open} onClick={open}>
            <i style={{ width: `${(value * 100) / most}%` }} />
            <span className="truncate grow">{label}</span>
            <span className="hint">{format(value)}</span>
          </button>
        </li>
      ))}
    </ol>
  );
}
