import { useEffect, useEffectEvent } from "react";
import type { MenuGroups } from "../components/Menu";
import { PAGES } from "./pages";

type Action = {
  label: string;
  /** Each is pressed with Ctrl, or Cmd on a Mac. The first is the one shown on buttons. There may be none. */
  keys: readonly string[];
};

/** Feeds the shortcuts, the tooltips, the palette and the help sheet. */
export const ACTIONS = {
  newChat: { label: "New chat", keys: ["n"] },
  newSession: { label: "New session in this chat", keys: ["l"] },
  undo: { label: "Undo the last step", keys: ["u", "z"] },
  palette: { label: "Go to anything", keys: ["k"] },
  search: { label: "Search all chats", keys: ["p"] },
  find: { label: "Find in this chat", keys: ["f"] },
  findNext: { label: "Find the next match", keys: ["g"] },
  focusList: { label: "Go to the chat list", keys: ["1"] },
  focusComposer: { label: "Go to the message box", keys: ["2"] },
  focusTranscript: { label: "Go to the transcript", keys: ["3"] },
  stop: { label: "Stop the reply", keys: ["."] },
  compact: { label: "Compact this chat", keys: ["e"] },
  exportChat: { label: "Export this chat as Markdown", keys: [] },
  inspector: { label: "Context inspector", keys: ["i"] },
  ...PAGES,
  zoomIn: { label: "Zoom in", keys: ["+", "="] },
  zoomOut: { label: "Zoom out", keys: ["-"] },
  zoomReset: { label: "Actual size", keys: ["0"] },
  help: { label: "Keyboard shortcuts", keys: ["/"] },
} as const satisfies Record<string, Action>;

export type ActionId = keyof typeof ACTIONS;

const isMac = navigator.userAgent.includes("Mac");
const handlers = new Map<ActionId, () => void>();

export const keyLabel = (key: string) => `${isMac ? "⌘" : "Ctrl "}${key.toUpperCase()}`;
export const shortcut = (id: ActionId) => ACTIONS[id].keys.map(keyLabel)[0] ?? "";
export const tooltip = (id: ActionId) => `${ACTIONS[id].label}${shortcut(id) && ` (${shortcut(id)})`}`;

/** Those that work now, in the table's order. */
export const availableActions = () => (Object.keys(ACTIONS) as ActionId[]).filter((id) => handlers.has(id));

export function run(id: ActionId) {
  handlers.get(id)?.();
}

/** An action works while the component that can carry it out is on screen. */
export function useAction(id: ActionId, handler: () => void, offered = true) {
  const handle = useEffectEvent(handler);
  useEffect(() => {
    if (!offered) return;
    handlers.set(id, () => handle());
    return () => void handlers.delete(id);
  }, [id, offered]);
}

const menus = new Set<() => MenuGroups>();

/** The palette offers a menu's items too, for as long as the menu's button is on screen. */
export function useMenuActions(groups: () => MenuGroups) {
  const read = useEffectEvent(groups);
  useEffect(() => {
    const menu = () => read();
    menus.add(menu);
    return () => void menus.delete(menu);
  }, []);
}

export const menuActions = () => [...menus].flatMap((menu) => menu().flat()).filter((item) => item !== false);

function actionFor(event: KeyboardEvent): ActionId | undefined {
  if (!(isMac ? event.metaKey : event.ctrlKey) || event.altKey) return undefined;
  // On a non-Latin layout, go by the key's position.
  const typed = event.key.charCodeAt(0) < 128 ? event.key : event.code.replace(/^(Key|Digit)/, "");
  const inText = event.target instanceof Element && event.target.matches("input, textarea");
  if (typed.toLowerCase() === "z" && (inText || event.shiftKey)) return undefined;
  const ids = Object.keys(ACTIONS) as ActionId[];
  return ids.find((id) => ACTIONS[id].keys.some((key) => key === typed.toLowerCase()));
}

export function followShortcuts() {
  window.addEventListener("keydown", (event) => {
    const id = actionFor(event);
    if (!id) return;
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) run(id);
  });
}
