import { type ChildProcess, spawn } from "node:child_process";
import { basename } from "node:path";
import { onTestFailed, onTestFinished } from "vitest";
import { isListening } from "./ports";
import { until } from "./wait";

export type Env = Record<string, string>;

/** A process that ends with the test, together with everything it started. */
export class Child {
  stdout = "";
  stderr = "";
  /** The exit code, or the signal's name. */
  status: number | string | undefined;
  readonly #name: string;
  readonly #process: ChildProcess;
  readonly #closed: Promise<unknown>;

  constructor(program: string, args: string[], env: Env) {
    this.#name = [basename(program), ...args].join(" ").slice(0, 120);
    this.#process = spawn(program, args, { env, cwd: env.HOME, detached: true, stdio: "pipe" });
    this.#process.stdin?.end();
    for (const stream of ["stdout", "stderr"] as const) {
      this.#process[stream]?.setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
      });
    }
    this.#process.on("exit", (code, signal) => {
      this.status = code ?? signal ?? undefined;
    });
    this.#process.on("error", (error) => {
      this.status = error.message;
    });
    this.#closed = new Promise((resolve) => this.#process.on("close", resolve));
    onTestFinished(() => this.killGroup());
    onTestFailed(() => {
      if (this.stderr) console.error(`${this.#name}:\n${this.stderr.slice(-3000)}`);
    });
  }

  get pid(): number | undefined {
    return this.#process.pid;
  }

  /** Like `until`, but fails as soon as the process has ended. */
  whileRunning<T>(what: string, probe: Parameters<typeof until<T>>[1]): Promise<T> {
    return until(what, () => {
      if (this.status !== undefined) throw new Error(`${this.#name} ended (${this.status}): ${this.stderr}`);
      return probe();
    });
  }

  listensOn(port: number): Promise<boolean> {
    return this.whileRunning(`${this.#name} to listen`, () => isListening(port));
  }

  firstLine(): Promise<string> {
    return this.whileRunning(`${this.#name} to start`, () => /^(.*)\n/.exec(this.stdout)?.[1]);
  }

  exited(): Promise<number | string> {
    return until(`${this.#name} to exit`, () => this.status);
  }

  /** Waits for the exit and for all of the output. */
  async finished(): Promise<this> {
    await this.#closed;
    return this;
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | string> {
    this.#process.kill(signal);
    return this.exited();
  }

  /** Freezes the process meanwhile, so that whatever needs an answer from it hangs. */
  async whilePaused(act: () => Promise<void>): Promise<void> {
    this.#process.kill("SIGSTOP");
    await act().finally(() => this.#process.kill("SIGCONT"));
  }

  async killGroup(): Promise<void> {
    if (this.#process.pid === undefined) return;
    if (this.status !== undefined && this.#process.stdout?.closed) return;
    try {
      process.kill(-this.#process.pid, "SIGKILL");
    } catch {
      // The whole group has ended already.
    }
    await this.exited();
  }
}
