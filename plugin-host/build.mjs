// Bundles the host into dist/, which needs no node_modules. Creel embeds that folder.
import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { host: "src/main.ts", resolver: "src/loading/resolver.ts" },
  outdir: "dist",
  outExtension: { ".js": ".mjs" },
  bundle: true,
  // jiti is large, and gets a file that only TypeScript plugins load.
  splitting: true,
  platform: "node",
  target: "node20.19",
  format: "esm",
  minifyWhitespace: true,
  // jiti is CommonJS, and requires Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});
