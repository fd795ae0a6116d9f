import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Command, type LucideIcon, MessageCircle, SlidersHorizontal, SunMoon } from "lucide-react";
import { fieldsQuery, sessionListQuery } from "../api/queries";
import { useDebounced } from "../lib/hooks";
import { hasWords } from "../lib/words";
import { lack } from "../remote/host";
import { matches } from "../settings/fieldText";
import { sectionsMatching } from "../settings/sections";
import { ACTIONS, availableActions, menuActions, run, shortcut } from "./actions";
import { THEMES, theme } from "./appearance";
import { openChat, showSetting, showSettings } from "./navigation";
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

export function actionsOnOffer(): Destination[] {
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
  const ofMenus = menuActions()
    .filter(
      ({ label, disabled, needs }) =>
        !disabled && !lack(needs) && !listed.some((known) => known.label.startsWith(label)),
    )
    .map(({ id, icon, label, run }) => ({ id: `menu-${id}`, icon, label, tag: "This chat", go: run }));
  return [...listed, ...ofMenus, ...themes];
}

/** What is named by the words comes before what is only described by them. */
const namedFirst = (found: Destination[], words: string) =>
  found.toSorted((a, b) => Number(hasWords(b.label, words)) - Number(hasWords(a.label, words)));

/** Actions and pages, then chats, then settings. `settled` once the chats are those for `words`. */
export function useDestinations(words: string, offered: Destination[]) {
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
      go: () => showSetting(key),
    }));
  const sections = sectionsMatching(words)
    .filter(() => words)
    .map((name) => ({
      id: name,
      icon: SlidersHorizontal,
      label: name,
      tag: "Setting",
      go: () => showSettings(name),
    }));
  const own = offered.filter(({ label, hint = "" }) => hasWords(`${label} ${hint}`, words));
  const found: Destination[] = [
    ...namedFirst(own, words),
    ...chats.filter(({ label }) => hasWords(label, words)),
    ...namedFirst([...sections, ...settings], words).slice(0, MOST_SETTINGS),
    // Found by their keys.
    ...chats.filter(({ label }) => !hasWords(label, words)),
  ];
  const settled = search === words && !list.isPending && !list.isPlaceholderData && !form.isLoading;
  return { found, ready: settled ? found.length : own.length, settled, error: list.error ?? form.error };
}
