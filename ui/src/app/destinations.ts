import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Command, type LucideIcon, MessageCircle, SlidersHorizontal, SunMoon } from "lucide-react";
import { fieldsQuery, sessionListQuery } from "../api/queries";
import { useDebounced } from "../lib/hooks";
import { hasWords } from "../lib/words";
import { lack } from "../remote/host";
import { matches } from "../settings/fieldText";
import { ACTIONS, availableActions, run, shortcut } from "./actions";
import { THEMES, theme } from "./appearance";
import { openChat, showSettings } from "./navigation";
import { isPage, pageEntry } from "./pages";

export type Destination = {
  id: string;
  icon: LucideIcon;
  label: string;
  hint?: string;
  /** Its shortcut, or else its kind. */
  tag: string;
  go: () => void;
};

const MOST_CHATS = 8;
const MOST_SETTINGS = 20;

function actions(): Destination[] {
  const listed = availableActions()
    .filter((id) => id !== "palette")
    .map((id) => {
      const { icon, hint } = isPage(id) ? pageEntry(id) : { icon: Command, hint: undefined };
      return { id, icon, hint, label: ACTIONS[id].label, tag: shortcut(id), go: () => run(id) };
    });
  const themes = THEMES.map((name) => ({
    id: `theme-${name}`,
    icon: SunMoon,
    label: `Theme: ${name}`,
    tag: "",
    go: () => theme.set(name),
  }));
  return [...listed, ...themes];
}

/** What is named by the words comes before what is only described by them. */
const namedFirst = (found: Destination[], words: string) =>
  found.toSorted((a, b) => Number(hasWords(b.label, words)) - Number(hasWords(a.label, words)));

/** Actions and pages, then chats, then settings. `settled` once the chats are those for `words`. */
export function useDestinations(words: string) {
  const search = useDebounced(words, 80);
  const list = useQuery({
    ...sessionListQuery({ search, limit: MOST_CHATS, archived: search ? "all" : false }),
    placeholderData: keepPreviousData,
  });
  const form = useQuery({ ...fieldsQuery, enabled: !lack("settings.fields") });

  const chats = (list.data?.sessions ?? []).map(({ key, title, archived }) => ({
    id: key,
    icon: MessageCircle,
    label: title,
    tag: archived ? "Archived chat" : "Chat",
    go: () => openChat(key),
  }));
  const settings = (form.data?.fields ?? [])
    .filter((field) => words && matches(field, words))
    .map(({ key, label, group }) => ({
      id: key,
      icon: SlidersHorizontal,
      label,
      hint: group,
      tag: "Setting",
      go: () => showSettings(key),
    }));
  const own = actions().filter(({ label, hint = "" }) => hasWords(`${label} ${hint}`, words));
  const found: Destination[] = [
    ...namedFirst(own, words),
    ...chats,
    ...namedFirst(settings, words).slice(0, MOST_SETTINGS),
  ];
  const settled = search === words && !list.isPending && !list.isPlaceholderData && !form.isLoading;
  return { found, ready: settled ? found.length : own.length, settled, error: list.error ?? form.error };
}
