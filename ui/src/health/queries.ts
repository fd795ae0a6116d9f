import { queryOptions } from "@tanstack/react-query";
import { call } from "../api/client";
import { queryClient } from "../api/queries";

// A check reads every page, so it runs on opening the page and on request, never on a chat's events.
export const checkupQuery = queryOptions({
  queryKey: ["health", "checkup"],
  queryFn: () => call("doctor.check", {}),
  gcTime: 0,
});

export const backupsQuery = queryOptions({
  queryKey: ["health", "backups"],
  queryFn: () => call("backup.list", {}),
});

export function recheck() {
  queryClient.invalidateQueries({ queryKey: ["health"] });
}
