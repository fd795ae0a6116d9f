import { mkdirSync } from "node:fs";
import type { Gateway } from "./gateway";
import { Sandbox } from "./sandbox";
import { App, ENTER, id } from "./webdriver";

/** Headless, with a new profile, and with nothing of its own to fetch. */
export async function openBrowser(url: string, ...flags: string[]): Promise<App> {
  const home = new Sandbox();
  mkdirSync(home.path("tmp"));
  const args = [
    "--headless",
    "--window-size=1200,900",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${new URL(url).hostname}`,
    `--user-data-dir=${home.path("profile")}`,
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ...flags,
  ];
  const capabilities = { "goog:chromeOptions": { args }, "goog:loggingPrefs": { browser: "SEVERE" } };
  const browser = await App.drive("chromedriver", { ...home.env, TMPDIR: home.path("tmp") }, capabilities);
  await browser.command("url", { url });
  return browser;
}

export const pageOf = ({ port }: Pick<Gateway, "port">) => `http://127.0.0.1:${port}/`;

export function typeToken(browser: App, token: string): Promise<void> {
  return browser.type(id("token"), `${token}${ENTER}`);
}

/** Uncaught errors, missing files and breaches of the content security policy, since the last look. */
export async function consoleErrors(browser: App): Promise<string[]> {
  const entries = await browser.command<{ message: string }[]>("se/log", { type: "browser" });
  return entries.map((entry) => entry.message);
}
