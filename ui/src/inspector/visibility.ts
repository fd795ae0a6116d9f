import { saved } from "../lib/saved";
import { createStore } from "../lib/store";

// As in inspector.css. Below this width the inspector takes the room of the chat list.
const roomy = matchMedia("(min-width: 1100px)");

const asLastLeft = () => roomy.matches && saved.get("inspector") !== "closed";

export const inspectorOpen = createStore(asLastLeft());

roomy.addEventListener("change", () => inspectorOpen.set(asLastLeft()));

export function toggleInspector() {
  inspectorOpen.set(!inspectorOpen.get());
  if (roomy.matches) saved.set("inspector", inspectorOpen.get() ? "" : "closed");
}
