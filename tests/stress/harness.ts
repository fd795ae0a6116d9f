import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import type { Client } from "../support/client";
import type { Gateway } from "../support/gateway";
import { textOf } from "../support/messages";
import { Random } from "../support/random";
import { stored } from "../support/turns";

export const MB = 1_000_000;
const isFull = process.env.CREEL_STRESS === "full";

/** `scripts/stress` takes the full size, and every other run the quick one. */
export function sized<T>(quick: T, full: T): T {
  return isFull ? full : quick;
}

export function seeded(name: string): Random {
  return new Random(`${name} ${process.env.CREEL_TEST_SEED ?? 0}`);
}

type Measure = [value: number, unit: string, bound?: number];

/** Time and memory depend on the machine and the build, so only a full run prints and checks them. */
export function figure(what: string, ...measures: Measure[]): void {
  if (!isFull) return;
  const shown = measures.map(([value, unit, bound]) => {
    if (bound !== undefined) expect.soft(value, `${what}, in ${unit}`).toBeLessThanOrEqual(bound);
    const verdict = bound === undefined ? "" : ` (bound ${bound}${value > bound ? ", EXCEEDED" : ""})`;
    return `${Number(value.toFixed(value < 100 ? 1 : 0))} ${unit}${verdict}`;
  });
  process.stdout.write(`${what}: ${shown.join(", ")}\n`);
}

export async function millisOf(act: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await act();
  return performance.now() - began;
}

export function percentile(values: number[], share: number): number {
  return [...values].sort((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

export function times<T>(count: number, make: (n: number) => T): T[] {
  return Array.from({ length: count }, (_, n) => make(n));
}

export function footprint({ child }: Gateway) {
  const status = readFileSync(`/proc/${child.pid}/status`, "utf8");
  const megabytes = (field: string) => (Number(status.match(`${field}:\\s+(\\d+)`)?.[1]) * 1024) / MB;
  const files = readdirSync(`/proc/${child.pid}/fd`).length;
  return { memory: megabytes("VmRSS"), peak: megabytes("VmHWM"), files };
}

/** Reports how long `act` takes, and the gateway's peak memory meanwhile. */
export async function within<T>(
  gateway: Gateway,
  what: string,
  bounds: { ms: number; mb: number },
  act: () => Promise<T>,
): Promise<T> {
  const RESET_PEAK = "5";
  writeFileSync(`/proc/${gateway.child.pid}/clear_refs`, RESET_PEAK);
  const began = performance.now();
  const result = await act();
  figure(what, [performance.now() - began, "ms", bounds.ms], [footprint(gateway).peak, "MB", bounds.mb]);
  return result;
}

/** What the user and the model said in a chat, or one of them alone. */
export async function said(client: Client, key: string, roles = ["user", "assistant"]): Promise<string[]> {
  return (await stored(client, key)).filter(({ role }) => roles.includes(role)).map(textOf);
}

export async function expectHealthy(client: Client): Promise<void> {
  const { findings } = await client.call("doctor.check", {});
  expect(findings.filter(({ level }) => level === "error")).toEqual([]);
}
