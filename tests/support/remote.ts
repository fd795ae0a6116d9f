import { Desktop } from "./desktop";
import { Gate, type ModelServer } from "./model";
import { until } from "./wait";
import { App, ENTER, id } from "./webdriver";

/** A saved connection's row in the window. */
export const connection = (name: string) => id("connection", { name });

/** The app on a first run, with nothing of its own. */
export async function openEmptyApp(desktop?: Desktop): Promise<App> {
  const app = await App.open(desktop ?? (await Desktop.start()));
  await app.see(id("wizard"));
  return app;
}

/** From any screen that offers the connections. */
export async function addConnection(app: App, name: string, url: string, token: string): Promise<void> {
  await app.click(`:is(${id("open-connections")}, ${id("shown-host")})`);
  await app.click(id("add-connection"));
  await app.type(id("name"), name);
  await app.type(id("url"), url);
  await app.type(id("token"), token);
  await app.click(id("save-connection"));
  await app.see(connection(name));
}

/** Clicks something that changes the host, and waits for the fresh page. */
export async function switchHost(app: App, button: string): Promise<void> {
  await app.evaluate("window.lastPage = true");
  await app.click(button);
  await until("a fresh page", () => app.evaluate<boolean>("return !window.lastPage").catch(() => false));
}

export const use = (app: App, name: string) => switchHost(app, `${connection(name)} ${id("use")}`);

/** Asks in the open chat, and sees the reply both in mid-stream and whole. */
export async function watchReplyStream(app: App, model: ModelServer): Promise<void> {
  const gate = new Gate();
  model.willReply("It leaves ", gate, "at noon.");
  await app.type(id("composer"), `When does it leave?${ENTER}`);
  await app.see(id("streaming"), "It leaves");
  gate.open();
  await app.see(id("message", { role: "assistant" }), "It leaves at noon.");
}
