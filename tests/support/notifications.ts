import type { Desktop } from "./desktop";
import { Bus } from "./session-bus";

const SERVICE = "org.freedesktop.Notifications";
const PATH = "/org/freedesktop/Notifications";

/** Stands in for a desktop's notification service, one that reads markup in a body. */
export class Notifications {
  readonly shown: { title: string; body: string }[] = [];
  readonly #bus: Bus;

  private constructor(desktop: Desktop) {
    this.#bus = new Bus(desktop);
  }

  static async start(desktop: Desktop): Promise<Notifications> {
    const notifications = new Notifications(desktop);
    const service = {
      GetCapabilities: () => ["actions", "body", "body-markup"],
      Notify: (_app: string, _replaces: number, _icon: string, title: string, body: string) =>
        notifications.shown.push({ title, body }),
    };
    const methods = { GetCapabilities: ["", "as"], Notify: ["susssasa{sv}i", "u"] };
    await notifications.#bus.serve(service, PATH, { name: SERVICE, methods });
    return notifications;
  }

  get titles(): string[] {
    return this.shown.map(({ title }) => title);
  }

  clickLast(): void {
    this.#bus.signal(PATH, SERVICE, "ActionInvoked", "us", [this.shown.length, "default"]);
  }
}
