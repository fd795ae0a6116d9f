import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Child, type Env } from "./child";
import type { Desktop } from "./desktop";
import { freePort } from "./ports";
import { binary } from "./sandbox";
import { until } from "./wait";

export const ENTER = "\uE007";
export const KEY = {
  shift: "\uE008",
  control: "\uE009",
  escape: "\uE00C",
  end: "\uE010",
  left: "\uE012",
  down: "\uE015",
  delete: "\uE017",
  f10: "\uE03A",
};
const SELECT_ALL = "\uE009a\uE000";
const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const MOVED = /not interactable|stale element|click intercepted/;

// The driver would scroll it only to the edge, which may be under a wizard's buttons.
const AIM = `const element = document.querySelector(arguments[0]);
  element?.scrollIntoView({ block: "nearest" });
  if (!element?.getClientRects().length) return false;
  const guard = (window.clickGuard = new AbortController());
  const area = element.closest("label") ?? element;
  const check = (event) => {
    guard.missed ||= !area.contains(event.target);
    if (guard.missed) event.preventDefault(), event.stopImmediatePropagation();
    else if (event.type === "click") guard.abort();
  };
  for (const type of ["pointerdown", "mousedown", "click"]) {
    addEventListener(type, check, { capture: true, signal: guard.signal });
  }
  return true;`;
const DISARM = "window.clickGuard?.abort(); return Boolean(window.clickGuard?.missed);";

export type Seen = { text: string; value?: string; data: Record<string, string>; onScreen: boolean };

/** A selector for a `data-testid`, narrowed by other `data-` attributes. */
export function id(testId: string, data: Record<string, string> = {}): string {
  return Object.entries({ testid: testId, ...data })
    .map(([name, value]) => `[data-${name}=${JSON.stringify(value)}]`)
    .join("");
}

/** The real app, in its window or in a browser, started and driven by a WebDriver. */
export class App {
  readonly #driver: Child;
  readonly #session: string;

  private constructor(driver: Child, session: string) {
    this.#driver = driver;
    this.#session = session;
  }

  static open(desktop: Desktop): Promise<App> {
    const env: Env = { ...desktop.env, TAURI_WEBVIEW_AUTOMATION: "true" };
    // With no GPU the app turns compositing off, and the driver's screenshots then stall.
    if (process.env.CREEL_SCREENSHOT_DIR) env.WEBKIT_DISABLE_COMPOSITING_MODE = "0";
    const options = { binary: binary("creel-desktop"), args: [] };
    return App.drive("WebKitWebDriver", env, { "webkitgtk:browserOptions": options });
  }

  static async drive(program: string, env: Env, capabilities: object): Promise<App> {
    const port = await freePort();
    const driver = new Child(program, [`--port=${port}`], env);
    await driver.listensOn(port);
    const sessions = `http://127.0.0.1:${port}/session`;
    const { sessionId } = await request<{ sessionId: string }>(sessions, {
      capabilities: { alwaysMatch: capabilities },
    });
    const app = new App(driver, `${sessions}/${sessionId}`);
    onTestFinished(async ({ task }) => {
      if (task.result?.state === "fail") await app.screenshot(`failed ${task.name}`).catch(() => {});
    });
    return app;
  }

  /** Ends the app with no chance to save anything. */
  async kill(): Promise<void> {
    await this.#driver.killGroup();
    // The app shares the driver's output, and may take longer to die.
    await this.#driver.finished();
  }

  /** Makes the window as small as it can be, and waits until the page has followed. */
  async shrink(desktop: Desktop): Promise<void> {
    await desktop.resizeWindow(800, 600);
    await until("the window to shrink", () => this.evaluate<boolean>("return innerWidth === 800;"));
    await this.#painted();
  }

  /** Any WebDriver command, such as `url` or `refresh`. */
  command<T>(path: string, body?: object): Promise<T> {
    return request(`${this.#session}/${path}`, body);
  }

  /** Runs the body of an async function in the page. */
  evaluate<T>(body: string, ...args: unknown[]): Promise<T> {
    return request(`${this.#session}/execute/sync`, { script: `return (async () => {${body}})()`, args });
  }

  all(selector: string): Promise<Seen[]> {
    return this.evaluate(
      `return [...document.querySelectorAll(arguments[0])].map((element) => {
        const { top, bottom } = element.getBoundingClientRect();
        const onScreen = bottom > 0 && top < innerHeight;
        return { text: element.innerText, value: element.value, data: { ...element.dataset }, onScreen };
      });`,
      selector,
    );
  }

  /** Waits for an element on screen that holds `text`. */
  see(selector: string, text = ""): Promise<Seen> {
    return until(`${selector} ${text}`, async () =>
      (await this.all(selector)).find((seen) => seen.onScreen && seen.text.includes(text)),
    );
  }

  /** Waits for an element that holds `text`, anywhere on a long page, and scrolls to it. */
  async scrollTo(selector: string, text = ""): Promise<void> {
    const scroll = `const found = [...document.querySelectorAll(arguments[0])]
      .find((element) => element.innerText.includes(arguments[1]));
      found?.scrollIntoView({ block: "center" });
      return Boolean(found);`;
    await until(`${selector} ${text}`, () => this.evaluate<boolean>(scroll, selector, text));
  }

  async gone(selector: string): Promise<void> {
    await until(`${selector} to go`, async () => (await this.all(selector)).length === 0);
  }

  /** The page may move between aiming and clicking. Such a click is kept from the page, and aimed again. */
  async click(selector: string): Promise<void> {
    await until(`a click on ${selector}`, async () => {
      if (!(await this.evaluate<boolean>(AIM, `${selector}:not(:disabled)`))) return false;
      const refusal = await request(`${await this.#element(selector)}/click`, {}).catch((error) => error);
      // A click that hit may have taken the page away.
      const missed = await this.evaluate<boolean>(DISARM).catch(() => false);
      if (refusal instanceof Error && !MOVED.test(refusal.message)) throw refusal;
      return !missed && !(refusal instanceof Error);
    });
  }

  /** By its button under the chat list, or through the menu beside those. */
  async openPage(name: string): Promise<void> {
    await this.see(id("more-pages"));
    if ((await this.all(id(`open-${name}`))).length > 0) return this.click(id(`open-${name}`));
    await this.click(id("more-pages"));
    await this.click(id(`menu-${name}`));
  }

  /** The driver types no capitals after this. */
  async rightClick(selector: string): Promise<void> {
    const origin = { [ELEMENT]: (await this.#element(selector)).split("/").at(-1) };
    const actions = [
      { type: "pointerMove", origin, x: 0, y: 0 },
      { type: "pointerDown", button: 2 },
      { type: "pointerUp", button: 2 },
    ];
    await this.#act("pointer", actions);
  }

  /** Holds keys down together, wherever the focus is. */
  async press(...keys: string[]): Promise<void> {
    const actions = [
      ...keys.map((value) => ({ type: "keyDown", value })),
      ...[...keys].reverse().map((value) => ({ type: "keyUp", value })),
    ];
    await this.#act("key", actions);
  }

  /** Types over whatever the field holds. */
  async type(selector: string, text: string): Promise<void> {
    const element = await this.#element(selector);
    await request(`${element}/value`, { text: SELECT_ALL });
    await request(`${element}/value`, { text });
  }

  /** Picks an option of a `<select>`. */
  async choose(selector: string, value: string): Promise<void> {
    await request(`${await this.#element(`${selector} option[value=${JSON.stringify(value)}]`)}/click`, {});
  }

  /** As picking `path` in a file input's dialog does. */
  async pickFile(selector: string, path: string): Promise<void> {
    await request(`${await this.#element(selector)}/value`, { text: path });
  }

  /** Saved only when CREEL_SCREENSHOT_DIR is set. */
  async screenshot(name: string): Promise<void> {
    const dir = process.env.CREEL_SCREENSHOT_DIR;
    if (!dir) return;
    await this.#painted();
    const png = await request<string>(`${this.#session}/screenshot`);
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, `${name.replace(/\W+/g, "-")}.png`), png, "base64");
  }

  async #painted(): Promise<void> {
    await this.evaluate("for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);");
  }

  async #act(type: "pointer" | "key", actions: object[]): Promise<void> {
    await request(`${this.#session}/actions`, { actions: [{ type, id: type, actions }] });
  }

  async #element(selector: string): Promise<string> {
    const query = { using: "css selector", value: `${selector}:not(:disabled)` };
    const found = await until(selector, async () =>
      (await request<Record<string, string>[]>(`${this.#session}/elements`, query)).at(0),
    );
    return `${this.#session}/element/${found[ELEMENT]}`;
  }
}

async function request<T>(url: string, body?: object): Promise<T> {
  const response = await fetch(url, body && { method: "POST", body: JSON.stringify(body) });
  const { value } = (await response.json()) as { value: T };
  if (!response.ok) throw new Error(`WebDriver refused ${JSON.stringify(body)}: ${JSON.stringify(value)}`);
  return value;
}
