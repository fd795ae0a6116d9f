import { connection } from "./connection";

export const NOT_ALLOWED =
  "This device is not approved for that. To get more access, have it removed and pair it again.";

/** Whether this browser's scopes rule out a method, or a `method#part`. Its controls are then not offered. */
export function forbids(ability: string | undefined): boolean {
  const state = connection.get();
  return "forbidden" in state && state.forbidden.includes(ability?.split("#")[0] ?? "");
}
