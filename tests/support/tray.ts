import type { Desktop } from "./desktop";
import { Bus, type Variant } from "./session-bus";
import { until } from "./wait";

const WATCHER = "org.kde.StatusNotifierWatcher";

type Layout = [id: number, properties: [string, Variant<unknown>][], children: Variant<Layout>[]];
type Item = { id: number; label: string };
type Pixmap = [width: number, height: number, pixels: Buffer];

/** Stands in for a desktop panel: accepts a tray icon, then reads it and clicks its menu. */
export class Tray {
  readonly #bus: Bus;
  #owner: string | undefined;

  private constructor(desktop: Desktop) {
    this.#bus = new Bus(desktop);
  }

  static async start(desktop: Desktop): Promise<Tray> {
    const tray = new Tray(desktop);
    const watcher = {
      IsStatusNotifierHostRegistered: true,
      RegisterStatusNotifierItem: (_name: string, message: { sender: string }) => {
        tray.#owner = message.sender;
      },
    };
    await tray.#bus.serve(watcher, "/StatusNotifierWatcher", {
      name: WATCHER,
      methods: { RegisterStatusNotifierItem: ["s", ""] },
      properties: { IsStatusNotifierHostRegistered: "b" },
    });
    return tray;
  }

  /** The tooltip, and the pixels of the icon. */
  async icon(): Promise<{ tooltip: string; picture: string }> {
    const [[, [[, [[, , pixels]], , tooltip]]]] = await this.#bus.call<
      [Variant<[string, Pixmap[], string, string]>]
    >({
      destination: await this.#destination(),
      path: "/StatusNotifierItem",
      interface: "org.freedesktop.DBus.Properties",
      member: "Get",
      signature: "ss",
      body: ["org.kde.StatusNotifierItem", "ToolTip"],
    });
    return { tooltip, picture: pixels.toString("base64") };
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
    this.#bus.call(await this.#toMenu("Event", "isvu", [id, "clicked", ["s", ""], 0])).catch(() => {});
  }

  async #items(): Promise<Item[]> {
    const message = await this.#toMenu("GetLayout", "iias", [0, -1, []]);
    const [, [, , children]] = await this.#bus.call<[revision: number, Layout]>(message);
    return children.flatMap(([, [[id, properties]]]) => {
      const label = new Map(properties).get("label")?.[1][0];
      // On the wire `_` marks a shortcut letter, and `__` is an underscore.
      return label ? [{ id, label: String(label).replace(/_(.)/g, "$1") }] : [];
    });
  }

  #destination(): Promise<string> {
    return until("a tray icon", () => this.#owner);
  }

  async #toMenu(member: string, signature: string, body: unknown[]): Promise<object> {
    const destination = await this.#destination();
    return { destination, path: "/MenuBar", interface: "com.canonical.dbusmenu", member, signature, body };
  }
}
