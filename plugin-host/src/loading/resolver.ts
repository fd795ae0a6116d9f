/** Node's hooks for ES modules, which run on a thread of their own. */

import { readFile } from "node:fs/promises";
import type { InitializeHook, LoadHook, ResolveHook } from "node:module";
import { init, parse } from "es-module-lexer";
import { isSdk, markStatic, parseSpecifier, SDK_GLOBAL } from "./specifier";

const SCHEME = "creel-sdk:";

/** The members of each module that Creel has. */
let members: Record<string, string[]> = {};

export const initialize: InitializeHook<typeof members> = (data) => {
  members = data;
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (!isSdk(specifier)) return next(specifier, context);
  const names = await staticNames(specifier, context.parentURL);
  return { url: SCHEME + (names ? markStatic(specifier, names) : specifier), shortCircuit: true };
};

export const load: LoadHook = (url, context, next) => {
  if (!url.startsWith(SCHEME)) return next(url, context);
  const specifier = url.slice(SCHEME.length);
  const { module, names = [] } = parseSpecifier(specifier);
  const exported = new Set([...(members[module] ?? []), ...names]);
  exported.delete("default");
  const source = [
    `const sdk = globalThis[Symbol.for("${SDK_GLOBAL}")](${JSON.stringify(specifier)});`,
    `export const { ${[...exported].join(", ")} } = sdk;`,
    "export default sdk;",
  ].join("\n");
  return { format: "module", source, shortCircuit: true };
};

/** The names that a file's static imports take from a module; nothing if it has no such import. */
async function staticNames(specifier: string, file = ""): Promise<string[] | undefined> {
  if (!file.startsWith("file:") || /\.[cm]?tsx?$/.test(file)) return undefined;
  const [source] = await Promise.all([readFile(new URL(file), "utf8"), init]);
  const statements = parse(source)[0].filter((found) => found.n === specifier && found.d === -1);
  if (statements.length === 0) return undefined;
  return statements.flatMap(({ ss, s }) => {
    const clause = source.slice(ss, s).replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, "");
    const list = /\{(.*)\}/s.exec(clause)?.[1] ?? "";
    return list.split(",").flatMap((item) => /[\w$]+/.exec(item)?.[0] ?? []);
  });
}
