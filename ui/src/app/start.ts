import { call, shell } from "../api/client";
import { followGateway, subscribe } from "../api/events";
import { queryClient, rememberSettings } from "../api/queries";
import { trackActivity } from "../chat/activity";
import { openPlace } from "../desktop/places";
import { isRemote, lack } from "../remote/host";
import { filter, listParams } from "../sessions/filter";
import { pageQuery } from "../sessions/useLines";
import { trackImport } from "../wizard/importJob";
import { chatToResume, openChat, show } from "./navigation";

let listening: Promise<unknown> | undefined;

function listen() {
  subscribe(trackActivity);
  subscribe(trackImport);
  return Promise.all([followGateway(), shell.onOpenPlace(openPlace)]);
}

/** Listens before it reads, so that no change falls in between; then picks the first screen. */
export async function start(): Promise<true> {
  listening ??= listen();
  await listening;
  const [settings, list, pending, resumed] = await Promise.all([
    lack("settings.get") ? null : call("settings.get", {}),
    call("sessions.list", { limit: 1, archived: "all" }).catch(() => null),
    shell.takePendingPlace(),
    chatToResume().catch(() => null),
    // With its rows at hand, the list is drawn with the first frame.
    queryClient.prefetchQuery(pageQuery(listParams(filter.get()), 0)),
  ]);
  if (settings) rememberSettings(settings);
  if (pending) openPlace(pending);
  else if (!settings) openChat(resumed ?? (await chatToResume()));
  else if (!list || (list.totalCount === 0 && (await hasDamagedStore()))) show("health");
  else if (!isRemote() && !settings.setupDone && list.totalCount === 0) show("setup");
  else if (resumed) openChat(resumed);
  else show("health");
  return true;
}

/** A store that does not open lists no chats, which must not pass for a first run. */
async function hasDamagedStore(): Promise<boolean> {
  try {
    if ((await call("status", {})).problems.length === 0) return false;
    const { findings } = await call("doctor.check", {});
    return findings.some(({ id, level }) => id === "store" && level === "error");
  } catch {
    return true;
  }
}
