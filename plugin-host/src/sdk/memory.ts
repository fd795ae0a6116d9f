import { currentRequest } from "../rpc";

/** The memory plugin runs in another process, so Creel sends its prompt along with the call to the engine. */
export function buildMemorySystemPromptAddition(_params?: {
  availableTools?: Set<string>;
}): string | undefined {
  return currentRequest()?.memoryPrompt?.trim() || undefined;
}

export async function prepareMemorySystemPromptAddition(): Promise<string | undefined> {
  return buildMemorySystemPromptAddition();
}

export function buildActiveMemoryPromptSection(): string[] {
  return buildMemorySystemPromptAddition()?.split("\n") ?? [];
}
