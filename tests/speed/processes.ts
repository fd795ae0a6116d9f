import { readdirSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;

/** A process can end at any moment. */
function read(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** The fields of `stat` that follow the name. */
const stat = (pid: string) =>
  read(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, "")
    .split(" ");

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** What a process and all that it has started use. They share its session. */
export function usage(leader: number) {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && stat(name)[3] === String(leader));
  const kilobytes = (pid: string) =>
    Number(/^Pss:\s+(\d+)/m.exec(read(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0);
  return {
    megabytes: (sum(pids.map(kilobytes)) * 1024) / 1e6,
    cpuSeconds: sum(pids.flatMap((pid) => stat(pid).slice(11, 15).map(Number))) / TICKS_PER_SECOND,
  };
}
