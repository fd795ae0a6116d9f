import { createRequire } from "node:module";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import type { Desktop } from "./desktop";

// The package's own types cover neither session buses nor exported objects.
const dbus = createRequire(import.meta.url)("@homebridge/dbus-native");

export type Variant<T> = [signature: unknown, value: [T]];

/** A connection to a test desktop's own session bus. */
export class Bus {
  readonly #bus;

  constructor(desktop: Desktop) {
    this.#bus = dbus.sessionBus({ busAddress: desktop.env.DBUS_SESSION_BUS_ADDRESS });
    onTestFinished(() => void this.#bus.connection.end());
  }

  /** Under the name of its interface. */
  async serve(object: object, path: string, shape: { name: string; methods: object; properties?: object }) {
    this.#bus.exportInterface(object, path, shape);
    await promisify(this.#bus.requestName).call(this.#bus, shape.name, 0);
  }

  call<Results extends unknown[]>(message: object): Promise<Results> {
    return new Promise((resolve, reject) => {
      this.#bus.invoke(message, (error: unknown, ...results: Results) =>
        error ? reject(error) : resolve(results),
      );
    });
  }

  signal(path: string, name: string, member: string, signature: string, body: unknown[]): void {
    this.#bus.sendSignal(path, name, member, signature, body);
  }
}
