import type { Schedule } from "../api/generated";
import { plural } from "../lib/format";

export const UNITS = { day: 86_400_000, hour: 3_600_000, minute: 60_000, second: 1000 };
export type Unit = keyof typeof UNITS;

const LARGEST_FIRST = Object.keys(UNITS) as Unit[];
const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const DAY_SETS = new Map([
  ["*", "Every day"],
  ["1-5", "Weekdays"],
  ["0,6", "Weekends"],
  ["6,0", "Weekends"],
]);

/** In the largest unit that leaves nothing over. */
export function inUnits(ms: number): { amount: number; unit: Unit } {
  const unit = LARGEST_FIRST.find((unit) => ms % UNITS[unit] === 0) ?? "second";
  return { amount: ms / UNITS[unit], unit };
}

export function everyInWords(ms: number): string {
  const { amount, unit } = inUnits(ms);
  return `Every ${amount === 1 ? unit : plural(amount, unit)}`;
}

/** "in 3 hours" */
export function fromNow(time: number, now: number): string {
  const ahead = time - now;
  // Up to two of a unit, rounding would mislead.
  const unit = LARGEST_FIRST.find((unit) => ahead >= 2 * UNITS[unit]) ?? "second";
  return unit === "second" ? "in a moment" : `in ${plural(Math.round(ahead / UNITS[unit]), unit)}`;
}

/** Only the everyday shapes have words; a wrong guess would be worse than the expression itself. */
function cronInWords(expression: string): string | undefined {
  const text = expression.trim().split(/\s+/).join(" ");
  const [, minute = "", hour = "", date, days = ""] =
    /^(\d\d?) (\d\d?) (\*|\d\d?) \* (\S+)$/.exec(text) ?? [];
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (date === "*") {
    const listed = /^[0-7](,[0-7])*$/.test(days) ? days.split(",") : [];
    const when = DAY_SETS.get(days) ?? listed.map((day) => `${DAYS[Number(day)]}s`).join(", ");
    return when ? `${when} at ${time}` : undefined;
  }
  if (date) return days === "*" ? `On day ${date} of each month at ${time}` : undefined;
  const step = Number(/^\*\/(\d+) \* \* \* \*$/.exec(text)?.[1]);
  if (60 % step === 0) return everyInWords(step * UNITS.minute);
  return text === "0 * * * *" ? "Every hour, on the hour" : undefined;
}

export function scheduleInWords(schedule: Schedule): string {
  if (schedule.kind === "every") return everyInWords(schedule.everyMs);
  if (schedule.kind === "at") return "Once";
  const words = cronInWords(schedule.expr) ?? `On “${schedule.expr}”`;
  return schedule.tz ? `${words} (${schedule.tz})` : words;
}
