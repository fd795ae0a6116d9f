import { queryOptions } from "@tanstack/react-query";
import { call } from "../api/client";
import type { Checkup } from "../api/generated";
import { queryClient } from "../api/queries";

/** Reading more than this through takes seconds, during which a backup or an export would wait. */
const CHECKED_UNASKED_BYTES = 50_000_000;

export type Verdict = Checkup & { partial?: boolean };

async function checkOnOpening(): Promise<Verdict> {
  const glance = await call("doctor.glance", {}).catch(() => undefined);
  const size = glance?.stores.reduce((sum, { sizes }) => sum + sizes.dbBytes, 0) ?? 0;
  return glance?.ok && size > CHECKED_UNASKED_BYTES ? { ...glance, partial: true } : call("doctor.check", {});
}

// It runs on opening the page and on request, never on a chat's events.
export const checkupQuery = queryOptions({
  queryKey: ["health", "checkup"],
  queryFn: checkOnOpening,
  gcTime: 0,
});

export const backupsQuery = queryOptions({
  queryKey: ["health", "backups"],
  queryFn: () => call("backup.list", {}),
});

export function recheck() {
  queryClient.invalidateQueries({ queryKey: ["health"] });
}
