import { agentOfKey } from "../agents/names";
import { call } from "../api/client";
import { agentsQuery, queryClient } from "../api/queries";
import { readDraft } from "../chat/drafts";
import { randomId } from "../lib/id";
import { createStore } from "../lib/store";
import { savedForHost } from "../remote/host";
import { ONE_KEY } from "../settings/fieldText";
import type { PageId } from "./pages";

/** One session of a chat; perhaps a message in it, and the words that a search found there. */
export type Target = { sessionId: string; messageId?: string; title: string; words?: string[] };

export type OpenChat = {
  key: string;
  target?: Target;
  /** It took the place of a deleted chat, so the focus stays where it is. */
  unasked?: boolean;
  /** Changes on each opening, so that choosing the same search hit again returns to it. */
  visit: number;
};

export type Screen = "chat" | "restore" | "setup" | PageId;

type Navigation = {
  screen: Screen;
  chat: OpenChat | null;
  /** The words in the search of Settings. */
  setting?: string;
};

export const navigation = createStore<Navigation>({ screen: "chat", chat: null });

export function show(screen: Screen) {
  navigation.set({ screen, chat: navigation.get().chat });
}

export function showSettings(setting: string) {
  navigation.set({ ...navigation.get(), screen: "settings", setting });
}

export const showSetting = (key: string) => showSettings(`${ONE_KEY}${key}`);

function visit(screen: Screen, chat: Omit<OpenChat, "visit">) {
  savedForHost.set("lastChat", chat.key);
  navigation.set({ screen, chat: { ...chat, visit: (navigation.get().chat?.visit ?? 0) + 1 } });
}

export function openChat(key: string, target?: Target) {
  const { chat } = navigation.get();
  if (chat?.key === key && !chat.target && !target) show("chat");
  else visit("chat", { key, target });
}

/** Points at another message of the open chat, within the same visit. */
export function retarget(target: Target | undefined) {
  const { chat, ...rest } = navigation.get();
  if (chat) navigation.set({ ...rest, chat: { ...chat, target } });
}

const exists = async (key: string) => (await call("sessions.describe", { key })).session !== null;

/** A chat is stored with its first message. Until then its key is reused, which keeps its draft. */
async function newChatKey(agentId?: string): Promise<string> {
  const agent = agentId ?? (await queryClient.ensureQueryData(agentsQuery)).defaultId;
  const unused = savedForHost.get(`newChat.${agent}`);
  if (unused && !(await exists(unused))) return unused;
  const key = `agent:${agent}:chat-${randomId()}`;
  savedForHost.set(`newChat.${agent}`, key);
  return key;
}

export async function openNewChat(agentId?: string) {
  openChat(await newChatKey(agentId));
}

async function topChatKey(): Promise<string> {
  const [top] = (await call("sessions.list", { limit: 1, nest: true })).sessions;
  return top?.key ?? newChatKey();
}

/** The chat that was open last, else the top one, else a new one. */
export async function chatToResume(): Promise<string> {
  const last = savedForHost.get("lastChat");
  return last && (readDraft(last) || (await exists(last))) ? last : topChatKey();
}

/** Moves off chats that were deleted, wholly or in part. A page that is open stays so. */
export async function leaveChats(keys: string[]) {
  for (const key of keys) {
    // A new chat must not take the key of a deleted one, which could then not come back as it was.
    if (savedForHost.get(`newChat.${agentOfKey(key)}`) === key)
      savedForHost.set(`newChat.${agentOfKey(key)}`, "");
  }
  const open = navigation.get().chat?.key;
  if (!open || !keys.includes(open)) return;
  const next = (await exists(open).catch(() => false)) ? open : await topChatKey();
  visit(navigation.get().screen, { key: next, unasked: true });
}

/** Leaves a page. After a start on a damaged store, no chat is open yet. */
export function backToChat() {
  if (navigation.get().chat) show("chat");
  else chatToResume().then(openChat, () => show("chat"));
}
