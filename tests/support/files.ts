import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** Every name under `dir`, with a hash of each file's bytes. */
export function fingerprint(dir: string): Record<string, string> {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  const hash = (path: string) =>
    statSync(path).isDirectory() ? "folder" : createHash("sha256").update(readFileSync(path)).digest("hex");
  return Object.fromEntries(names.map((name) => [name, hash(join(dir, name))]));
}

export function filesIn(dir: string): string[] {
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" }).map((name) => join(dir, name));
  return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile()).sort();
}

export function bytesIn(dir: string): number {
  return filesIn(dir).reduce((sum, path) => sum + statSync(path).size, 0);
}
