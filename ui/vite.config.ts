import { defineConfig } from "vite";

export default defineConfig({
  clearScreen: false,
  // The app icon lives beside the package, in ../icons.
  server: { port: 5173, strictPort: true, fs: { allow: [".", "../icons"] } },
  // The bundle is read from disk, so splitting it would gain nothing.
  build: { target: "safari16.4", chunkSizeWarningLimit: 1000 },
});
