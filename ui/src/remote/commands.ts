import { listen } from "@tauri-apps/api/event";
import { command } from "../api/client";
import type { ConnectionInfo, LinkState, NewConnection, RemoteView } from "../api/generated";
import { coalesce } from "../lib/coalesce";
import { lastReached, shown } from "./host";

/** The shell keeps the connections. A token goes in, and never comes back out. */
export const remotes = {
  list: () => command<ConnectionInfo[]>("remote_list"),
  add: (connection: NewConnection) => command("remote_add", { connection }),
  test: (name: string) => command<LinkState>("remote_test", { name }),
  remove: (name: string) => command("remote_remove", { name }),
  /** `null` is this computer. */
  choose: (name: string | null) => command("remote_choose", { name }),
  retry: (news: { token?: string; fingerprint?: string } = {}) => command("remote_retry", news),
};

const view = () => command<RemoteView | null>("remote_view");

function take(now: RemoteView | null) {
  if (now?.host) lastReached.set(now.host);
  shown.set(now);
}

/** Keeps `shown` current. Another host gets a fresh page, so that nothing of the last one lingers. */
export async function followHost(): Promise<true> {
  take(await view());
  const refresh = coalesce(async () => {
    const now = await view();
    if (now?.name === shown.get()?.name) take(now);
    else location.reload();
  });
  listen("remote-changed", refresh).then(refresh);
  return true;
}
