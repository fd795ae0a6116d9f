import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { useCallback, useLayoutEffect, useRef, useState } from "react";
import { Button } from "../components/Button";
import type { Line } from "./lines";

const LINE_PX = 42;
const NEAR_END_PX = 24;

const stamp = new Intl.DateTimeFormat(undefined, { dateStyle: "short", timeStyle: "medium" });

/** Follows the end. Scrolling up holds the lines still, however many arrive or are dropped meanwhile. */
export function LogLines({ lines: latest }: { lines: Line[] }) {
  const scroller = useRef<HTMLDivElement>(null);
  const top = useRef(0);
  const [held, setHeld] = useState<Line[]>();
  const lines = held ?? latest;
  const virtual = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => lines[index]?.id ?? index, [lines]),
    estimateSize: () => LINE_PX,
    overscan: 6,
  });
  useLayoutEffect(() => {
    if (held || !scroller.current) return;
    scroller.current.scrollTop = scroller.current.scrollHeight;
    top.current = scroller.current.scrollTop;
  });
  const onScroll = () => {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) setHeld(undefined);
    else if (scrollTop < top.current) setHeld(lines);
    top.current = scrollTop;
  };
  const follow = () => {
    setHeld(undefined);
    scroller.current?.focus();
  };

  return (
    <div className="log-frame">
      <div
        ref={scroller}
        className="log selectable"
        role="log"
        aria-label="Log"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
        tabIndex={0}
        data-testid="log"
        onScroll={onScroll}
      >
        <div style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ key, index, start }) => {
            const { time, level, subsystem, message } = lines[index] as Line;
            return (
              <div
                key={key}
                ref={virtual.measureElement}
                className="log-line"
                data-testid="log-line"
                data-index={index}
                data-level={level}
                style={{ top: start }}
              >
                <span className="hint truncate">
                  {time ? stamp.format(time) : ""} {level !== "info" && <strong>{level}</strong>} {subsystem}
                </span>
                <code>{message}</code>
              </div>
            );
          })}
        </div>
      </div>
      {held && (
        <Button data-testid="follow" onClick={follow}>
          <ArrowDown /> {held.at(-1) === latest.at(-1) ? "Follow" : "New lines"}
        </Button>
      )}
    </div>
  );
}
