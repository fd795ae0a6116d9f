import { createRequire } from "node:module";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import type { Desktop } from "./desktop";
import { until } from "./wait";

// The package's own types cover neither session buses nor exported objects.
const dbus = createRequire(import.meta.url)("@homebridge/dbus-native");

const WATCHER = "org.kde.StatusNotifierWatcher";

type Variant<T> = [signature: unknown, value: [T]];
type Layout = [id: number, properties: [string, Variant<unknown>][], children: Variant<Layout>[]];
type Item = { id: number; label: string };

/** Stands in for a desktop panel: accepts a tray icon, then reads and clicks its menu. */
export class Tray {
  readonly #bus;
  #owner: string | undefined;

  private constructor(desktop: Desktop) {
    this.#bus = dbus.sessionBus({ busAddress: desktop.env.DBUS_SESSION_BUS_ADDRESS });
    onTestFinished(() => void this.#bus.connection.end());
  }

  static async start(desktop: Desktop): Promise<Tray> {
    const tray = new Tray(desktop);
    const watcher = {
      IsStatusNotifierHostRegistered: true,
      RegisterStatusNotifierItem: (_name: string, message: { sender: string }) => {
        tray.#owner = message.sender;
      },
    };
    tray.#bus.exportInterface(watcher, "/StatusNotifierWatcher", {
      name: WATCHER,
      methods: { RegisterStatusNotifierItem: ["s", ""] },
      properties: { IsStatusNotifierHostRegistered: "b" },
    });
    await promisify(tray.#bus.requestName).call(tray.#bus, WATCHER, 0);
    return tray;
  }

  /** The labels as a panel draws them. */
  async labels(): Promise<string[]> {
    return (await this.#items()).map((item) => item.label);
  }

  async click(label: RegExp): Promise<void> {
    const { id } = await until(`the tray item ${label}`, async () =>
      (await this.#items()).find((item) => label.test(item.label)),
    );
    // Quit may end the app before it answers, so the caller waits for the effect instead.
    this.#bus.invoke(await this.#message("Event", "isvu", [id, "clicked", ["s", ""], 0]), () => {});
  }

  async #items(): Promise<Item[]> {
    const message = await this.#message("GetLayout", "iias", [0, -1, []]);
    const [, , children] = await new Promise<Layout>((resolve, reject) => {
      this.#bus.invoke(message, (error: unknown, _revision: number, root: Layout) =>
        error ? reject(error) : resolve(root),
      );
    });
    return children.flatMap(([, [[id, properties]]]) => {
      const label = new Map(properties).get("label")?.[1][0];
      // On the wire `_` marks a shortcut letter, and `__` is an underscore.
      return label ? [{ id, label: String(label).replace(/_(.)/g, "$1") }] : [];
    });
  }

  async #message(member: string, signature: string, body: unknown[]): Promise<object> {
    const destination = await until("a tray icon", () => this.#owner);
    return { destination, path: "/MenuBar", interface: "com.canonical.dbusmenu", member, signature, body };
  }
}
