import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Child } from "./child";

export const MCP_SERVER = join(import.meta.dirname, "mcp-server.mjs");

type Manner = "sound" | "dying" | "slow" | "noisy" | "stubborn" | "listing";

/** The settings of a server on stdio. */
export function stdioServer(manner: Manner = "sound", ...details: string[]) {
  return { command: process.execPath, args: [MCP_SERVER, manner, ...details] };
}

/** A server on streamable HTTP, which wants `token` as a bearer's. */
export async function startHttpServer(port: number, token: string): Promise<Child> {
  const child = new Child(process.execPath, [MCP_SERVER, "http", String(port)], { TIDE_TOKEN: token });
  await child.listensOn(port);
  return child;
}

/** What the servers whose `JOURNAL` variable names `file` have noted. */
export function journal(file: string): string[] {
  return existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
}

/** Those of the journal's processes that are still there. */
export function running(file: string): string[] {
  const isAlive = (id: string) => {
    try {
      // A process that has ended is still found until its new parent collects it.
      return process.kill(Number(id), 0) && !journal(`/proc/${id}/stat`)[0]?.includes(") Z ");
    } catch {
      return false;
    }
  };
  return journal(file)
    .flatMap((line) => /^started (\d+)/.exec(line)?.[1] ?? [])
    .filter(isAlive);
}
