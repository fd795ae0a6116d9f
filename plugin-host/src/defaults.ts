import { at, isRecord } from "./values";

/** Fills in the defaults of a JSON Schema, as OpenClaw does before a plugin sees its settings. */
export function withDefaults(schema: unknown, given: unknown, root = schema): unknown {
  if (!isRecord(schema)) return given;
  let value = given === undefined ? structuredClone(schema.default) : given;
  if (typeof schema.$ref === "string" && schema.$ref.startsWith("#")) {
    value = withDefaults(at(root, ...schema.$ref.split("/").slice(1)), value, root);
  }
  for (const part of Array.isArray(schema.allOf) ? schema.allOf : []) value = withDefaults(part, value, root);
  if (Array.isArray(value)) return value.map((item) => withDefaults(schema.items, item, root));
  if (!isRecord(value)) return value;

  const fields = value;
  const properties = isRecord(schema.properties) ? schema.properties : {};
  return Object.fromEntries(
    Object.keys({ ...fields, ...properties })
      .map((key) => [key, withDefaults(properties[key] ?? schema.additionalProperties, fields[key], root)])
      .filter(([, filled]) => filled !== undefined),
  );
}
