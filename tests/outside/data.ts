import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** A file of the outside data, which may not be copied into this repository. */
export function shared(...parts: string[]): string {
  const dir = process.env.CREEL_SHARED_DIR;
  if (!dir) throw new Error("Set CREEL_SHARED_DIR: see docs/testing.md");
  return join(dir, ...parts);
}

/** Unpacks a fixture to `state/` and `expected.json` in `dir`, and gives the former. */
export function unpack(name: string, dir: string): string {
  execFileSync("tar", ["--zstd", "-xf", shared("fixtures", `openclaw-${name}.tar.zst`), "-C", dir]);
  return join(dir, "state");
}
