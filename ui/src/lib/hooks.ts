import { useEffect, useState } from "react";

export function useDebounced<T>(value: T, delayMs: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}

/** The time, refreshed each minute, so that "Yesterday" stays true in a window left open. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 60_000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** Whether something is open: it opens whenever `wanted` turns true, and is the user's to close. */
export function useOpenWhen<T>(wanted: boolean, open: T, closed: T) {
  const [state, setState] = useState(wanted ? open : closed);
  const [wasWanted, setWasWanted] = useState(wanted);
  if (wanted !== wasWanted) {
    setWasWanted(wanted);
    if (wanted && state === closed) setState(open);
  }
  return [state, setState] as const;
}

/** Turns true once a frame in which `isReady` held has been painted. */
export function useAfterPaint(isReady = true): boolean {
  const [isPainted, setPainted] = useState(false);
  useEffect(() => {
    if (!isReady) return;
    // A frame's callbacks run before it is painted, and a timer set from one runs after.
    const frame = requestAnimationFrame(() => setTimeout(() => setPainted(true)));
    return () => cancelAnimationFrame(frame);
  }, [isReady]);
  return isPainted;
}
