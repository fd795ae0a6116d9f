import { type KeyboardEvent, useState } from "react";
import type { Slice } from "./StackedBar";
import "./charts.css";

type Column = { label: string; summary: string; slices: Slice[] };
type Props = { label: string; columns: Column[]; format: (value: number) => string };

const height = ({ slices }: Column) => slices.reduce((sum, { value }) => sum + value, 0);

/** The pointer or the arrow keys pick a column, whose figures stand below. */
export function Columns({ label, columns, format }: Props) {
  const last = columns.length - 1;
  const [at, setAt] = useState(last);
  const most = Math.max(...columns.map(height));
  const picked = columns[at];
  const onKeyDown = (event: KeyboardEvent) => {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    setAt(Math.max(0, Math.min(last, next)));
  };
  return (
    <div>
      <p className="hint">{format(most)}</p>
      <div
        className="columns"
        role="slider"
        tabIndex={0}
        aria-label={label}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={at}
        aria-valuetext={`${picked?.label}: ${picked?.summary}`}
        data-testid="columns"
        onKeyDown={onKeyDown}
      >
        {columns.map(({ label, slices }, index) => (
          <div key={label} data-picked={index === at} onPointerEnter={() => setAt(index)}>
            {slices.map(({ id, value, tone }) => (
              <span key={id} data-tone={tone} style={{ height: `${(value * 100) / (most || 1)}%` }} />
            ))}
          </div>
        ))}
      </div>
      <p className="columns-axis hint" aria-hidden>
        <span>{columns[0]?.label}</span>
        <span>{columns[last]?.label}</span>
      </p>
      <p className="columns-reading" data-testid="reading" aria-hidden>
        <strong>{picked?.label}:</strong> {picked?.summary}
        <span className="hint truncate">
          {picked?.slices
            .flatMap(({ label, value }) => (value ? `${label} ${format(value)}` : []))
            .join(" · ")}
        </span>
      </p>
    </div>
  );
}
