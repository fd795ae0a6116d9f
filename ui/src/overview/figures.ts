import type { DaySpending, ModelSpending, Overview, Spent } from "../api/generated";
import { dollars } from "../lib/format";
import { DAY_MS } from "../lib/time";

export const modelName = ({ provider, model }: ModelSpending) =>
  [provider, model].filter(Boolean).join("/") || "Unnamed model";

export const hasCost = ({ replies, missingCostEntries }: Spent) => missingCostEntries < replies;

/** A sum that leaves replies out never passes for the whole. */
export function costText(spent: Spent): string {
  if (spent.missingCostEntries === 0) return dollars(spent.totalCost);
  return hasCost(spent) ? `at least ${dollars(spent.totalCost)}` : "unknown";
}

/** Every day of the span, also those without a reply. The dates are the host's, so no zone applies to them. */
export function everyDay({
  startDate,
  endDate,
  aggregates,
}: Pick<Overview, "startDate" | "endDate" | "aggregates">) {
  const days: { time: number; spent: DaySpending | undefined }[] = [];
  for (let time = Date.parse(startDate); time <= Date.parse(endDate); time += DAY_MS) {
    days.push({ time, spent: aggregates.daily.find(({ date }) => Date.parse(date) === time) });
  }
  return days;
}

export const dayName = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" })
  .format;
