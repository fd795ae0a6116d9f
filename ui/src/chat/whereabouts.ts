import type { Whereabouts } from "../api/generated";

export const WHEREABOUTS: Record<Exclude<Whereabouts, "current">, { badge: string; banner: string }> = {
  branch: { badge: "Other branch", banner: "This is another branch of the chat." },
  earlier: { badge: "Earlier session", banner: "This is an earlier session of the chat." },
  reset: { badge: "Before a reset", banner: "This is from before the chat was reset." },
  deleted: { badge: "Deleted", banner: "This chat was deleted." },
};
