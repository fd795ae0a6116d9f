import { call } from "../api/client";
import { agentsQuery, queryClient } from "../api/queries";
import { readDraft } from "../chat/drafts";
import { randomId } from "../lib/id";
import { saved } from "../lib/saved";
import { createStore } from "../lib/store";

/** A message that a search found, and the words to mark in it. */
export type Target = { sessionId: string; messageId: string; title: string; words: string[] };

export type OpenChat = {
  key: string;
  target?: Target;
  /** Changes on each opening, so that choosing the same search hit again returns to it. */
  visit: number;
};

export type Screen = "chat" | "settings" | "import" | "health" | "restore" | "setup";

export const navigation = createStore<{ screen: Screen; chat: OpenChat | null }>({
  screen: "chat",
  chat: null,
});

export function show(screen: Screen) {
  navigation.set({ ...navigation.get(), screen });
}

export function openChat(key: string, target?: Target) {
  const { chat } = navigation.get();
  if (chat?.key === key && !chat.target && !target) return show("chat");
  saved.set("lastChat", key);
  navigation.set({ screen: "chat", chat: { key, target, visit: (chat?.visit ?? 0) + 1 } });
}

const exists = async (key: string) => (await call("sessions.describe", { key })).session !== null;

/** A chat is stored with its first message. Until then its key is reused, which keeps its draft. */
export async function openNewChat() {
  let key = saved.get("newChat");
  if (!key || (await exists(key))) {
    const { defaultId } = await queryClient.ensureQueryData(agentsQuery);
    key = `agent:${defaultId}:chat-${randomId()}`;
    saved.set("newChat", key);
  }
  openChat(key);
}

/** Opens the chat that was open last, else the top one, else a new one. */
export async function resume() {
  const last = saved.get("lastChat");
  if (last && (readDraft(last) || (await exists(last)))) return openChat(last);
  const [top] = (await call("sessions.list", { limit: 1 })).sessions;
  return top ? openChat(top.key) : openNewChat();
}

/** Leaves a page. After a start on a damaged store, no chat is open yet. */
export function backToChat() {
  if (navigation.get().chat) show("chat");
  else resume().catch(() => show("chat"));
}
