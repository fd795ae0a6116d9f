import { expect, test, vi } from "vitest";

test("no two actions share a key", async () => {
  vi.stubGlobal("navigator", { userAgent: "" });
  const { ACTIONS } = await import("./actions");
  const keys = Object.values(ACTIONS).flatMap(({ keys }) => [...keys]);
  expect(keys.filter((key, at) => keys.indexOf(key) !== at)).toEqual([]);
});
