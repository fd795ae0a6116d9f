import type { KeyboardEvent } from "react";

/** WebKit ends a composition before the keydown of the confirming Enter, leaving only keyCode 229. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.nativeEvent.isComposing || event.nativeEvent.keyCode === 229;
}

/** Where a key moves the cursor in a list of `length` items, if it does. */
export function moveCursor(key: string, index: number, length: number): number | undefined {
  const targets: Record<string, number> = {
    ArrowDown: index + 1,
    ArrowUp: index - 1,
    PageDown: index + 8,
    PageUp: index - 8,
    Home: 0,
    End: length - 1,
  };
  const target = targets[key];
  return target === undefined || length === 0 ? undefined : Math.max(0, Math.min(length - 1, target));
}
