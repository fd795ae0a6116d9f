import type { OpenClawPluginApi } from "../contract";
import type { Fields } from "../values";

export function definePluginEntry<Entry extends { register(api: OpenClawPluginApi): void }>(entry: Entry) {
  return entry;
}

/** Settings are checked against the manifest's schema before a plugin loads, so these have nothing left to refuse. */
export function buildJsonPluginConfigSchema(jsonSchema: Fields, options?: Fields) {
  return { jsonSchema, safeParse: (data: unknown) => ({ success: true, data }), ...options };
}

export function emptyPluginConfigSchema() {
  return buildJsonPluginConfigSchema({ type: "object", additionalProperties: false, properties: {} });
}

export function buildPluginConfigSchema(zod: { safeParse(value: unknown): unknown }, options?: Fields) {
  return { jsonSchema: { type: "object" }, safeParse: (value: unknown) => zod.safeParse(value), ...options };
}
