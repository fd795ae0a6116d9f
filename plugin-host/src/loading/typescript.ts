/** Loads sources that Node cannot run by itself, with the loader that OpenClaw uses for them. */

import { join } from "node:path";
import vm from "node:vm";
import { createJiti } from "jiti/static";
import { plugin } from "../plugin";
import { sdkModule } from "./sdk";
import { isSdk, markStatic } from "./specifier";

interface Declaration {
  node: {
    source?: { value: string } | null;
    specifiers?: { imported?: { name: string }; local?: { name: string }; type: string }[];
  };
}

// jiti gives the code that it runs no `import()` of Node's own, which plugins reach through `Function` to get past bundlers.
const run = vm.runInThisContext;
vm.runInThisContext = (code, options) =>
  run(code, {
    importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
    ...(typeof options === "string" ? { filename: options } : options),
  });

/** A Babel visitor. It runs once imports of mere types are gone. */
function markImport({ node: { source, specifiers = [] } }: Declaration): void {
  if (!source || !isSdk(source.value) || source.value.includes("?")) return;
  const names = specifiers.flatMap(
    ({ type, imported, local }) => (type === "ExportSpecifier" ? local : imported)?.name ?? [],
  );
  source.value = markStatic(source.value, names);
}

export function importSource(file: string): Promise<unknown> {
  const visitor = { "ImportDeclaration|ExportNamedDeclaration|ExportAllDeclaration": markImport };
  return createJiti(file, {
    fsCache: join(plugin().stateDir, "cache", "jiti"),
    transformOptions: { babel: { plugins: [{ visitor }] } },
    virtualModules: new Proxy(
      {},
      { has: (_, key) => isSdk(String(key)), get: (_, key) => sdkModule(String(key)) },
    ),
  }).import(file);
}
