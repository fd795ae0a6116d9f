import type { SearchHit } from "../api/generated";
import type { Target } from "../app/navigation";

export function targetOf({ sessionId, messageId, title, snippetParts }: SearchHit): Target {
  const words = snippetParts.filter((part) => part.matched).map((part) => part.text);
  return { sessionId, messageId, title, words };
}

const LEAD_CHARACTERS = 30;

/** Only a few lines of a snippet are shown, and its first match must be in them. */
export function nearFirstMatch([first, ...rest]: SearchHit["snippetParts"]): SearchHit["snippetParts"] {
  if (!first) return [];
  const lead = [...first.text];
  if (first.matched || rest.length === 0 || lead.length <= LEAD_CHARACTERS) return [first, ...rest];
  const text = lead
    .slice(-LEAD_CHARACTERS)
    .join("")
    .replace(/^\S*\s/, "");
  return [{ ...first, text: `…${text}` }, ...rest];
}
