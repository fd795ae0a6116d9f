import { Fragment, type ReactNode } from "react";
import { createStore, useStore } from "../lib/store";

const shown = createStore<{ id: number; node: ReactNode }>({ id: 0, node: null });

/** Opens a menu or dialog in place of any other. It outlives the row or message that asked for it. */
export function present(draw: (close: () => void) => ReactNode) {
  const id = shown.get().id + 1;
  const close = () => shown.get().id === id && shown.set({ id, node: null });
  shown.set({ id, node: draw(close) });
}

export function Overlay() {
  const { id, node } = useStore(shown);
  return <Fragment key={id}>{node}</Fragment>;
}
