import { call, shell } from "../api/client";
import { followGateway, subscribe } from "../api/events";
import { rememberSettings } from "../api/queries";
import { trackActivity } from "../chat/activity";
import { trackImport } from "../wizard/importJob";
import { openChat, resume, show } from "./navigation";

let listening: Promise<unknown> | undefined;

function listen() {
  subscribe(trackActivity);
  subscribe(trackImport);
  return Promise.all([followGateway(), shell.onOpenSession(openChat)]);
}

/** Listens before it reads, so that no change falls in between; then picks the first screen. */
export async function start(): Promise<true> {
  listening ??= listen();
  await listening;
  const [settings, list, pending] = await Promise.all([
    call("settings.get", {}),
    call("sessions.list", { limit: 1, archived: "all" }),
    shell.takePendingSession(),
  ]);
  rememberSettings(settings);
  if (pending) openChat(pending);
  else if (!settings.setupDone && list.totalCount === 0) show("setup");
  else await resume();
  return true;
}
