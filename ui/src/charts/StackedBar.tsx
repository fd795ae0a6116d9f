import "./charts.css";

export type Slice = { id: string; label: string; value: number; tone?: number };

type Props = {
  label: string;
  /** Without a `tone`, a slice takes its colour from its place, so empty ones are given too. */
  slices: Slice[];
  /** What the whole bar stands for, if that is more than its slices. */
  whole?: number;
  /** A line across the bar, at this value. */
  limit?: number;
  format: (value: number) => string;
};

/** The legend holds every figure, so the bar itself is only for the eye. */
export function StackedBar({ label, slices, whole = 0, limit, format }: Props) {
  const sum = slices.reduce((total, { value }) => total + value, 0);
  const share = (value: number) => `${(value * 100) / Math.max(whole, sum, 1)}%`;
  const shown = slices.map((slice, tone) => ({ tone, ...slice })).filter(({ value }) => value > 0);
  return (
    <div className="stack-tight">
      <div className="stacked-bar" aria-hidden>
        {shown.map(({ id, label, value, tone }) => (
          <span
            key={id}
            data-tone={tone}
            title={`${label}: ${format(value)}`}
            style={{ width: share(value) }}
          />
        ))}
        {limit !== undefined && <i style={{ left: share(limit) }} />}
      </div>
      <ul className="legend" aria-label={label}>
        {shown.map(({ id, label, value, tone }) => (
          <li key={id} data-testid="slice" data-slice={id} data-value={value}>
            <span className="swatch" data-tone={tone} />
            <span className="truncate grow">{label}</span>
            <span className="hint">{format(value)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
