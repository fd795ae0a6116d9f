import type { Place } from "../api/client";
import { queryClient } from "../api/queries";
import { openChat, show } from "../app/navigation";
import { isPage } from "../app/pages";

export function openPlace(place: Place) {
  if ("chat" in place) return openChat(place.chat);
  // "Run doctor" checks again, even if the page is open already.
  if (place.page === "health") queryClient.invalidateQueries({ queryKey: ["health"] });
  if (isPage(place.page)) show(place.page);
}
