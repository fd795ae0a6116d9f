import { defineConfig } from "vite";

export default defineConfig({
  clearScreen: false,
  // The app icon lives beside the package, in ../icons.
  server: { port: 5173, strictPort: true, fs: { allow: [".", "../icons"] } },
  build: {
    // One sheet, so that no rule depends on which page was opened first.
    cssCodeSplit: false,
    target: "safari16.4",
    rolldownOptions: {
      // Libraries mark their modules "use client", which only matters to server rendering.
      onwarn: (warning, warn) => warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning),
    },
  },
});
