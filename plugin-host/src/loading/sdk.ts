/** Serves `openclaw/plugin-sdk/*` to `import` and `require`, ahead of any real OpenClaw in node_modules. */

import Module, { register } from "node:module";
import { modules } from "../sdk/modules";
import { reportUnsupported, standIn } from "../unsupported";
import type { Fields } from "../values";
import { isSdk, parseSpecifier, SDK, SDK_GLOBAL } from "./specifier";

export class MissingModule extends Error {
  constructor(
    readonly module: string,
    readonly code: string,
  ) {
    super(`Cannot find module '${module}': Creel does not have this part of OpenClaw's SDK.`);
  }
}

/** Missing modules that the plugin requires with no plan for their absence. */
export const indispensable = new Set<string>();

export function sdkModule(specifier: string, missingCode = "ERR_MODULE_NOT_FOUND"): Fields {
  const { module, names } = parseSpecifier(specifier);
  // OpenClaw offers many members from more than one module.
  const member = (name: string) => {
    if (modules[SDK]?.[name]) return modules[SDK][name];
    reportUnsupported(`${module}: ${name}`);
    return standIn(`${module}: ${name}`);
  };
  if (indispensable.has(module)) {
    const isMember = (key: string | symbol): key is string =>
      typeof key === "string" && !["then", "default", "__esModule"].includes(key);
    return new Proxy({}, { get: (_, key) => (isMember(key) ? member(key) : undefined) });
  }
  const own = modules[module];
  if (!own && !names) throw new MissingModule(module, missingCode);
  if (!own && names?.length === 0) reportUnsupported(module);
  const named = (names ?? []).filter((name) => name !== "default").map((name) => [name, member(name)]);
  return { ...Object.fromEntries(named), ...own };
}

export function serveSdk(): void {
  Reflect.set(globalThis, Symbol.for(SDK_GLOBAL), sdkModule);
  const data = Object.fromEntries(Object.entries(modules).map(([name, own]) => [name, Object.keys(own)]));
  register("./resolver.mjs", import.meta.url, { data });

  // Node 20 has no public hook for `require`.
  const required = (specifier: string) => sdkModule(specifier, "MODULE_NOT_FOUND");
  intercept("_load", required);
  intercept("_resolveFilename", (specifier) => required(specifier) && specifier);
}

function intercept(step: string, serve: (specifier: string) => unknown): void {
  const original = Reflect.get(Module, step);
  Reflect.set(Module, step, (specifier: string, ...rest: unknown[]) =>
    isSdk(specifier) ? serve(specifier) : original.call(Module, specifier, ...rest),
  );
}
