import { pathToFileURL } from "node:url";
import type { OpenClawPluginApi } from "../contract";
import { at, isRecord } from "../values";
import { indispensable, MissingModule } from "./sdk";

interface Definition {
  register(api: OpenClawPluginApi): unknown;
}

/** How Node refuses JavaScript that was written for OpenClaw's more lenient loader. */
const NEEDS_JITI = new Set<unknown>([
  "ERR_MODULE_NOT_FOUND",
  "MODULE_NOT_FOUND",
  "ERR_UNKNOWN_FILE_EXTENSION",
  "ERR_UNSUPPORTED_DIR_IMPORT",
  "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX",
  "ERR_UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING",
  "ERR_IMPORT_ATTRIBUTE_MISSING",
  "ERR_IMPORT_ASSERTION_TYPE_MISSING",
]);

export async function loadEntry(file: string): Promise<Definition> {
  const found = definitionIn(await importEntry(file));
  if (!found) throw new Error(`${file} exports neither a function nor an object with register(api)`);
  return found;
}

async function importEntry(file: string): Promise<unknown> {
  try {
    return await importFile(file);
  } catch (error) {
    // Only a failure tells a `require` that is a need from one that is a probe.
    if (!(error instanceof MissingModule) || indispensable.has(error.module)) throw error;
    indispensable.add(error.module);
    return importEntry(file);
  }
}

async function importFile(file: string): Promise<unknown> {
  if (/\.[cm]?js$/.test(file)) {
    try {
      // Node remembers a failed import by its URL.
      return await import(pathToFileURL(file).href + (indispensable.size ? `?${indispensable.size}` : ""));
    } catch (error) {
      if (error instanceof MissingModule || !NEEDS_JITI.has(at(error, "code"))) throw error;
    }
  }
  return (await import("./typescript")).importSource(file);
}

/** Compilers to CommonJS nest the default export once more. */
function definitionIn(exported: unknown, depth = 0): Definition | undefined {
  if (typeof exported === "function") return { register: (api) => exported(api) };
  if (!isRecord(exported) || depth > 2) return undefined;
  const register = exported.register ?? exported.activate;
  const own = typeof register === "function" ? { register: register.bind(exported) } : undefined;
  return definitionIn(exported.default, depth + 1) ?? own;
}
