/** Loads sources that Node cannot run by itself, with the loader that OpenClaw uses for them. */

import { join } from "node:path";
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
