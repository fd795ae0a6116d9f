import { useEffect } from "react";
import { createStore, useStore } from "../lib/store";

const drawn = createStore<string | null>(null);

/** Whether a chat's messages have reached the screen. What only goes with them waits for that. */
export const useIsDrawn = (key: string) => useStore(drawn) === key;

export function useReportDrawn(key: string, isLoaded: boolean) {
  useEffect(() => {
    if (!isLoaded) return;
    // A frame's callbacks run before it is painted, and a timer set from one runs after.
    const frame = requestAnimationFrame(() => setTimeout(() => drawn.set(key)));
    return () => cancelAnimationFrame(frame);
  }, [key, isLoaded]);
}
