// Generated from the method table. To update: UPDATE_GENERATED=1 cargo test -p creel-gateway

export type AbortParams = { sessionKey: string,
/**
 * Every run of the chat if absent.
 */
runId?: string, };

export type Aborted = { ok: boolean, aborted: boolean, runIds: Array<string>, };

export type ActiveModel = { provider: string, id: string, baseUrl: string, contextWindow: number, contextWindowKnown: boolean, keySource: KeySource, keyVariable?: string, compactsAt: number, keepsRecent: number, };

export type AgentInfo = { id: string, };

export type AgentList = { defaultId: string, mainKey: string, scope: string, agents: Array<AgentInfo>, };

/**
 * `message` names the cause and the remedy, and is fit to show as it is.
 */
export type ApiError = { code: ErrorCode, message: string, details?: ErrorDetails, };

export type Archived = boolean | Every;

/**
 * Only what a caller branches on has a name here.
 */
export type Cause = "NO_MODEL" | "AUTH_TOKEN_MISMATCH" | "PROTOCOL_MISMATCH" | "CANCELLED";

export type ChatEvent = { runId: string, sessionKey: string, agentId: string, seq: number, state: ChatState, deltaText?: string,
/**
 * The whole reply so far.
 */
message?: JsonValue, stopReason?: string, errorMessage?: string, };

export type ChatState = "delta" | "final" | "aborted" | "error";

export type Cleanup = { stores: Array<StoreCleanup>, };

export type CleanupParams = { agent?: string, allAgents?: boolean, dryRun?: boolean, };

export type CompactParams = { key: string, instructions?: string,
/**
 * Keeps the newest messages word for word. If absent, only when `keepRecentTokens` is set.
 */
keepRecent?: boolean, };

export type Compacted = { ok: boolean, key: string, compacted: boolean, reason?: string, result?: CompactionResult, };

export type CompactionResult = { summary: string,
/**
 * The compaction's own id when it keeps no earlier message.
 */
firstKeptEntryId: string, tokensBefore: number, tokensAfter: number, };

export type CompactionSettings = { enabled: boolean, reserveTokens: number, reserveTokensFloor: number, keepRecentTokens: number, };

export type CompactionUpdate = { enabled?: boolean, reserveTokens?: number, reserveTokensFloor?: number, keepRecentTokens?: number, };

export type ConnectParams = { baseUrl: string,
/**
 * As in `models.probe`.
 */
apiKey?: string, model: string,
/**
 * What the server says if absent.
 */
contextWindow?: number, };

export type CreateParams = { key?: string, agentId?: string, label?: string, };

export type Created = { ok: boolean, key: string, sessionId: string, entry: JsonValue, };

export type Described = { session: SessionRow | null, };

export type DetectParams = {
/**
 * OpenClaw's usual places if absent.
 */
from?: string, };

export type Detected = { sources: Array<FoundSource>, };

export type Discovered = { servers: Array<ModelServer>, };

export type Done = { ok: boolean, };

export type Empty = Record<symbol, never>;

export type ErrorCode = "INVALID_REQUEST" | "UNAVAILABLE";

export type ErrorDetails = { code: Cause, expectedProtocol?: number, };

export type Every = "all";

export type FoundSource = { path: string,
/**
 * How it is stored, in words.
 */
era: string, agents: Array<string>, sessions: number, bytes: number, running: boolean, };

export type GatewayEvent = { "event": "chat", "payload": ChatEvent } | { "event": "sessions.changed", "payload": SessionsChanged } | { "event": "session.operation", "payload": SessionOperation } | { "event": "import.progress", "payload": ImportProgress } | { "event": "settings.changed", "payload": Empty };

export type GatewayInfo = { mode: string, url: string | null,
/**
 * False when the command answered by itself, with no gateway running.
 */
reachable: boolean, };

export type Health = { ok: boolean, ts: number, defaultAgentId: string, agents: Array<AgentInfo>, };

export type History = { sessionKey: string, sessionId: string | null,
/**
 * Oldest first.
 */
messages: Array<HistoryMessage>,
/**
 * Null for a key with no row: a new chat, or a deleted one.
 */
sessionInfo: SessionRow | null,
/**
 * Older rows exist.
 */
hasMore: boolean, hasNewer: boolean, nextOffset: number | null, totalMessages: number, whereabouts: Whereabouts, inFlightRun: InFlightRun | null,
/**
 * Sent while a reply was running. Each joins the history when its turn starts.
 */
queued: Array<QueuedMessage>, };

/**
 * A stored message as it arrived, so any field but `role` and `__openclaw` may be absent or odd.
 */
export type HistoryMessage = { role: string, __openclaw: MessageMeta, [field: string]: unknown };

/**
 * With no cursor, the newest page.
 */
export type HistoryParams = { sessionKey: string,
/**
 * 200 if absent, and at most 1,000. A page also ends at 4 MB.
 */
limit?: number,
/**
 * Rows to skip from the newest.
 */
offset?: number,
/**
 * Reads that transcript of the key, and reaches behind a reset.
 */
sessionId?: string,
/**
 * Gives the page around this message.
 */
messageId?: string, beforeSeq?: number, afterSeq?: number, };

export type ImportParams = { from: string, };

export type ImportProgress = { stage: ImportStage, doneBytes: number, totalBytes: number, doneTranscripts: number, totalTranscripts: number, };

export type ImportStage = "reading" | "verifying" | "archiving" | "done";

export type InFlightRun = { runId: string, text: string, compacting: boolean, };

export type InPlaceParams = {
/**
 * The default agent if absent.
 */
agent?: string, allAgents?: boolean, };

export type Issue = { code: string,
/**
 * What is wrong and what was done about it. It never quotes a message.
 */
message: string, file: string,
/**
 * In a database, the event's place in its transcript, from 1.
 */
line?: number, sessionKey?: string, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type KeyParams = { key: string, };

/**
 * `memory`: there is no keychain, so the key lasts until Creel quits.
 */
export type KeySource = "none" | "keychain" | "environment" | "settings" | "memory" | "missing";

export type Kind = "direct" | "group" | "cron" | "hook" | "subagent";

export type ListParams = {
/**
 * Every row if absent.
 */
limit?: number, offset?: number, agentId?: string,
/**
 * Part of a title or key.
 */
search?: string,
/**
 * Active chats if absent.
 */
archived?: Archived, activeMinutes?: number, };

export type MessageMeta = { id: string,
/**
 * The row's place in the history, from 1.
 */
seq: number, recordTimestampMs: number,
/**
 * On a marker row: `compaction`, `reset` or `branch_summary`.
 */
kind?: string, summary?: string, tokensBefore?: number, tokensAfter?: number, };

export type MigrationRun = { runId: string, manifestPath: string, };

export type ModelInfo = { id: string, name: string, provider: string, contextWindow: number, };

export type ModelList = { models: Array<ModelInfo>, };

/**
 * `models` is empty for a server that answers but keeps no list.
 */
export type ModelServer = { name: string, baseUrl: string, models: Array<ServedModel>, };

export type OperationPhase = "start" | "progress" | "end";

export type ProbeParams = { baseUrl: string,
/**
 * The key, or `${NAME}` for an environment variable. If absent, the key saved for this address.
 */
apiKey?: string, };

export type QueuedMessage = { runId: string, text: string, };

export type Report = { mode: string, targets: Array<TargetReport>, totals: Totals, migrationRun?: MigrationRun, };

export type RunStarted = { runId: string, status: RunStatus, };

export type RunStatus = "started" | "in_flight" | "ok";

export type SearchHit = { sessionKey: string, sessionId: string, messageId: string, title: string, role: string, timestamp: number, snippet: string, snippetParts: Array<SnippetPart>, whereabouts: Whereabouts,
/**
 * Falls with the rank, from 1.
 */
score: number, };

export type SearchParams = { query: string,
/**
 * 25 if absent, and at most 500.
 */
limit?: number, sessionKeys?: Array<string>, scope?: SearchScope, };

export type SearchResults = { results: Array<SearchHit>, hasMore: boolean, };

export type SearchScope = { agentId?: string, };

export type SendParams = { sessionKey: string, message: string,
/**
 * Becomes the run id. A repeat stores nothing.
 */
idempotencyKey?: string, };

export type ServedModel = { id: string, contextWindow?: number, };

export type SessionDefaults = { modelProvider?: string, model?: string, contextTokens: number, };

export type SessionKeyParams = { sessionKey: string, };

export type SessionList = { ts: number,
/**
 * Pinned first, then newest.
 */
sessions: Array<SessionRow>, defaults: SessionDefaults, stores: Array<StorePath>, count: number, totalCount: number, hasMore: boolean, nextOffset: number | null, };

/**
 * A compaction, manual or automatic. `chat.abort` cancels it.
 */
export type SessionOperation = { operation: string, phase: OperationPhase, sessionKey: string, agentId: string, ts: number, step?: number, steps?: number, completed?: boolean, errorMessage?: string, };

export type SessionRow = { key: string, sessionId: string, agentId: string, kind: Kind,
/**
 * The label, else the display name, else the chat's first words. Never empty.
 */
title: string, label?: string, displayName?: string, channel?: string, lastMessagePreview?: string, updatedAt: number, ageMs: number, archived: boolean, pinned: boolean, hasActiveRun: boolean, modelProvider?: string, model?: string,
/**
 * The context in use.
 */
totalTokens: number,
/**
 * False when `totalTokens` is wholly or partly an estimate.
 */
totalTokensFresh: boolean,
/**
 * The window. If it is below `totalTokens`, the next message compacts first.
 */
contextTokens: number,
/**
 * False when `contextTokens` is only a guess.
 */
contextTokensKnown: boolean, compactionCount: number, messageCount: number, };

/**
 * Follows every stored change to a chat. With no key, list again.
 */
export type SessionsChanged = { reason: string, ts: number, sessionKey?: string, session?: SessionRow, };

export type SessionsStatus = { count: number, defaults: SessionDefaults, recent: Array<SessionRow>,
/**
 * Among the chats that are not archived.
 */
fullest: SessionRow | null, };

export type SettingsUpdate = { compaction?: CompactionUpdate, setupDone?: boolean, };

export type SettingsView = { path: string, model: ActiveModel | null, compaction: CompactionSettings, compactionDefaults: CompactionSettings,
/**
 * Why the file or its model cannot be used. The last good settings still apply.
 */
problem: string | null, setupDone: boolean, };

export type SnippetPart = { text: string, matched: boolean, };

export type Status = { runtimeVersion: string, stateDir: string, gateway: GatewayInfo, sessions: SessionsStatus, storeBytes: number, activeRuns: number, problems: Array<string>, };

export type StoreCleanup = { agentId: string, storePath: string, mode: string, dryRun: boolean, beforeCount: number, afterCount: number,
/**
 * Past their age.
 */
pruned: number,
/**
 * Over `maxEntries`.
 */
capped: number, wouldMutate: boolean, };

export type StorePath = { agentId: string, path: string, };

export type Subscribed = { subscribed: boolean, };

/**
 * One agent's part of a report. `imported…` counts only what this run added.
 */
export type TargetReport = { agentId: string, storePath: string, sqlitePath: string, legacyEntries: number, sqliteEntries: number, referencedTranscriptFiles: number, importedEntries: number, importedTranscripts: number, importedTranscriptEvents: number, validatedEntries: number, validatedTranscriptEvents: number,
/**
 * Something was unreadable, missing or had to be guessed.
 */
issues: Array<Issue>,
/**
 * Worth knowing, with nothing to do.
 */
remarks: Array<Issue>, unreferencedJsonlFiles: Array<string>, archivedTranscriptFiles: Array<string>, archivedUnreferencedJsonlFiles: Array<string>, };

export type Totals = { targets: number, legacyEntries: number, sqliteEntries: number, importedEntries: number, importedTranscripts: number, importedTranscriptEvents: number, validatedEntries: number, validatedTranscriptEvents: number, issues: number, unreferencedJsonlFiles: number, archivedTranscriptFiles: number, archivedUnreferencedJsonlFiles: number, };

/**
 * Where a message stands in its chat. Only `current` can be continued.
 */
export type Whereabouts = "current" | "branch" | "earlier" | "reset" | "deleted";

export type Methods = {
  "health": { params: Empty; result: Health };
  "status": { params: Empty; result: Status };
  "agents.list": { params: Empty; result: AgentList };
  "sessions.list": { params: ListParams; result: SessionList };
  "sessions.subscribe": { params: Empty; result: Subscribed };
  "sessions.describe": { params: KeyParams; result: Described };
  "sessions.create": { params: CreateParams; result: Created };
  "sessions.search": { params: SearchParams; result: SearchResults };
  "sessions.compact": { params: CompactParams; result: Compacted };
  "sessions.cleanup": { params: CleanupParams; result: Cleanup };
  "chat.history": { params: HistoryParams; result: History };
  "chat.send": { params: SendParams; result: RunStarted };
  "chat.retry": { params: SessionKeyParams; result: RunStarted };
  "chat.abort": { params: AbortParams; result: Aborted };
  "import.detect": { params: DetectParams; result: Detected };
  "import.run": { params: ImportParams; result: Report };
  "import.inPlace": { params: InPlaceParams; result: Report };
  "import.samples": { params: Empty; result: Report };
  "import.cancel": { params: Empty; result: Done };
  "models.list": { params: Empty; result: ModelList };
  "models.discover": { params: Empty; result: Discovered };
  "models.probe": { params: ProbeParams; result: ModelServer };
  "models.connect": { params: ConnectParams; result: SettingsView };
  "settings.get": { params: Empty; result: SettingsView };
  "settings.update": { params: SettingsUpdate; result: SettingsView };
};
