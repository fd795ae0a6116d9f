import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { Child } from "../support/child";
import { Desktop } from "../support/desktop";
import { ModelServer } from "../support/model";
import { binary } from "../support/sandbox";
import { Tray } from "../support/tray";
import { App, id } from "../support/webdriver";
import { elementCount, row, scrollBack } from "../window/workspace";
import { median } from "./median";
import { usage } from "./processes";
import { showsTeal, showsText, timeUntil } from "./screen";

// This prints figures and fails only when it cannot take them.

const RUNS = 7;
const SETTLE_MS = 15_000;
const IDLE_MS = 40_000;
const WORDS = ["the", "file", "return", "value", "object"];

const lines: string[] = [];
afterAll(() => console.log(`\n${lines.join("\n")}\n`));

function report(name: string, value: number, unit: string, goal?: number, detail = "") {
  const figure = `${value.toFixed(unit === "%" ? 3 : 0)} ${unit}`;
  const verdict = goal === undefined ? "" : `goal ${goal} ${unit}: ${value <= goal ? "met" : "NOT MET"}`;
  lines.push(`${name.padEnd(46)}${figure.padStart(14)}   ${verdict.padEnd(24)}${detail}`.trimEnd());
}

const listed = (values: number[]) => values.map(Math.round).join(" ");

async function startDesktop(): Promise<Desktop> {
  const desktop = await Desktop.start({ watched: true });
  // Creel does this by itself where there is no GPU, and the empty app must have the same advantage.
  desktop.env.WEBKIT_DISABLE_COMPOSITING_MODE = "1";
  const from = process.env.CREEL_SPEED_DIR as string;
  if (existsSync(join(from, "openclaw.json"))) await desktop.text("import", "--from", from);
  else cpSync(from, desktop.stateDir, { recursive: true });
  desktop.useModel(await ModelServer.start(), { contextWindow: 200_000 });
  // A store in an older format is brought up to date here, and not while the clock runs.
  await desktop.call("status", {});
  // Writing the copy out must not run beside the measures.
  await new Child("sync", ["--file-system", desktop.home], desktop.env).finished();
  return desktop;
}

const APPS = {
  empty: { program: "examples/empty-app", shows: showsTeal },
  creel: { program: "creel-desktop", shows: showsText },
} as const;

async function launch(desktop: Desktop, name: keyof typeof APPS) {
  const child = new Child(binary(APPS[name].program), [], desktop.env);
  return { child, ms: await timeUntil(desktop.screenFile, APPS[name].shows) };
}

test("starting, and waiting in the tray", { timeout: 600_000 }, async () => {
  const desktop = await startDesktop();
  await Tray.start(desktop);
  const times = { empty: [] as number[], creel: [] as number[] };
  // The first of each fills the system's caches.
  for (let run = 0; run <= RUNS; run++) {
    for (const name of ["empty", "creel"] as const) {
      const { child, ms } = await launch(desktop, name);
      if (run > 0) times[name].push(ms);
      await child.stop();
      await child.killGroup();
      await desktop.windowGone();
    }
  }
  report("Empty app: first paint", median(times.empty), "ms", undefined, listed(times.empty));
  report("Creel: the list appears", median(times.creel), "ms", undefined, listed(times.creel));
  report("The list, after the empty app's paint", median(times.creel) - median(times.empty), "ms", 300);

  // Side by side, each is charged the same share of the libraries that both have loaded.
  const pids: number[] = [];
  for (const name of ["empty", "creel"] as const) {
    pids.push((await launch(desktop, name)).child.pid as number);
    await desktop.closeWindow();
  }
  await sleep(SETTLE_MS);
  const before = usage(pids[1]);
  await sleep(IDLE_MS);
  const [empty, creel] = pids.map(usage);
  expect(Math.min(empty.megabytes, creel.megabytes), "Both are still running").toBeGreaterThan(0);
  const both = `${creel.megabytes.toFixed(0)} against ${empty.megabytes.toFixed(0)}`;
  report("In the tray: memory above the empty app", creel.megabytes - empty.megabytes, "MB", 40, both);
  report("In the tray: share of a core", (1e5 * (creel.cpuSeconds - before.cpuSeconds)) / IDLE_MS, "%", 0.1);
});

/** The time from a step in the page until the frame that shows its result has been drawn. */
async function timed(app: App, step: string, isDone: string, ...args: string[]): Promise<number> {
  await sleep(1000);
  return app.evaluate(
    `const find = (selector) => document.querySelector(selector);
    const began = performance.now();
    ${step};
    do await new Promise(requestAnimationFrame); while (!(${isDone}));
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - began;`,
    ...args,
  );
}

const open = (app: App, key: string) =>
  timed(
    app,
    `const old = find(".transcript"); find(arguments[0]).click()`,
    `!old?.isConnected && find("[data-seq]") && (find(".transcript").scrollTop > 0 || !find(".more-to-come"))`,
    row(key),
  );

const typeInto = (app: App, field: string, text: string, isDone: string) =>
  timed(
    app,
    `Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(find(arguments[0]), arguments[1]);
    find(arguments[0]).dispatchEvent(new Event("input", { bubbles: true }))`,
    isDone,
    field,
    text,
  );

test("opening, searching and scrolling", { timeout: 600_000 }, async () => {
  const desktop = await startDesktop();
  const [largest, other] = (await desktop.call("sessions.list", { sortBy: "size", limit: 2 })).sessions;
  // The app starts on the top chat, which would make the first opening a second one.
  await desktop.call("sessions.patch", { key: other.key, pinned: true });
  const app = await App.open(desktop);
  await app.see(id("message"));
  await app.choose(id("sort"), "size");
  await app.see(row(largest.key));
  const openings = [];
  for (let run = 0; run < RUNS; run++) {
    if (run > 0) await open(app, other.key);
    openings.push(await open(app, largest.key));
  }
  report("The largest chat opens for the first time", openings[0], "ms", 150);
  report("The largest chat opens", median(openings), "ms", 150, listed(openings));

  const searches = [];
  for (const word of WORDS) {
    searches.push(await typeInto(app, id("search-input"), word, `find('${id("search-hit")}')`));
    await typeInto(app, id("search-input"), "", `find('${id("session-row")}')`);
  }
  report("Search answers, from the last key", median(searches), "ms", 150, listed(searches));

  const counts = [];
  for (let page = 0; page < 40; page++) {
    await scrollBack(app);
    counts.push(await elementCount(app));
  }
  report("Most elements in pages 1 to 20 of that chat", Math.max(...counts.slice(0, 20)), "");
  report("Most elements in pages 21 to 40", Math.max(...counts.slice(20)), "");
});
