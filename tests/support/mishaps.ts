import { renameSync, rmSync } from "node:fs";
import { Child } from "./child";
import { binary, type Sandbox } from "./sandbox";

// Ways to make one `creel` command go wrong. All need Linux.

export const onLinux = process.platform === "linux";

/** `script` sets up mounts that no other process sees, and runs the command as "$@". */
export function withOwnMounts(sandbox: Sandbox, script: string, args: string[], env: Record<string, string>) {
  const shell = ["sh", "-ec", script, "-", binary("creel"), ...args];
  return new Child("unshare", ["--map-root-user", "--mount", ...shell], {
    ...sandbox.env,
    ...env,
  });
}

/** Runs with `dir` on a disk that has only so much room left, and keeps what the command left there. */
export async function runOnFullDisk(sandbox: Sandbox, dir: string, freeKiB: number, ...args: string[]) {
  const script = `
    cp -a "$DIR" "$COPY"
    mount -t tmpfs small "$DIR"
    cp -a "$COPY/." "$DIR"
    rm -r "$COPY"
    mount -t tmpfs -o remount,size=$(($(df -k --output=used "$DIR" | tail -n 1) + FREE))k small "$DIR"
    "$@" || status=$?
    cp -a "$DIR" "$COPY"
    exit $status`;
  const copy = sandbox.path("left-on-disk");
  const child = await withOwnMounts(sandbox, script, args, {
    DIR: dir,
    COPY: copy,
    FREE: String(freeKiB),
  }).finished();
  rmSync(dir, { recursive: true });
  renameSync(copy, dir);
  return child;
}

/** A mount, because permissions do not stop root. */
export function runWithReadOnly(sandbox: Sandbox, dir: string, ...args: string[]): Promise<Child> {
  return withOwnMounts(sandbox, 'mount --bind -o ro "$DIR" "$DIR"; exec "$@"', args, { DIR: dir }).finished();
}

/** A thread's `nth` system call whose name matches `calls`, counting only those on one of `paths`. */
export type Moment = { calls: string; nth: number; paths: string[] };

/** Sends SIGKILL as the command is about to make one particular system call. */
export function runUntilKilled(sandbox: Sandbox, { calls, nth, paths }: Moment, ...args: string[]) {
  const trace = ["-f", "-o", "/dev/null", "-e", `trace=/${calls}`, ...paths.flatMap((path) => ["-P", path])];
  const kill = ["-e", `inject=/${calls}:signal=KILL:when=${nth}`];
  return new Child("strace", [...trace, ...kill, binary("creel"), ...args], sandbox.env).finished();
}
