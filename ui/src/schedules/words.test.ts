import { expect, test } from "vitest";
import { fromNow, scheduleInWords, UNITS } from "./words";

test.each([
  ["0 7 * * 1-5", "Weekdays at 07:00"],
  ["30  18 * * *", "Every day at 18:30"],
  ["5 9 * * 1,7", "Mondays, Sundays at 09:05"],
  ["0 9 15 * *", "On day 15 of each month at 09:00"],
  ["*/15 * * * *", "Every 15 minutes"],
  // It restarts on the hour, so the gaps differ.
  ["*/7 * * * *", "On “*/7 * * * *”"],
  // Either the date or the weekday would do.
  ["0 9 15 * 1", "On “0 9 15 * 1”"],
  ["0 0 9 * * *", "On “0 0 9 * * *”"],
])("%s reads: %s", (expr, words) => {
  expect(scheduleInWords({ kind: "cron", expr })).toBe(words);
});

test("an interval is given in the largest unit that fits it exactly", () => {
  expect(scheduleInWords({ kind: "every", everyMs: UNITS.hour })).toBe("Every hour");
  expect(scheduleInWords({ kind: "every", everyMs: 90 * UNITS.minute })).toBe("Every 90 minutes");
});

test("the time to a run is not rounded by half", () => {
  expect(fromNow(90 * UNITS.minute, 0)).toBe("in 90 minutes");
  expect(fromNow(3 * UNITS.day, 0)).toBe("in 3 days");
  expect(fromNow(-5000, 0)).toBe("in a moment");
});
