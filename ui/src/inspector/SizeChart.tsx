import { type KeyboardEvent, type MouseEvent, useState } from "react";
import type { TimelinePoint } from "../api/generated";
import { count, shortCount } from "../lib/format";
import { moveCursor } from "../lib/keys";
import { fullTime } from "../lib/time";

const HEADROOM = 1.15;
const AS_LIST_KEY: Record<string, string> = { ArrowLeft: "ArrowUp", ArrowRight: "ArrowDown" };

type Props = { points: TimelinePoint[]; threshold: number; onOpen: (messageId: string) => void };

/** One step for each reply or compaction: by the clock, a night's pause would flatten all the rest. */
export function SizeChart({ points, threshold, onOpen }: Props) {
  const [pointed, setPointed] = useState<number>();
  const index = Math.min(pointed ?? Infinity, points.length - 1);
  const point = points[index];
  if (!point) return null;

  const peak = Math.max(1, ...points.map(({ tokens }) => tokens));
  // A limit far above would leave the chart flat.
  const showsLimit = threshold <= peak * 3;
  const labelled = showsLimit ? threshold : peak;
  const top = Math.max(peak, labelled) * HEADROOM;
  const x = (step: number) => (step * 100) / points.length;
  const y = (tokens: number) => 100 - (tokens * 100) / top;
  const outline = points
    .map(({ tokens }, step) => `${step === 0 ? "M0," : "V"}${y(tokens)} H${x(step + 1)}`)
    .join(" ");
  const reading = `${point.isCompaction ? "Compacted: " : ""}${count(point.tokens)} · ${fullTime(point.timestamp)}`;

  const follow = ({ clientX, currentTarget }: MouseEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    setPointed(Math.max(0, Math.floor(((clientX - left) / width) * points.length)));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const next = moveCursor(AS_LIST_KEY[event.key] ?? event.key, index, points.length);
    if (next !== undefined) setPointed(next);
    else if (event.key === "Enter") onOpen(point.messageId);
    else return;
    event.preventDefault();
  };

  return (
    <div>
      <div
        className="size-chart"
        role="slider"
        tabIndex={0}
        aria-label="Context size after each reply. Enter shows the reply."
        aria-valuemin={1}
        aria-valuemax={points.length}
        aria-valuenow={index + 1}
        aria-valuetext={reading}
        data-testid="size-chart"
        onMouseMove={follow}
        onMouseLeave={() => setPointed(undefined)}
        onClick={() => onOpen(point.messageId)}
        onKeyDown={onKeyDown}
      >
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          <path className="size-area" d={`${outline} V100 H0 Z`} />
          <path className="size-line" d={outline} />
          {showsLimit && <path className="size-limit" d={`M0,${y(threshold)} H100`} />}
          {points.map(
            ({ messageId, isCompaction }, step) =>
              isCompaction && (
                <path
                  key={messageId}
                  className="size-cut"
                  data-testid="chart-compaction"
                  d={`M${x(step)},0 V100`}
                />
              ),
          )}
        </svg>
        <span className="size-scale" style={{ bottom: `${100 - y(labelled)}%` }}>
          {shortCount(labelled)}
        </span>
        <i style={{ left: `${x(index + 0.5)}%`, top: `${y(point.tokens)}%` }} />
      </div>
      <p className="hint truncate" aria-hidden>
        {reading}
      </p>
    </div>
  );
}
