export const DAY_MS = 86_400_000;

function formatter(options: Intl.DateTimeFormatOptions) {
  // Making one is slow, and the first screen needs few of them.
  let format: Intl.DateTimeFormat | undefined;
  return (ms: number) => {
    format ??= new Intl.DateTimeFormat(undefined, options);
    return isTime(ms) ? format.format(ms) : "";
  };
}

/** Imported records can carry zero or nonsense, on which `Intl` throws. */
export const isTime = (ms: number) => ms > 0 && ms <= 8.64e15;

export const clockTime = formatter({ timeStyle: "short" });
export const fullTime = formatter({ dateStyle: "medium", timeStyle: "short" });
const weekdayAndTime = formatter({
  weekday: "short",
  day: "numeric",
  month: "short",
  hour: "numeric",
  minute: "2-digit",
});
const fullDate = formatter({ dateStyle: "full" });
const weekday = formatter({ weekday: "short" });
const dayAndMonth = formatter({ day: "numeric", month: "short" });
const shortDate = formatter({ dateStyle: "medium" });

export const startOfDay = (ms: number) => new Date(ms).setHours(0, 0, 0, 0);

const daysAgo = (ms: number, now: number) => Math.round((startOfDay(now) - startOfDay(ms)) / DAY_MS);

const sameYear = (ms: number, now: number) => new Date(ms).getFullYear() === new Date(now).getFullYear();

/** Its spaces do not break, so that a list of times wraps only between them. */
export function dayAndTime(ms: number): string {
  return (sameYear(ms, Date.now()) ? weekdayAndTime(ms) : fullTime(ms)).replaceAll(" ", "\u00a0");
}

export function listTime(ms: number, now: number): string {
  const days = daysAgo(ms, now);
  if (days === 0) return clockTime(ms);
  if (days === 1) return "Yesterday";
  if (days > 1 && days < 7) return weekday(ms);
  return sameYear(ms, now) ? dayAndMonth(ms) : shortDate(ms);
}

export function dayLabel(ms: number, now: number): string {
  const days = daysAgo(ms, now);
  if (days === 0) return "Today";
  return days === 1 ? "Yesterday" : fullDate(ms);
}
