import { saved } from "../lib/saved";
import { createStore } from "../lib/store";

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

const ZOOM_STEPS = [0.8, 0.9, 1, 1.1, 1.25, 1.5];
export const REM_PX = 16;

export const theme = createStore<Theme>(THEMES.find((name) => name === saved.get("theme")) ?? "system");
export const zoom = createStore(ZOOM_STEPS.find((step) => String(step) === saved.get("zoom")) ?? 1);

export function stepZoom(direction: 1 | -1) {
  zoom.set(ZOOM_STEPS[ZOOM_STEPS.indexOf(zoom.get()) + direction] ?? zoom.get());
}

/** Only the page is themed. Forcing the native window's theme would hide the system's choice from us. */
export function followAppearance() {
  const systemDark = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const root = document.documentElement;
    const system = systemDark.matches ? "dark" : "light";
    root.dataset.theme = theme.get() === "system" ? system : theme.get();
    root.style.fontSize = `${REM_PX * zoom.get()}px`;
    saved.set("theme", theme.get());
    saved.set("zoom", String(zoom.get()));
  };
  systemDark.addEventListener("change", apply);
  theme.subscribe(apply);
  zoom.subscribe(apply);
  apply();
}
