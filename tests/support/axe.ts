import axe from "axe-core";
import type { App } from "./webdriver";

const RUN = `
  const root = document.documentElement;
  const theme = root.dataset.theme;
  // Colours are read as they are once nothing is fading.
  const settle = () => document.getAnimations().forEach((motion) => {
    if (motion.effect.getComputedTiming().endTime !== Infinity) motion.finish();
  });
  const faults = [];
  for (const [name, options] of [["light", {}], ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }]]) {
    root.dataset.theme = name;
    settle();
    const part = document.querySelector("dialog[open]") ?? arguments[0] ?? document;
    const { violations } = await axe.run(part, { ...options, resultTypes: ["violations"], preload: false });
    for (const { id, nodes } of violations) {
      const grave = nodes.filter(({ impact }) => impact === "serious" || impact === "critical");
      faults.push(...grave.map(({ html, failureSummary }) => [name, id, html.slice(0, 160), failureSummary].join(" | ")));
    }
  }
  root.dataset.theme = theme;
  return faults;`;

/** What axe-core finds serious or critical, in both themes: in the open dialog, else in `part` or the whole page. */
export async function accessibilityFaults(app: App, part?: string): Promise<string[]> {
  if (await app.evaluate("return !window.axe;"))
    await app.command("execute/sync", { script: axe.source, args: [] });
  return app.evaluate(RUN, part);
}
