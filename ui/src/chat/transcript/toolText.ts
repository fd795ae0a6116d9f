import { head } from "../../lib/format";
import { isRecord, stringOf } from "./content";

const TELLING_FIELDS = ["command", "path", "file_path", "query", "url", "pattern", "action"];

/** The one line of a call's input that says most about it. */
export function gist(input: unknown): string {
  const values = isRecord(input)
    ? [...TELLING_FIELDS.map((field) => input[field]), ...Object.values(input)]
    : [input];
  return head(stringOf(values.find(stringOf)), 200).replace(/\s+/g, " ");
}

/** A field to a line, with strings unescaped: code in JSON quoting cannot be read. */
export function inputText(input: unknown): string {
  const show = (value: unknown) =>
    typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");
  if (!isRecord(input)) return show(input);
  return Object.entries(input)
    .map(([name, value]) => {
      const text = show(value);
      return text.includes("\n") ? `${name}:\n${text.replace(/^/gm, "  ")}` : `${name}: ${text}`;
    })
    .join("\n");
}

/** "read ×3, bash" */
export function tally(names: string[]): string {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Array.from(counts, ([name, n]) => (n > 1 ? `${name} ×${n}` : name)).join(", ");
}
