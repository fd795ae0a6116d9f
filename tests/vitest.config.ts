import { defineConfig } from "vitest/config";

const suites = [
  "cli",
  "socket",
  "doctor",
  "stress",
  "window",
  "package",
  "manual",
  "network",
  "browser",
  ...(process.env.CREEL_SHARED_DIR ? ["outside", "quality"] : []),
  ...(process.env.CREEL_SPEED_DIR ? ["speed"] : []),
];

export default defineConfig({
  test: {
    // Limits only end a hang: no test passes or fails by being quick.
    testTimeout: 240_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    projects: suites.map((name) => ({
      extends: true,
      test: {
        name,
        include: [
          `${name}/*.test.ts`,
          ...(name === "socket" ? ["{turns,life,context,plugins}/*.test.ts"] : []),
        ],
      },
    })),
  },
});
