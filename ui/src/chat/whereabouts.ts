import type { Whereabouts } from "../api/generated";

export const WHEREABOUTS: Record<Exclude<Whereabouts, "current">, { badge: string; banner: string }> = {
  branch: { badge: "Other branch", banner: "This is another branch of the chat." },
  earlier: { badge: "Earlier transcript", banner: "This is an earlier transcript of the chat." },
  reset: { badge: "Before a reset", banner: "This is from before the chat was reset." },
  deleted: { badge: "Deleted", banner: "This transcript was deleted." },
};
