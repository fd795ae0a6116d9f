import { demand, type Json } from "./wire";

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

function checkSchema(schema: Json): void {
  demand(schema?.constructor === Object, "A schema must be an object");
  for (const keyword of ["$schema", "$ref"]) demand(!(keyword in schema), `${keyword} is not supported`);
  const types = [schema.type ?? []].flat();
  for (const type of types) demand(TYPES.includes(type), `Unknown type: ${type}`);
  demand(!types.includes("array") || schema.items, "array schema missing items");
  demand(typeof schema.exclusiveMinimum !== "boolean", "exclusiveMinimum must be a number");
  for (const name of schema.required ?? []) demand(schema.properties?.[name], `${name} is not defined`);
  const inner = [
    ...Object.values(schema.properties ?? {}),
    ...(schema.anyOf ?? []),
    ...(schema.items ? [schema.items] : []),
  ];
  for (const each of inner) checkSchema(each);
}

/** Refuses what any of the four APIs would, and returns the names. */
export function toolNames(tools: Json[] | undefined, schemaField: string): string[] {
  const names = (tools ?? []).map(({ name, [schemaField]: schema }) => {
    demand(/^[a-zA-Z][\w-]{0,63}$/.test(name), `Invalid tool name: ${name}`);
    demand(
      schema?.type === "object" && schema.properties,
      "The parameters must be an object with properties",
    );
    demand(!(schema.anyOf ?? schema.oneOf ?? schema.allOf), "No anyOf, oneOf or allOf at the top level");
    for (const key of Object.keys(schema.properties))
      demand(/^[\w.-]{1,64}$/.test(key), `Invalid key: ${key}`);
    checkSchema(schema);
    return name;
  });
  demand(new Set(names).size === names.length, "Tool names must be unique");
  demand(names.length <= 128, "There may be at most 128 tools");
  return names;
}
