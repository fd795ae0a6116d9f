import type { FieldKind, JsonValue, SettingField } from "../api/generated";
import { count, parseCount } from "../lib/format";
import { hasWords } from "../lib/words";

const UNITS = ["kb", "mb", "gb"];

function sizeText(bytes: number): string {
  const power = UNITS.findLastIndex((_unit, index) => bytes > 0 && bytes % 1024 ** (index + 1) === 0);
  return power < 0 ? String(bytes) : `${bytes / 1024 ** (power + 1)}${UNITS[power]}`;
}

/** A value as it is shown and typed. */
export function toText(kind: FieldKind, value: JsonValue): string {
  if (value === null) return "";
  if (kind === "json") return JSON.stringify(value, null, 2);
  if (typeof value === "boolean") return value ? "on" : "off";
  if (Array.isArray(value)) return value.join(", ");
  if (typeof value !== "number") return String(value);
  if (kind === "size") return sizeText(value);
  return Number.isInteger(value) ? count(value) : String(value);
}

/** Null stands for the default. What a value may be beyond its kind is for the gateway to say. */
export function fromText(kind: FieldKind, typed: string): JsonValue {
  const text = typed.trim();
  if (!text) return null;
  if (kind === "list") return text.split(",").flatMap((item) => item.trim() || []);
  if (kind !== "number") return text;
  const number = /^(\d*\.|0,)\d+$/.test(text) ? Number(text.replace(",", ".")) : parseCount(text);
  if (number === undefined) throw new Error("Enter a number, such as 20,000, 20k or 0.5.");
  return number;
}

export const isChanged = (field: SettingField) =>
  JSON.stringify(field.value) !== JSON.stringify(field.default);

/** A search that starts with this names one key exactly. */
export const ONE_KEY = "key:";

export function matches(field: SettingField, filter: string): boolean {
  const { group, label, help, key } = field;
  if (filter.startsWith(ONE_KEY)) return key === filter.slice(ONE_KEY.length).trim();
  return hasWords(`${group} ${label} ${help} ${key} ${isChanged(field) ? "changed" : ""}`, filter);
}
