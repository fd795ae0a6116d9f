import type { HistoryMessage } from "../../api/generated";

export type ToolCall = { id: string; name: string; input: unknown };

/** A message's content by kind. Images are URLs. */
export type Content = { text: string; thinking: string; images: string[]; calls: ToolCall[] };

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const stringOf = (value: unknown) => (typeof value === "string" ? value : "");

const CALL_TYPES = ["toolCall", "toolUse", "tool_use"];
const paragraphs = (parts: string[]) => parts.filter((part) => part.trim()).join("\n\n");

/** Messages are stored as they arrived, so no shape is taken on trust, and an unknown one is shown as JSON. */
export function contentOf(message: unknown): Content {
  const content = isRecord(message) ? message.content : undefined;
  const texts: string[] = [];
  const thoughts: string[] = [];
  const images: string[] = [];
  const calls: ToolCall[] = [];

  for (const block of Array.isArray(content) ? content : [content]) {
    if (block === null || block === undefined) continue;
    if (!isRecord(block)) texts.push(String(block));
    else if (typeof block.text === "string") texts.push(block.text);
    else if (block.type === "thinking" || block.type === "redacted_thinking")
      thoughts.push(stringOf(block.thinking));
    else if (block.type === "image") images.push(imageUrl(block));
    else if (CALL_TYPES.includes(stringOf(block.type))) {
      calls.push({
        id: stringOf(block.id),
        name: stringOf(block.name),
        input: block.arguments ?? block.input,
      });
    } else texts.push(`\`\`\`json\n${JSON.stringify(block, null, 2)}\n\`\`\``);
  }
  return { text: paragraphs(texts), thinking: paragraphs(thoughts), images, calls };
}

function imageUrl(block: Record<string, unknown>): string {
  const data = stringOf(block.data);
  return data ? `data:${stringOf(block.mimeType) || "image/png"};base64,${data}` : stringOf(block.url);
}

/** A line from the gateway to the user, which the model never sees. */
export const isNotice = ({ role, customType }: HistoryMessage) =>
  role === "custom" && customType === "creel-notice";

export type Ending = "aborted" | "error" | "length";

/** How a reply fell short, if it did. */
export function endingOf({ role, stopReason }: HistoryMessage): Ending | undefined {
  if (role !== "assistant") return undefined;
  return stopReason === "aborted" || stopReason === "error" || stopReason === "length"
    ? stopReason
    : undefined;
}

const ROLE_NAMES = new Map([
  ["user", "You"],
  ["assistant", "Assistant"],
  ["toolResult", "Tool result"],
  ["bashExecution", "Shell command"],
  ["system", "System"],
  ["custom", "Note"],
]);

export const roleName = (role: string) => ROLE_NAMES.get(role) ?? role;
