/** Between a plugin's config and the text in its form. What was not edited is sent back as it came. */

import { isObject, type Leaf, objectOf, type Path, valueAt } from "./schemaFields";

/** By `keyOf`. */
export type Texts = Record<string, string>;

export const keyOf = ({ path }: { path: Path }) => JSON.stringify(path);

/** `undefined` takes the value out, and with it each object that is left empty. */
function withValue(root: unknown, [name, ...rest]: Path, value: unknown): unknown {
  if (name === undefined) return value;
  if (value === undefined && valueAt(root, [name, ...rest]) === undefined) return root;
  const inner = withValue(valueAt(root, [name]), rest, value);
  const entries = Object.entries({ ...objectOf(root), [name]: inner }).filter(
    ([, each]) => each !== undefined,
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function asText({ kind }: Leaf, value: unknown): string {
  if (value === undefined) return "";
  if (kind === "choice") return JSON.stringify(value);
  if (kind === "list" && Array.isArray(value)) return value.join("\n");
  return kind === "json" || typeof value === "object" ? JSON.stringify(value, null, 2) : String(value);
}

export function savedText(field: Leaf, config: unknown): string {
  const own = field.except.reduce((rest, path) => withValue(rest, path, undefined), config);
  const value = valueAt(own, field.path);
  return asText(field, isObject(value) && Object.keys(value).length === 0 ? undefined : value);
}

function numberOf(text: string, { type, minimum, maximum }: Leaf["schema"]): number {
  const number = Number(text);
  if (!Number.isFinite(number)) throw new Error("Enter a number.");
  if (type === "integer" && !Number.isInteger(number)) throw new Error("Enter a whole number.");
  if (typeof minimum === "number" && number < minimum) throw new Error(`The least is ${minimum}.`);
  if (typeof maximum === "number" && number > maximum) throw new Error(`The most is ${maximum}.`);
  return number;
}

function jsonOf(text: string, { type }: Leaf["schema"]): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Error("This is not JSON. Names and text need double quotes.");
  }
  if (type === "object" && !isObject(value)) throw new Error('Enter an object, such as {"name": "value"}.');
  return value;
}

function parsed({ kind, schema }: Leaf, text: string): unknown {
  if (text.trim() === "") return undefined;
  if (kind === "number") return numberOf(text, schema);
  if (kind === "json" || kind === "choice") return jsonOf(text, schema);
  if (kind !== "list") return kind === "secret" ? text.trim() : text;
  const [items, lines] = [objectOf(schema.items), text.split("\n").map((line) => line.trim())];
  return lines.filter(Boolean).map((line) => (items.type === "string" ? line : numberOf(line, items)));
}

export function configFrom(fields: Leaf[], saved: unknown, edits: Texts) {
  const errors: Texts = {};
  let config = saved;
  // An outer field replaces its whole object, so those within it come after.
  for (const field of [...fields].sort((one, other) => one.path.length - other.path.length)) {
    const text = edits[keyOf(field)];
    try {
      config = withValue(
        config,
        field.path,
        text === undefined ? valueAt(saved, field.path) : parsed(field, text),
      );
    } catch (error) {
      errors[keyOf(field)] = (error as Error).message;
    }
  }
  config ??= {};
  for (const { path, required, schema } of fields) {
    const isMissing = valueAt(config, path) === undefined && isObject(valueAt(config, path.slice(0, -1)));
    if (required && isMissing && !("default" in schema)) errors[keyOf({ path })] ??= "This is required.";
  }
  return { config, errors };
}

/** The innermost field that holds `path`. */
export function fieldAt(fields: Leaf[], path: Path): Leaf | undefined {
  const holders = fields.filter((field) => field.path.every((name, at) => path[at] === name));
  return holders.sort((one, other) => one.path.length - other.path.length).at(-1);
}
