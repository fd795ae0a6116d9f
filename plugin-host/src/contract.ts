/** What plugins give to the host and get from it, under OpenClaw's names. */

import type { Logger } from "./log";
import type { Fields } from "./values";

type Maybe<T> = T | Promise<T>;

export interface AgentMessage extends Fields {
  role: string;
  content?: string | ({ type: string; text?: string } & Fields)[];
}

export interface SessionTarget {
  agentId?: string;
  sessionId?: string;
  sessionKey?: string;
}

export interface TranscriptEntry {
  entryId: string;
  parentId: string | null;
  seq: number;
  role: string;
  message: AgentMessage;
  createdAt: string;
}

export interface Completion {
  messages: { role: string; content: string }[];
  systemPrompt?: string;
  model?: string;
  maxTokens?: number;
  temperature?: number;
  reasoning?: string;
  purpose?: string;
  agentId?: string;
  signal?: AbortSignal;
}

export interface Llm {
  complete(request: Completion): Promise<{ text: string; provider: string; model: string; usage: Fields }>;
}

export interface SessionParams {
  sessionId: string;
  sessionKey?: string;
  sessionTarget?: SessionTarget;
  runtimeSettings?: Readonly<Fields>;
  runtimeContext?: Fields & { llm?: Llm };
  abortSignal?: AbortSignal;
}

export interface AssembleParams extends SessionParams {
  messages: AgentMessage[];
  prompt?: string;
  tokenBudget?: number;
  availableTools?: Set<string>;
}

export interface AssembleResult {
  messages: AgentMessage[];
  estimatedTokens: number;
  systemPromptAddition?: string;
  promptAuthority?: "assembled" | "preassembly_may_overflow";
}

export interface CompactParams extends SessionParams {
  tokenBudget?: number;
  currentTokenCount?: number;
  force?: boolean;
  customInstructions?: string;
}

export interface CompactResult {
  ok: boolean;
  compacted: boolean;
  reason?: string;
  result?: { tokensBefore: number; tokensAfter?: number; summary?: string };
}

export interface ContextEngine {
  info: {
    id: string;
    name: string;
    version?: string;
    ownsCompaction?: boolean;
    turnMaintenanceMode?: "foreground" | "background";
    acceptedHostParams?: string[];
    transcriptSemantics?: { currentTurnFence: string; turnAdvancementIdempotency: string };
  };
  ingest(params: SessionParams & { message: AgentMessage }): Maybe<{ ingested: boolean }>;
  assemble(params: AssembleParams): Maybe<AssembleResult>;
  compact(params: CompactParams): Maybe<CompactResult>;
  bootstrap?(params: SessionParams & { sessionFile: string }): Maybe<{ bootstrapped: boolean }>;
  maintain?(params: SessionParams): Maybe<{ changed: boolean; bytesFreed: number; rewrittenEntries: number }>;
  ingestBatch?(params: SessionParams & { messages: AgentMessage[] }): Maybe<{ ingestedCount: number }>;
  afterTurn?(
    params: SessionParams & { messages: AgentMessage[]; prePromptMessageCount: number; tokenBudget?: number },
  ): Maybe<void>;
  commitTurn?(
    params: SessionParams & { advancementKey: string; messages: AgentMessage[] },
  ): Maybe<{ status: "committed" | "duplicate" }>;
  prepareSubagentSpawn?(params: { childSessionKey: string }): Maybe<{ rollback(): unknown } | undefined>;
  onSubagentEnded?(params: { childSessionKey: string; reason: string }): Maybe<void>;
  dispose?(): Maybe<void>;
}

export type EngineFactory = (context: {
  config: Fields;
  agentDir?: string;
  workspaceDir?: string;
}) => Maybe<ContextEngine>;

export interface CompactionProvider {
  id: string;
  label?: string;
  summarize(params: Fields): Maybe<unknown>;
}

export interface Tool {
  name: string;
  label?: string;
  description?: string;
  parameters?: Fields;
  prepareArguments?(given: Fields): Fields;
  execute(toolCallId: string, params: Fields, signal: AbortSignal, onUpdate: () => void): unknown;
}

export type ToolFactory = (context: SessionTarget & Fields) => Maybe<Tool | Tool[] | null | undefined>;

export interface ToolOptions {
  name?: string;
  names?: string[];
  optional?: boolean;
}

export interface Command {
  name: string;
  nativeNames?: { default?: string };
  description?: string;
  acceptsArgs?: boolean;
  requireAuth?: boolean;
  handler(context: Fields): unknown;
}

export interface Service {
  id: string;
  start(context: Fields): unknown;
  stop?(context: Fields): unknown;
}

export type HookHandler = (event: Fields, context: Fields) => unknown;

export type PromptBuilder = (params: {
  availableTools: Set<string>;
  citationsMode?: string;
}) => Maybe<string[]>;

export interface OpenClawPluginApi {
  id: string;
  name: string;
  version?: string;
  description?: string;
  source: string;
  rootDir: string;
  registrationMode: "full";
  config: Fields;
  pluginConfig: Fields;
  logger: Logger;
  runtime: Fields & { llm: Llm; state: { resolveStateDir(): string } };
  resolvePath(path: string): string;
  on(name: string, handler: HookHandler, options?: { priority?: number }): void;
  registerHook(events: string | string[], handler: HookHandler): void;
  registerContextEngine(id: string, factory: EngineFactory): void;
  registerCompactionProvider(provider: CompactionProvider): void;
  registerTool(tool: Tool | ToolFactory, options?: ToolOptions): void;
  registerCommand(command: Command): void;
  registerService(service: Service): void;
  registerMemoryCapability(capability: Fields & { promptBuilder?: PromptBuilder }): void;
  registerMemoryPromptSection(builder: PromptBuilder): void;
  registerMemoryPromptSupplement(builder: PromptBuilder): void;
}
