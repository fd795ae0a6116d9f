/** The fields of a form, from a plugin's JSON Schema and `uiHints`. Neither is trusted to be well made. */

export type Path = string[];
type Json = Record<string, unknown>;

type About = { path: Path; label: string; help: string; advanced: boolean; required: boolean };

export type Leaf = About & {
  kind: "choice" | "number" | "text" | "longText" | "secret" | "list" | "json";
  schema: Json;
  placeholder: string;
  choices: unknown[];
  /** What lies within it and has a field of its own. */
  except: Path[];
};
export type Group = About & { kind: "group"; fields: FormField[] };
export type FormField = Leaf | Group;

/** What the gateway sends in place of a secret, and takes to mean "as it is". */
export const KEPT_SECRET = "__OPENCLAW_REDACTED__";
const SECRET_NAME = /(api_?key|token|secret|secretkey|password|authorization)$/i;
const MAX_DEPTH = 5;

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const objectOf = (value: unknown): Json => (isObject(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const textOf = (value: unknown) => (typeof value === "string" ? value : "");

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce(
    (value, name) => (Object.hasOwn(objectOf(value), name) ? objectOf(value)[name] : undefined),
    root,
  );

export const leavesOf = (fields: FormField[]): Leaf[] =>
  fields.flatMap((field) => (field.kind === "group" ? leavesOf(field.fields) : field));

function inWords(name: string): string {
  const words = name.match(/\p{Lu}+(?!\p{Ll})\d*|\p{Lu}?[^\p{Lu}_\s-]+/gu) ?? [name];
  const cased = words.map((word) => (/^(api|url|id|llm|db)$/i.test(word) ? word.toUpperCase() : word));
  const text = cased.map((word) => (/\p{Ll}/u.test(word) ? word.toLowerCase() : word)).join(" ");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Follows references, and sees through "this or null". */
function resolved(written: unknown, root: Json, hops = 0): Json {
  const { $ref, allOf, ...own } = objectOf(written);
  const pointer = textOf($ref).startsWith("#") ? textOf($ref).split("/").slice(1) : undefined;
  const branches = listOf(own.anyOf ?? own.oneOf).filter((branch) => objectOf(branch).type !== "null");
  const parts = [pointer && valueAt(root, pointer), ...listOf(allOf), branches.length === 1 && branches[0]];
  const all = [...parts.map((part) => (part && hops < MAX_DEPTH ? resolved(part, root, hops + 1) : {})), own];
  const types = all
    .map((part) => [part.type ?? []].flat().filter((type) => type !== "null"))
    .findLast(String);
  const listed = branches.map(objectOf).map((branch) => ("const" in branch ? [branch.const] : branch.enum));
  return Object.assign(
    listed.length > 1 && listed.every(Array.isArray) ? { enum: listed.flat() } : {},
    ...all,
    {
      type: types?.length === 1 ? types[0] : undefined,
      properties: Object.assign({}, ...all.map((part) => objectOf(part.properties))),
      required: all.flatMap((part) => listOf(part.required)),
    },
  );
}

const isNumeric = (schema: Json) => schema.type === "number" || schema.type === "integer";

function choicesOf(schema: Json): unknown[] {
  if ("const" in schema) return [schema.const];
  return schema.type === "boolean" ? [true, false] : listOf(schema.enum);
}

/** A value that its plain field could not show whole is shown as JSON. */
function kindOf(name: string, schema: Json, hint: Json, value: unknown): Leaf["kind"] {
  const is = (type: string) => value === undefined || typeof value === type;
  const isSecret = hint.sensitive || schema.sensitive || schema.writeOnly || value === KEPT_SECRET;
  const choices = choicesOf(schema);
  if (choices.length > 0) return value === undefined || choices.includes(value) ? "choice" : "json";
  if (isNumeric(schema) && is("number")) return "number";
  if ((isSecret || SECRET_NAME.test(name)) && (schema.type ?? "string") === "string" && is("string"))
    return "secret";
  if (schema.type === "string" && is("string"))
    return /(prompt|instructions|template)$/i.test(name) || textOf(value).includes("\n")
      ? "longText"
      : "text";
  const items = objectOf(schema.items);
  const isLine = (item: unknown) =>
    items.type === "string" ? /^\S(.*\S)?$/.test(textOf(item)) : typeof item === "number";
  const isList = schema.type === "array" && (items.type === "string" || isNumeric(items));
  return isList && (value === undefined || (Array.isArray(value) && value.every(isLine))) ? "list" : "json";
}

export function fieldsOf(configSchema: unknown, uiHints: unknown, config: unknown): FormField[] {
  const [root, hints] = [objectOf(configSchema), objectOf(uiHints)];

  function about(path: Path, schema: Json, required: boolean): About {
    const hint = objectOf(hints[path.join(".")]);
    const label = textOf(hint.label) || textOf(schema.title) || inWords(path.at(-1) ?? "");
    const help = textOf(hint.help) || textOf(schema.description);
    return { path, label, help, advanced: hint.advanced === true, required };
  }

  function leaf(path: Path, schema: Json, required = false): Leaf {
    const hint = objectOf(hints[path.join(".")]);
    const kind = kindOf(path.at(-1) ?? "", schema, hint, valueAt(config, path));
    const placeholder = textOf(hint.placeholder);
    return {
      ...about(path, schema, required),
      kind,
      schema,
      placeholder,
      choices: choicesOf(schema),
      except: [],
    };
  }

  /** A free-form object, and the keys in it that only a hint tells of. */
  function withSecrets(field: Leaf): Leaf[] {
    const isWithin = (path: Path) =>
      path.length > field.path.length && field.path.every((name, at) => path[at] === name);
    const secrets = Object.keys(hints)
      .filter((key) => objectOf(hints[key]).sensitive && !/[*[]/.test(key))
      .map((key) => key.split("."))
      .filter((path) => field.schema.type === "object" && isWithin(path));
    return [
      { ...field, except: secrets },
      ...secrets.map((path) => ({ ...leaf(path, {}), advanced: false })),
    ];
  }

  function within(path: Path, schema: Json): FormField[] {
    const names = Object.keys(objectOf(schema.properties));
    const fields = names.flatMap<FormField>((name) => {
      const [inner, own] = [[...path, name], resolved(objectOf(schema.properties)[name], root)];
      const [required, value] = [listOf(schema.required).includes(name), valueAt(config, inner)];
      const hasFields = Object.keys(objectOf(own.properties)).length > 0 && inner.length < MAX_DEPTH;
      if (hasFields && (value === undefined || isObject(value)))
        return { ...about(inner, own, required), kind: "group", fields: within(inner, own) };
      return withSecrets(leaf(inner, { ...own, items: resolved(own.items, root) }, required));
    });
    const hasOthers = Object.keys(objectOf(valueAt(config, path))).some((name) => !names.includes(name));
    const takesOthers = schema.additionalProperties ?? schema.patternProperties ?? names.length === 0;
    if (!hasOthers && !takesOthers) return fields;
    const label = names.length > 0 ? "Other settings" : "Settings";
    const except = names.map((name) => [...path, name]);
    return [...fields, { ...leaf(path, { type: "object" }), label, help: "", advanced: false, except }];
  }

  return within([], resolved(root, root));
}
