// Generated from the method table. To update: UPDATE_GENERATED=1 cargo test -p creel-gateway

export type AbortParams = { sessionKey: string,
/**
 * Every run of the chat if absent.
 */
runId?: string, };

export type Aborted = { ok: boolean, aborted: boolean, runIds: Array<string>, };

export type ActiveModel = { provider: string, id: string, api: string, baseUrl: string, contextWindow: number, contextWindowKnown: boolean, keySource: KeySource, keyVariable?: string, compactsAt: number, keepsRecent: number, };

export type AgentEvent = { runId: string, sessionKey: string, seq: number, stream: string, data: ToolEvent, };

export type AgentInfo = { id: string, };

export type AgentList = { defaultId: string, mainKey: string, scope: string, agents: Array<AgentInfo>, };

/**
 * `message` names the cause and the remedy, and is fit to show as it is.
 */
export type ApiError = { code: ErrorCode, message: string, details?: ErrorDetails, };

/**
 * A shell command that waits for the owner.
 */
export type Approval = { id: string, request: ApprovalRequest, createdAtMs: number, expiresAtMs: number, };

export type ApprovalRequest = { command: string, cwd: string, sessionKey: string, runId: string, };

export type Archived = boolean | Every;

/**
 * A PNG, JPEG, GIF or WebP picture.
 */
export type Attachment = { mimeType: string,
/**
 * Base64, or a `data:` address.
 */
content: string, };

export type Backup = { path: string, createdAt: number, agents: Array<string>, sessions: number, bytes: number, };

export type BackupParams = {
/**
 * The folder to make the backup in. `backups` in the state folder if absent.
 */
to?: string, };

export type BackupRestoreParams = { from: string,
/**
 * Only checks the backup.
 */
dryRun?: boolean, };

export type BackupRestored = { restored: Backup,
/**
 * What was replaced. Restoring this undoes the restore. Null in a dry run.
 */
previous: Backup | null, };

export type Backups = { backups: Array<Backup>, };

/**
 * Only what a caller branches on has a name here.
 */
export type Cause = "NO_MODEL" | "AUTH_TOKEN_MISMATCH" | "PROTOCOL_MISMATCH" | "CANCELLED";

export type ChatEvent = { runId: string, sessionKey: string, agentId: string, seq: number, state: ChatState,
/**
 * On a delta: which reply of the run it belongs to. Each round of tool calls starts another.
 */
step?: number, deltaText?: string,
/**
 * The whole reply so far. A silent turn ends without one.
 */
message?: JsonValue, stopReason?: string, errorMessage?: string, };

export type ChatState = "delta" | "final" | "aborted" | "error";

export type CheckMode = "inspect" | "dry-run" | "validate";

export type CheckParams = { mode: CheckMode, agent?: string, allAgents?: boolean,
/**
 * The path of one `sessions.json`.
 */
store?: string, };

export type Checkup = {
/**
 * No finding is an error.
 */
ok: boolean, findings: Array<Finding>, stores: Array<StoreHealth>,
/**
 * What `doctor.fix` did, in words.
 */
fixes: Array<string>,
/**
 * Of the legacy files that it imported.
 */
import?: Report, };

export type Cleanup = { stores: Array<StoreCleanup>, };

export type CleanupParams = { agent?: string, allAgents?: boolean, dryRun?: boolean, };

export type CommandInfo = {
/**
 * Without its slash.
 */
name: string, arguments: string, description: string, };

export type CommandList = { commands: Array<CommandInfo>, };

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
firstKeptEntryId: string, tokensBefore: number, tokensAfter: number,
/**
 * Why the checkpoint was made without a model, if it was.
 */
withoutModel?: string, };

export type Conflict = { sourcePath: string, archivePath: string, reason: string, };

export type ConnectParams = { model: string,
/**
 * What the server says if absent.
 */
contextWindow?: number,
/**
 * Adds it to the end of the fallbacks instead of making it the default.
 */
asFallback?: boolean, baseUrl: string,
/**
 * `openai-completions` if absent; or `openai-responses`, `anthropic-messages`, `google-generative-ai`.
 */
api?: string,
/**
 * The key, or `${NAME}` for an environment variable. If absent, the key saved for this address.
 */
apiKey?: string, };

export type CreateParams = { key?: string, agentId?: string, label?: string, };

export type Created = { ok: boolean, key: string, sessionId: string, entry: JsonValue, };

export type Decision = "allow-once" | "deny";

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

export type ExportParams = {
/**
 * A folder. For Markdown, it may also be a file that ends in `.md`.
 */
to: string,
/**
 * Every chat if absent or empty.
 */
keys?: Array<string>, markdown?: boolean, };

export type Exported = { to: string, sessions: Array<string>, files: Array<string>, bytes: number, };

export type FieldKind = "switch" | "number" | "text" | "size" | "list" | "choice";

export type Finding = {
/**
 * `store`, `index`, `space`, `legacy`, `migration`, `settings`, `model`, `engine` or `follow`.
 */
id: string, level: Level, title: string, remedy?: string,
/**
 * `doctor.fix` deals with it.
 */
fixable: boolean, };

export type FollowParams = {
/**
 * Stops following if absent.
 */
from?: string, };

export type Following = { from: string,
/**
 * When the copy was last known to be up to date.
 */
checkedAt: number | null, problem: string | null, };

export type FoundSource = { path: string,
/**
 * How it is stored, in words.
 */
era: string,
/**
 * OpenClaw's, where its files say.
 */
version: string | null, agents: Array<string>, sessions: number, bytes: number, running: boolean, };

export type GatewayEvent = { "event": "chat", "payload": ChatEvent } | { "event": "agent", "payload": AgentEvent } | { "event": "exec.approval.requested", "payload": Approval } | { "event": "exec.approval.resolved", "payload": ResolveParams } | { "event": "sessions.changed", "payload": SessionsChanged } | { "event": "session.operation", "payload": SessionOperation } | { "event": "import.progress", "payload": ImportProgress } | { "event": "settings.changed", "payload": Empty };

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
hasMore: boolean, hasNewer: boolean, nextOffset: number | null, totalMessages: number, whereabouts: Whereabouts,
/**
 * The model owes a reply, so `chat.retry` is possible once no run is in flight.
 */
unanswered: boolean, inFlightRun: InFlightRun | null,
/**
 * Sent while a reply was running. Each joins the history when its turn starts.
 */
queued: Array<QueuedMessage>, };

/**
 * A stored message as it arrived, so any field but `role` and `__openclaw` may be absent or odd.
 * A reply that Creel stored has `__creel.runId` and `__creel.step`. A notice of the gateway's has
 * the role `custom` and the `customType` `creel-notice`.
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

export type InFlightRun = { runId: string,
/**
 * Which reply of the run `text` belongs to.
 */
step: number, text: string, compacting: boolean, };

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

export type Level = "ok" | "warning" | "error";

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
kind?: string, summary?: string, tokensBefore?: number, tokensAfter?: number,
/**
 * Why the checkpoint was made without a model, if it was.
 */
withoutModel?: string, };

export type MigrationRun = { runId: string, manifestPath: string, };

export type ModelInfo = { id: string, name: string, provider: string, contextWindow: number, };

export type ModelList = { models: Array<ModelInfo>, };

/**
 * `models` is empty for a server that answers but keeps no list.
 */
export type ModelServer = { name: string, baseUrl: string, models: Array<ServedModel>, };

export type OnlyInSqlite = { key: string, title: string,
/**
 * The files have its earlier messages. If false, they have none of it.
 */
continued: boolean,
/**
 * It is in OpenClaw's database, so it has to be imported before Creel can export it.
 */
inOpenClaw: boolean, };

export type OperationPhase = "start" | "progress" | "end";

/**
 * A chat's own settings. `default` takes one back to its agent's.
 */
export type PatchParams = { key: string,
/**
 * As `provider/model`.
 */
model?: string, thinkingLevel?: string, verboseLevel?: string, };

export type ProbeParams = { baseUrl: string,
/**
 * `openai-completions` if absent; or `openai-responses`, `anthropic-messages`, `google-generative-ai`.
 */
api?: string,
/**
 * The key, or `${NAME}` for an environment variable. If absent, the key saved for this address.
 */
apiKey?: string, };

export type ProfileInfo = { id: string, provider: string, keySource: KeySource, };

export type ProfileParams = { id: string, };

export type QueuedMessage = { runId: string, text: string, };

export type RecoverParams = {
/**
 * Also writes a report with no message text, keys, names or paths.
 */
issueReport?: boolean, agent?: string, allAgents?: boolean,
/**
 * The path of one `sessions.json`.
 */
store?: string, };

export type Report = { mode: string, targets: Array<TargetReport>, totals: Totals, migrationRun?: MigrationRun, issueReportPath?: string, };

export type ResolveParams = { id: string, decision: Decision, };

export type RestoreParams = {
/**
 * The state folder with the manifests. Creel's own if absent.
 */
dir?: string,
/**
 * Every run if absent.
 */
runId?: string, dryRun?: boolean, agent?: string, allAgents?: boolean,
/**
 * The path of one `sessions.json`.
 */
store?: string, };

/**
 * In a dry run, what would happen.
 */
export type RestoreReport = { manifestPaths: Array<string>, restoredFiles: Array<string>,
/**
 * Already in place.
 */
skippedFiles: Array<string>, conflicts: Array<Conflict>,
/**
 * What an OpenClaw that reads the restored files will not see.
 */
sqliteOnlySessions: Array<OnlyInSqlite>, };

export type RunStarted = { runId: string, status: RunStatus, };

export type RunStatus = "started" | "in_flight" | "ok";

export type RunSummary = { runId: string,
/**
 * The state folder that it ran in.
 */
dir: string,
/**
 * The program and version that ran it.
 */
by: string, startedAt: string,
/**
 * `completed`, `failed` or `restored`.
 */
status: string, agents: Array<string>, files: number, };

export type Runs = { runs: Array<RunSummary>, };

export type RunsParams = {
/**
 * Creel's state folder and OpenClaw's usual places if absent.
 */
dir?: string, };

export type Salvage = {
/**
 * Where the corrupt file is kept.
 */
setAside: string, salvaged: Salvaged, };

export type Salvaged = { sessions: number, events: number,
/**
 * As far as the file still tells.
 */
lostEvents: number, };

export type SaveProfileParams = { provider: string, name: string,
/**
 * The key, or `${NAME}` for an environment variable.
 */
apiKey: string, };

/**
 * The default agent if all are absent.
 */
export type ScopeParams = { agent?: string, allAgents?: boolean,
/**
 * The path of one `sessions.json`.
 */
store?: string, };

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
idempotencyKey?: string, attachments?: Array<Attachment>, };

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
title: string, label?: string, displayName?: string, channel?: string, lastMessagePreview?: string, updatedAt: number, ageMs: number, archived: boolean, pinned: boolean, hasActiveRun: boolean, modelProvider?: string, model?: string, thinkingLevel: string, verboseLevel: string,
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
contextTokensKnown: boolean,
/**
 * The sum over every request for a reply that Creel has made in this chat.
 */
lifetimeTokens?: number, compactionCount: number, messageCount: number, };

/**
 * Follows every stored change to a chat. With no key, list again.
 */
export type SessionsChanged = { reason: string, ts: number, sessionKey?: string, session?: SessionRow, };

export type SessionsStatus = { count: number, defaults: SessionDefaults, recent: Array<SessionRow>,
/**
 * Among the chats that are not archived.
 */
fullest: SessionRow | null, };

export type SetParams = { key: string,
/**
 * Null takes it back to its default.
 */
value: JsonValue, };

export type SettingField = { key: string, group: string, label: string, help: string, kind: FieldKind, choices: Array<string>, value: JsonValue, default: JsonValue,
/**
 * For the default model, such as "compacts at 108,000 of 128,000".
 */
effect: string | null, };

export type SettingsForm = { fields: Array<SettingField>, };

export type SettingsGroup = { id: SettingsGroupId, title: string,
/**
 * One `key: value` a line. API keys are never shown.
 */
values: Array<string>,
/**
 * Why this group needs a yes of its own. Null for one that is safe to tick beforehand.
 */
caution: string | null, };

export type SettingsGroupId = "providers" | "agents" | "session" | "diskBudget" | "sharedDirectMessages";

export type SettingsOffer = { groups: Array<SettingsGroup>, };

export type SettingsUpdate = { setupDone: boolean, };

export type SettingsView = { path: string, model: ActiveModel | null,
/**
 * Spare keys.
 */
profiles: Array<ProfileInfo>,
/**
 * Why the file or its model cannot be used. The last good settings still apply.
 */
problem: string | null, setupDone: boolean,
/**
 * The OpenClaw folder that is being mirrored.
 */
follow: string | null, };

export type Sizes = { dbBytes: number, walBytes: number,
/**
 * Inside the file but unused, until a vacuum.
 */
freeBytes: number, };

export type SnippetPart = { text: string, matched: boolean, };

export type Status = { runtimeVersion: string, stateDir: string, gateway: GatewayInfo, sessions: SessionsStatus, storeBytes: number, activeRuns: number, following: Following | null, problems: Array<string>, };

export type StoreCleanup = { agentId: string, storePath: string, mode: string, dryRun: boolean, beforeCount: number, afterCount: number,
/**
 * Past their age.
 */
pruned: number,
/**
 * Over `maxEntries`.
 */
capped: number, wouldMutate: boolean, };

export type StoreHealth = { agentId: string, path: string, sessions: number, sizes: Sizes, };

export type StorePath = { agentId: string, path: string, };

export type Subscribed = { subscribed: boolean, };

export type TakeSettingsParams = { from: string, groups: Array<SettingsGroupId>, };

/**
 * One agent's part of a report. `imported…` counts only what this run added.
 */
export type TargetReport = { agentId: string, storePath: string, sqlitePath: string, legacyEntries: number, sqliteEntries: number, referencedTranscriptFiles: number, importedEntries: number, updatedEntries: number, importedTranscripts: number, importedTranscriptEvents: number, validatedEntries: number, validatedTranscriptEvents: number,
/**
 * Something was unreadable, missing or had to be guessed.
 */
issues: Array<Issue>,
/**
 * Worth knowing, with nothing to do.
 */
remarks: Array<Issue>, unreferencedJsonlFiles: Array<string>, archivedTranscriptFiles: Array<string>, archivedUnreferencedJsonlFiles: Array<string>, restore?: RestoreReport, compact?: Vacuumed, salvage?: Salvage, };

export type ToolEvent = { phase: ToolPhase, name: string, toolCallId: string, args?: JsonValue, isError?: boolean, };

export type ToolPhase = "start" | "result";

export type Totals = { targets: number, legacyEntries: number, sqliteEntries: number, importedEntries: number, updatedEntries: number, importedTranscripts: number, importedTranscriptEvents: number, validatedEntries: number, validatedTranscriptEvents: number, issues: number, unreferencedJsonlFiles: number, archivedTranscriptFiles: number, archivedUnreferencedJsonlFiles: number, };

export type Vacuumed = { before: Sizes, after: Sizes, reclaimedBytes: number, };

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
  "sessions.patch": { params: PatchParams; result: Described };
  "sessions.search": { params: SearchParams; result: SearchResults };
  "sessions.compact": { params: CompactParams; result: Compacted };
  "sessions.cleanup": { params: CleanupParams; result: Cleanup };
  "chat.history": { params: HistoryParams; result: History };
  "chat.send": { params: SendParams; result: RunStarted };
  "chat.retry": { params: SessionKeyParams; result: RunStarted };
  "chat.abort": { params: AbortParams; result: Aborted };
  "commands.list": { params: Empty; result: CommandList };
  "exec.approval.list": { params: Empty; result: Array<Approval> };
  "exec.approval.resolve": { params: ResolveParams; result: Done };
  "import.detect": { params: DetectParams; result: Detected };
  "import.run": { params: ImportParams; result: Report };
  "import.inPlace": { params: ScopeParams; result: Report };
  "import.samples": { params: Empty; result: Report };
  "import.cancel": { params: Empty; result: Done };
  "import.preview": { params: ImportParams; result: Report };
  "import.follow": { params: FollowParams; result: SettingsView };
  "import.offerSettings": { params: ImportParams; result: SettingsOffer };
  "import.takeSettings": { params: TakeSettingsParams; result: SettingsView };
  "migration.check": { params: CheckParams; result: Report };
  "migration.runs": { params: RunsParams; result: Runs };
  "migration.restore": { params: RestoreParams; result: Report };
  "migration.recover": { params: RecoverParams; result: Report };
  "export.run": { params: ExportParams; result: Exported };
  "doctor.check": { params: Empty; result: Checkup };
  "doctor.fix": { params: Empty; result: Checkup };
  "store.rebuild": { params: Empty; result: Done };
  "store.vacuum": { params: ScopeParams; result: Report };
  "backup.create": { params: BackupParams; result: Backup };
  "backup.list": { params: Empty; result: Backups };
  "backup.restore": { params: BackupRestoreParams; result: BackupRestored };
  "models.list": { params: Empty; result: ModelList };
  "models.discover": { params: Empty; result: Discovered };
  "models.probe": { params: ProbeParams; result: ModelServer };
  "models.connect": { params: ConnectParams; result: SettingsView };
  "auth.save": { params: SaveProfileParams; result: SettingsView };
  "auth.remove": { params: ProfileParams; result: SettingsView };
  "settings.fields": { params: Empty; result: SettingsForm };
  "settings.set": { params: SetParams; result: SettingsForm };
  "settings.get": { params: Empty; result: SettingsView };
  "settings.update": { params: SettingsUpdate; result: SettingsView };
};
