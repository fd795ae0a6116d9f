/** Describing and reading a tool's arguments. */

import { type Fields, isName } from "../values";

interface Options {
  required?: boolean;
  label?: string;
  trim?: boolean;
  allowEmpty?: boolean;
  integer?: boolean;
}

function reader<T>(convert: (given: unknown, options: Options) => T | undefined) {
  return (params: Fields, key: string, options: Options = {}): T | undefined => {
    // Models often spell camelCase names in snake_case.
    const given = params[key] ?? params[key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
    const value = convert(given, options);
    if (value === undefined && options.required) throw new Error(`${options.label ?? key} required`);
    return value;
  };
}

export const readStringParam = reader((given, { trim = true, allowEmpty }) => {
  if (typeof given !== "string") return undefined;
  const text = trim ? given.trim() : given;
  return text || allowEmpty ? text : undefined;
});

export const readNumberParam = reader((given, { integer }) => {
  const number = typeof given === "string" ? Number.parseFloat(given) : given;
  if (typeof number !== "number" || !Number.isFinite(number)) return undefined;
  return integer ? Math.trunc(number) : number;
});

export const readStringArrayParam = reader((given) => {
  const texts = [given].flat().filter(isName);
  return texts.length > 0 ? texts.map((text) => text.trim()) : undefined;
});

export function stringEnum(values: readonly string[], options?: Fields): Fields {
  return { type: "string", enum: [...values], ...options };
}

export function optionalStringEnum(values: readonly string[], options?: Fields): Fields {
  // How TypeBox 0.x and 1.x mark a property as optional.
  const schema = { ...stringEnum(values, options), [Symbol.for("TypeBox.Optional")]: "Optional" };
  return Object.defineProperty(schema, "~optional", { value: true });
}
