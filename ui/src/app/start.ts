import { call, shell } from "../api/client";
import { followGateway, subscribe } from "../api/events";
import { rememberSettings } from "../api/queries";
import { trackActivity } from "../chat/activity";
import { openPlace } from "../desktop/places";
import { isRemote, lack } from "../remote/host";
import { trackImport } from "../wizard/importJob";
import { resume, show } from "./navigation";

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
  const [settings, list, pending] = await Promise.all([
    lack("settings.get") ? null : call("settings.get", {}),
    call("sessions.list", { limit: 1, archived: "all" }).catch(() => null),
    shell.takePendingPlace(),
  ]);
  if (settings) rememberSettings(settings);
  if (pending) openPlace(pending);
  else if (!settings) await resume();
  else if (!list || (list.totalCount === 0 && (await hasDamagedStore()))) show("health");
  else if (!isRemote() && !settings.setupDone && list.totalCount === 0) show("setup");
  else await resume().catch(() => show("health"));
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
