import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "./sandbox";

const program = (name: string) => ({ command: process.execPath, args: [join(import.meta.dirname, name)] });

export const CLI_BACKEND = program("cli-backend.mjs");
export const CODEX_STAND_IN = program("codex-stand-in.mjs");

export const withAppServer = (appServer: object) => ({
  plugins: { entries: { codex: { config: { appServer } } } },
});

/** The lines of a file in the scratch home that a program may not have written yet. */
export function linesOf(sandbox: Sandbox, name: string): string[] {
  const path = sandbox.path(name);
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}
