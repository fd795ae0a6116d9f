import { useQuery } from "@tanstack/react-query";
import type { Following } from "../api/generated";
import { settingsQuery, statusQuery } from "../api/queries";

/** The settings say whether a folder is followed. The status says how that goes, but lags and can fail. */
export function useFollowing(): Following | null {
  const from = useQuery(settingsQuery).data?.follow;
  const state = useQuery(statusQuery).data?.following;
  if (!from) return null;
  return state?.from === from ? state : { from, checkedAt: null, problem: null };
}
