import type { PromptBuilder } from "./contract";

/** What the plugin tells the model about its memory: its own section, then additions to it. */
export const memoryPrompt: { section?: PromptBuilder; supplements: PromptBuilder[] } = { supplements: [] };

const builders = () => [memoryPrompt.section ?? [], memoryPrompt.supplements].flat();

export const hasMemoryPrompt = () => builders().length > 0;

export async function buildMemoryPrompt(params: { availableTools?: string[]; citationsMode?: string }) {
  const given = { ...params, availableTools: new Set(params.availableTools) };
  const lines = await Promise.all(builders().map((build) => build(given)));
  return lines.flat().filter((line) => typeof line === "string");
}
