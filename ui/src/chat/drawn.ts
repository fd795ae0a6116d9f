import { useEffect } from "react";
import { useAfterPaint } from "../lib/hooks";
import { createStore, useStore } from "../lib/store";

const drawn = createStore<string | null>(null);

/** Whether a chat's messages have reached the screen. What only goes with them waits for that. */
export const useIsDrawn = (key: string) => useStore(drawn) === key;

export function useReportDrawn(key: string, isLoaded: boolean) {
  const isPainted = useAfterPaint(isLoaded);
  useEffect(() => {
    if (isPainted) drawn.set(key);
  }, [key, isPainted]);
}
