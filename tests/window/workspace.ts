import { Desktop } from "../support/desktop";
import { ModelServer } from "../support/model";
import { OpenClawState } from "../support/openclaw";
import { until } from "../support/wait";
import { App, ENTER, id } from "../support/webdriver";

type Options = { dark?: boolean; small?: boolean; contextWindow?: number };

/** The app on the chats that `write` invents, with a model to talk to. */
export async function openWorkspace(write: (source: OpenClawState) => void, options: Options = {}) {
  const { dark, small, contextWindow } = options;
  const desktop = await Desktop.start();
  const model = await ModelServer.start(contextWindow);
  const source = new OpenClawState(desktop.path("openclaw"));
  write(source);
  await desktop.text("import", "--from", source.dir);
  desktop.useModel(model, { contextWindow });
  if (dark) desktop.env.GTK_THEME = "Adwaita:dark";
  const app = await App.open(desktop);
  await app.see(id("session-row"));
  if (small) await app.shrink(desktop);
  return { desktop, model, app };
}

export const row = (key: string) => id("session-row", { key });

export async function pick(app: App, menu: string, item: string): Promise<void> {
  await app.click(menu);
  await app.click(id(`menu-${item}`));
}

/** Sends a message, and waits until its turn is over. */
export async function say(app: App, message: string, reply: string): Promise<void> {
  await app.type(id("composer"), `${message}${ENTER}`);
  await app.see(id("message", { role: "assistant" }), reply);
  await app.gone(id("stop"));
}

export async function undo(app: App, report: string): Promise<void> {
  await app.see(id("toast"), report);
  await app.click(id("undo"));
  await app.see(id("toast"), "Undone");
}

export const elementCount = (app: App, selector = "*") =>
  app.evaluate<number>("return document.querySelectorAll(arguments[0]).length;", selector);

/** Scrolls to the top of what is loaded, and waits for the page before it. */
export async function scrollBack(app: App): Promise<void> {
  const firstSeq = `const seq = Number(document.querySelector("[data-seq]").dataset.seq);`;
  const before = await app.evaluate<number>(
    `${firstSeq} document.querySelector(arguments[0]).scrollTop = 0; return seq;`,
    id("transcript"),
  );
  await until("older messages", () =>
    app.evaluate<boolean>(`${firstSeq} return seq < arguments[0] || seq === 1;`, before),
  );
}
