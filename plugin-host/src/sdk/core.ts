import type { CompactParams, CompactResult } from "../contract";
import { ask } from "../rpc";

export type { AgentMessage, ContextEngine, OpenClawPluginApi } from "../contract";
export * from "./entry";
export { createSubsystemLogger } from "./logging";
export { buildMemorySystemPromptAddition, prepareMemorySystemPromptAddition } from "./memory";
export * from "./params";
export * from "./queue";
export * from "./results";

export function delegateCompactionToRuntime(params: CompactParams): Promise<CompactResult> {
  return ask("compact.delegate", { customInstructions: params.customInstructions });
}
