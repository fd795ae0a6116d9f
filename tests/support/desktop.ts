import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Child } from "./child";
import { binary, Sandbox } from "./sandbox";
import { until } from "./wait";

/** A sandbox with a screen, a window manager and a session bus of its own. */
export class Desktop extends Sandbox {
  /** The screen's pixels, if it is `watched`. */
  readonly screenFile = this.path("Xvfb_screen0");

  static async start({ watched = false } = {}): Promise<Desktop> {
    const desktop = new Desktop();
    const { env } = desktop;
    const screen = new Child(
      "Xvfb",
      [
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x900x24",
        "-noreset",
        ...(watched ? ["-fbdir", desktop.home] : []),
      ],
      env,
    );
    // Killed outright, it would leave its socket behind.
    onTestFinished(async () => void (await screen.stop()));
    const config = `--config-file=${join(import.meta.dirname, "session-bus.conf")}`;
    const address = `--address=${env.DBUS_SESSION_BUS_ADDRESS}`;
    await new Child("dbus-daemon", [config, address, "--print-address"], env).firstLine();
    Object.assign(env, {
      DISPLAY: `:${await screen.firstLine()}`,
      XDG_RUNTIME_DIR: desktop.home,
      NO_AT_BRIDGE: "1",
    });
    await new Child("openbox", ["--sm-disable", "--startup", "echo ready"], env).firstLine();
    return desktop;
  }

  async skipWizard(): Promise<void> {
    await this.call("settings.update", { setupDone: true });
  }

  /** Starts the app as a user would, with no driver attached. */
  launch(...args: string[]): Child {
    return new Child(binary("creel-desktop"), args, this.env);
  }

  async hasWindow(): Promise<boolean> {
    return (await this.#windowId()) !== undefined;
  }

  window(): Promise<string> {
    return until("the window", () => this.#windowId());
  }

  /** As the close button in the title bar does. */
  async closeWindow(): Promise<void> {
    await this.#wmctrl("-i", "-c", await this.window());
    await this.windowGone();
  }

  async windowGone(): Promise<void> {
    await until("the window to close", async () => !(await this.hasWindow()));
  }

  async resizeWindow(width: number, height: number): Promise<void> {
    await this.#wmctrl("-i", "-r", await this.window(), "-e", `0,-1,-1,${width},${height}`);
  }

  async #windowId(): Promise<string | undefined> {
    return /^(\w+) .*Creel$/m.exec(await this.#wmctrl("-l"))?.[1];
  }

  async #wmctrl(...args: string[]): Promise<string> {
    return (await new Child("wmctrl", args, this.env).finished()).stdout;
  }
}
