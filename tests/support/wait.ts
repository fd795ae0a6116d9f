import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 60_000;

type Nothing = undefined | null | false;

/** Polls until `probe` gives something. An error from `probe` ends the wait at once. `sooner` cuts a pause short. */
export async function until<T>(
  what: string,
  probe: () => T | Nothing | Promise<T | Nothing>,
  patienceMs = PATIENCE_MS,
  sooner?: () => Promise<void>,
): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const found = await probe();
    if (found !== undefined && found !== null && found !== false) return found;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await (sooner ? Promise.race([sleep(20), sooner()]) : sleep(20));
  }
}
