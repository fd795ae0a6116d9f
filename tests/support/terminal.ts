import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Child, type Env } from "./child";
import { until } from "./wait";

/** Outlives Ctrl+C and the program, and says how the program ended. */
const WRAPPER = 'trap : INT; "$@"; echo "[exited with $?]"; exec cat';

/** A program in a real terminal, whose screen tmux keeps. */
export class Terminal {
  readonly #socket: string;

  private constructor(private readonly env: Env) {
    this.#socket = join(env.HOME, `tmux-${randomUUID().slice(0, 8)}`);
  }

  static async run(program: string, args: string[], env: Env): Promise<Terminal> {
    const terminal = new Terminal(env);
    const server = new Child("tmux", ["-S", terminal.#socket, "-f", "/dev/null", "-D"], env);
    await server.whileRunning("tmux to listen", () => existsSync(terminal.#socket));
    await terminal.#tmux(
      "new-session",
      "-d",
      "-x",
      "140",
      "-y",
      "50",
      "sh",
      "-c",
      WRAPPER,
      "-",
      program,
      ...args,
    );
    onTestFinished(() => terminal.#kill());
    return terminal;
  }

  /** With what has scrolled off. */
  screen(): Promise<string> {
    return this.#tmux("capture-pane", "-p", "-J", "-S", "-");
  }

  async see(wanted: string | RegExp): Promise<void> {
    await expect.poll(() => this.screen(), { timeout: 200_000 }).toMatch(wanted);
  }

  /** Enter follows only once the text shows, or a program may take the two for a paste. */
  async enter(line: string): Promise<void> {
    await this.#tmux("send-keys", "-l", line);
    await this.see(line);
    await this.press("Enter");
  }

  /** By tmux's name for the key, such as `Escape` or `C-c`. */
  async press(key: string): Promise<void> {
    await this.#tmux("send-keys", key);
  }

  /** The program is in a process group of its own, and would go on writing to a home that is being removed. */
  async #kill(): Promise<void> {
    process.kill(-Number(await this.#tmux("display-message", "-p", "#{pane_pid}")), "SIGKILL");
    await until("the terminal to close", async () => (await this.#tmux("list-sessions")) === "");
  }

  async #tmux(...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await new Child(
      "tmux",
      ["-S", this.#socket, ...args],
      this.env,
    ).finished();
    if (status !== 0) throw new Error(`tmux ${args[0]} failed: ${stderr}`);
    return stdout;
  }
}
