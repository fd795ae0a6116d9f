// Generated from the method table. To update: UPDATE_GENERATED=1 cargo test -p creel-gateway

export type AbortParams = { sessionKey: string,
/**
 * Every run of the chat if absent.
 */
runId?: string, };

export type Aborted = { ok: boolean, aborted: boolean, runIds: Array<string>, };

export type ActiveModel = {
/**
 * What answers, unless it is the embedded runner.
 */
runner?: string, provider: string, id: string, api: string, baseUrl: string, contextWindow: number, contextWindowKnown: boolean, keySource: KeySource, keyVariable?: string, compactsAt: number, keepsRecent: number, };

/**
 * Its chats go to the archive and its jobs stop. Its workspace is left alone.
 */
export type AgentDeleted = { ok: boolean, agentId: string, dryRun: boolean, workspace: string,
/**
 * The keys of its chats.
 */
removed: Array<string>,
/**
 * Always empty: what cannot be removed is an error.
 */
failed: Array<string>, agentDir: string, sessionsDir: string, removedBindings: number, jobs: number, };

export type AgentEvent = { runId: string, sessionKey: string, seq: number, stream: string, data: ToolEvent, };

export type AgentInfo = { id: string, name?: string, workspace: string, model?: AgentModel, };

export type AgentList = { defaultId: string, mainKey: string, scope: string, agents: Array<AgentInfo>,
/**
 * The ids of those that `agents.restore` can bring back.
 */
deleted: Array<string>, };

export type AgentModel = {
/**
 * As `provider/model`.
 */
primary: string, };

export type AgentParams = { agentId: string, dryRun?: boolean, };

/**
 * On the socket it comes twice under one id: `accepted`, then `ok` or `timeout` with the result.
 */
export type AgentRun = { runId: string, sessionKey: string, agentId: string, status: string, summary?: string,
/**
 * `payloads`, each with its `text`, and `meta`.
 */
result?: JsonValue, };

/**
 * With neither `sessionKey` nor `sessionId`, the agent's main chat.
 */
export type AgentRunParams = { message: string, idempotencyKey?: string, sessionKey?: string, sessionId?: string, agentId?: string, model?: string, thinking?: string,
/**
 * In seconds.
 */
timeout?: number, attachments?: Array<Attachment>, };

export type AgentSessions = { agentId: string, path: string, count: number, };

/**
 * `totalBytes` is the sum of the six sizes after it.
 */
export type AgentUsage = { agentId: string, totalBytes: number, chatBytes: number,
/**
 * The rest of the database: the search index and the rows.
 */
indexBytes: number,
/**
 * Unused pages, and the write-ahead log.
 */
slackBytes: number,
/**
 * Removed chats.
 */
archiveBytes: number,
/**
 * Originals that an import in place has put aside.
 */
originalBytes: number, otherBytes: number, chats: number,
/**
 * Largest first.
 */
largest: Array<ChatUsage>, };

/**
 * `message` names the cause and the remedy, and is fit to show as it is.
 */
export type ApiError = { code: ErrorCode, message: string, details?: ErrorDetails, };

/**
 * For `compaction.apply`, which stores a draft without asking the model again. Messages sent since
 * the preview are kept. It is refused if the chat has been compacted, reset or rewound since.
 */
export type ApplyParams = { sessionKey: string, basis: string,
/**
 * The draft's, or the user's version of it.
 */
summary: string,
/**
 * The draft's.
 */
withoutModel?: string, };

/**
 * A shell command that waits for the owner.
 */
export type Approval = { id: string, request: ApprovalRequest, createdAtMs: number, expiresAtMs: number, };

export type ApprovalRequest = { command: string, cwd: string, sessionKey: string, runId: string, };

export type ArchiveThreadParams = { threadId: string,
/**
 * The caller has made sure that no other Codex is using the thread.
 */
confirmNoOtherRunner: boolean, };

export type Archived = boolean | Every;

export type Artifacts = { scannedFiles: number, removedFiles: number, freedBytes: number, };

export type AtCheckpoint = { checkpoint: CompactionCheckpoint, ok: boolean, key: string, sessionId: string, entry: JsonValue, };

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

export type Branch = { leafEntryId: string,
/**
 * Its last words.
 */
headline: string, messageCount: number,
/**
 * ISO 8601.
 */
updatedAt: string, active: boolean, };

export type Branches = {
/**
 * The active one, then the newest 100 others since the last reset.
 */
branches: Array<Branch>, };

/**
 * Only what a caller branches on has a name here.
 */
export type Cause = "NO_MODEL" | "AUTH_TOKEN_MISMATCH" | "PROTOCOL_MISMATCH" | "PAIRING_REQUIRED" | "PAIRING_REJECTED" | "DEVICE_AUTH_INVALID" | "DEVICE_AUTH_SIGNATURE_EXPIRED" | "DEVICE_IDENTITY_REQUIRED" | "MISSING_SCOPE" | "CANCELLED" | "INVALID_OPTION";

export type ChatEvent = { runId: string, sessionKey: string, agentId: string, seq: number, state: ChatState,
/**
 * On a status.
 */
phase?: string,
/**
 * On a delta: which reply of the run it belongs to. Each round of tool calls starts another.
 */
step?: number, deltaText?: string,
/**
 * The whole reply so far. A silent turn ends without one.
 */
message?: JsonValue, stopReason?: string, errorMessage?: string, };

export type ChatState = "status" | "delta" | "final" | "aborted" | "error";

export type ChatType = "direct" | "group" | "channel" | "room";

export type ChatUsage = { key: string, title: string,
/**
 * Its compressed events, with those of its earlier sessions.
 */
bytes: number, };

export type CheckMode = "inspect" | "dry-run" | "validate";

export type CheckParams = { mode: CheckMode, agent?: string, allAgents?: boolean,
/**
 * The path of one `sessions.json`.
 */
store?: string, };

/**
 * The value would be accepted.
 */
export type Checked = { effect: string | null, };

export type CheckpointList = { ok: boolean, key: string, checkpoints: Array<CompactionCheckpoint>, };

export type CheckpointParams = { key: string, checkpointId: string, };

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

export type CleanupAction = "remove" | "archive" | "destroy";

/**
 * One step, about a session (`key` and `sessionId`) or about a `file`.
 */
export type CleanupItem = { action: CleanupAction, reason: CleanupReason, key?: string, sessionId?: string, title?: string, file?: string,
/**
 * As the budget counts it.
 */
bytes: number, };

export type CleanupParams = { agent?: string, allAgents?: boolean,
/**
 * The path of an offline `sessions.json`, to clean in place of Creel's own stores.
 */
store?: string, dryRun?: boolean,
/**
 * Acts even in `warn` mode.
 */
enforce?: boolean, };

export type CleanupReason = "probe" | "age" | "cron-run" | "cap" | "unreferenced" | "retention" | "budget";

export type CodexAccount = { version: string, home: string,
/**
 * Present while Codex is not signed in.
 */
howToSignIn?: string,
/**
 * Codex's own choice is first.
 */
models: Array<string>, };

/**
 * Times are in milliseconds.
 */
export type CodexThread = { threadId: string, title: string, cwd: string,
/**
 * `notLoaded`, `idle`, `active` or `systemError`. What another process runs is `notLoaded` here.
 */
status: string, createdAt: number, updatedAt: number, archived: boolean, pinned: boolean, pinnedAt?: number, };

export type CodexThreads = { threads: Array<CodexThread>, nextCursor?: string, };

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
keepRecent?: boolean,
/**
 * Keeps at most so many of the newest messages instead. The rest is summarised, and stays in the history.
 */
maxLines?: number, };

export type Compacted = { ok: boolean, key: string, compacted: boolean, reason?: string, result?: CompactionResult, };

export type CompactionCheckpoint = { checkpointId: string, sessionKey: string, sessionId: string, createdAt: number, reason: string, tokensBefore?: number, tokensAfter?: number, summary: string, firstKeptEntryId?: string, preCompaction: JsonValue, postCompaction: JsonValue, };

export type CompactionDraft = {
/**
 * Stands for the cut. `compaction.apply` takes it back.
 */
basis: string, summary: string, tokensBefore: number, tokensAfter: number, withoutModel?: string, cut: Cut, };

export type CompactionProvider = { id: string, label: string | null, };

export type CompactionResult = { summary: string,
/**
 * The compaction's own id when it keeps no earlier message. Empty when an engine keeps the compaction.
 */
firstKeptEntryId: string, tokensBefore: number, tokensAfter: number,
/**
 * Why the checkpoint was made without a model, if it was.
 */
withoutModel?: string, };

export type CompactionView = {
/**
 * Also the id of its marker row in the history.
 */
id: string, timestamp: number,
/**
 * `manual`, `threshold`, `overflow`, `transcript-size` or `edit`. Absent for an imported one.
 */
reason?: string,
/**
 * All that the model is told, with the ledger.
 */
summary: string, tokensBefore?: number, tokensAfter?: number,
/**
 * Why it was made without a model, if it was.
 */
withoutModel?: string, cut: Cut,
/**
 * The context starts with it. Only this one can be edited or undone.
 */
inForce: boolean, };

/**
 * The result of `compaction.list {sessionKey}`, and of `compaction.apply`, `.edit` and `.undo`.
 */
export type Compactions = {
/**
 * The last 20 at most, newest first. One that was undone or replaced by an edit is not listed.
 */
compactions: Array<CompactionView>, };

/**
 * Besides the doctor's kinds, its `id` can be `approval`, `device`, `compaction` or `job`.
 */
export type Concern = {
/**
 * The chat that it is about.
 */
sessionKey?: string,
/**
 * `store`, `index`, `space`, `archive`, `legacy`, `migration`, `settings`, `model`, `engine` or `follow`.
 * Also `host`, `embeddings`, and the kinds of trouble in a chat's context.
 */
id: string, level: Level, title: string, remedy?: string,
/**
 * `doctor.fix` deals with it.
 */
fixable: boolean, };

export type ConfigPatchParams = {
/**
 * A JSON merge patch, as text. Lists whose items have an `id` merge by it.
 */
raw: string,
/**
 * From `config.get`.
 */
baseHash?: string, };

/**
 * Secrets read `__OPENCLAW_REDACTED__`, and `raw` has no comments.
 */
export type ConfigView = { ok: boolean, path: string, exists: boolean, valid: boolean, config: JsonValue, raw: string, hash: string,
/**
 * By the patch that this answers.
 */
changedPaths: Array<string>, };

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

export type ConnectionInfo = { name: string, tokenSource: KeySource, paired: boolean, url: string,
/**
 * The SHA-256 of the one certificate to accept. Without it, the system's roots decide.
 */
fingerprint?: string,
/**
 * Allows `ws://` to a private network, where anyone on the path can read and write.
 */
allowPlain: boolean, };

/**
 * For `context.preview`, which runs the real assembly, asks no model and stores nothing.
 */
export type ContextParams = { sessionKey: string,
/**
 * The next message, as it would be sent.
 */
message?: string,
/**
 * Limits `messages` alone, in o200k tokens. History that does not fit is treated as compacted.
 */
tokenBudget?: number, };

/**
 * Tokens by kind. They add up to `estimatedTokens`.
 */
export type ContextParts = { systemPrompt: number,
/**
 * The tools' definitions.
 */
tools: number, summary: number,
/**
 * The names in use, which follow the summary.
 */
ledger: number,
/**
 * Pinned messages that a compaction would have taken out.
 */
pinned: number, recalled: number, user: number, assistant: number, toolCalls: number, toolResults: number, };

export type ContextPreview = { sessionKey: string,
/**
 * `legacy` or `recall`.
 */
engine: string, systemPrompt: string,
/**
 * As the provider gets them, in the transcript's shape. Neighbours of one role are joined.
 */
messages: Array<{ role: string, content: Array<{ type: string, [field: string]: unknown }>, [field: string]: unknown }>,
/**
 * The names of the tools on offer.
 */
tools: Array<string>,
/**
 * Of the whole request.
 */
estimatedTokens: number, parts: ContextParts,
/**
 * The window.
 */
contextTokens: number,
/**
 * A context larger than this is compacted after its turn.
 */
threshold: number,
/**
 * The chat is so full that the next turn would compact it first, and so send something else.
 */
compactsFirst: boolean,
/**
 * `daily` or `idle`: a message that does not name this `sessionId` would start a new session instead.
 */
resetDue: string | null,
/**
 * Up to ten messages of the request, the largest first.
 */
largest: Array<MessageBrief>,
/**
 * Every pinned message, oldest first, whether or not it has been compacted.
 */
pins: Array<MessageBrief>,
/**
 * What would be recalled for `message`.
 */
recalled: Array<RecalledQuote>,
/**
 * Trouble with this chat, each with a remedy. Empty when there is none.
 */
findings: Array<Finding>, };

export type CreateAgentParams = { name: string,
/**
 * Made from the name if absent.
 */
agentId?: string,
/**
 * `workspace-<id>` in the state folder if absent.
 */
workspace?: string, model?: string, };

export type CreateParams = { key?: string, agentId?: string, label?: string,
/**
 * As `provider/model`. A fork has its parent's if absent.
 */
model?: string, parentSessionKey?: string,
/**
 * Starts with the parent's active branch, unless its context is above 100,000 tokens.
 */
fork?: boolean,
/**
 * Sent as its first message.
 */
message?: string, };

export type Created = { ok: boolean, key: string, sessionId: string, entry: JsonValue, };

/**
 * `action` is `added`, `updated`, `removed`, `started` or `finished`.
 */
export type CronEvent = { jobId: string, action: string, };

/**
 * Where a compaction's cut falls, and what leaves the context with it.
 */
export type Cut = {
/**
 * Absent when no message is kept.
 */
firstKept?: MessageBrief,
/**
 * The last message that leaves. Absent when only an earlier summary is replaced.
 */
lastLeft?: MessageBrief, leftMessages: number, leftTokens: number,
/**
 * Up to ten of those that leave, the largest first.
 */
largestLeft: Array<MessageBrief>, };

export type DaySpending = {
/**
 * In the host's zone.
 */
date: string, totals: Spent, byModel: Array<ModelSpending>, };

export type Decision = "allow-once" | "deny";

/**
 * Moves a chat and its subagents to the archive, where they stay searchable. A main chat is refused.
 */
export type DeleteParams = { key: string, dryRun?: boolean, };

export type Deleted = { ok: boolean, key: string,
/**
 * False if there is no such chat, and in a dry run.
 */
deleted: boolean,
/**
 * The archive files.
 */
archived: Array<string>,
/**
 * `sessions.restore` undoes the delete, given this.
 */
sessionId: string | null,
/**
 * The keys of the subagents, or of a job's single runs, that go with it.
 */
children: Array<string>, };

export type Delivery = { mode: DeliveryMode, channel?: string, to?: string, accountId?: string, };

export type DeliveryMode = "none" | "announce" | "webhook";

export type Described = { session: SessionRow | null, };

/**
 * "Delete for good". It cannot be undone.
 */
export type DestroyParams = { targets: Array<DestroyTarget>, dryRun?: boolean, };

/**
 * With `sessionId`: that earlier session, or that removed chat. Without: all that the key ever had.
 */
export type DestroyTarget = { key: string, sessionId?: string, };

export type Destroyed = { dryRun: boolean,
/**
 * With their subagents.
 */
keys: Array<string>, sessions: number, messages: number,
/**
 * Memory notes that these chats saved. They go too.
 */
notes: number,
/**
 * Backups in the state folder that had a copy. It is taken out of them.
 */
backups: Array<string>,
/**
 * Files and folders that still hold the text and that Creel leaves alone, such as OpenClaw's originals.
 */
originals: Array<string>,
/**
 * Other chats that began with a copy of it.
 */
forks: Array<string>, };

export type DetectParams = {
/**
 * OpenClaw's usual places if absent.
 */
from?: string, };

export type Detected = { sources: Array<FoundSource>, };

export type DeviceParams = { deviceId: string, };

export type Devices = { pending: Array<PairingRequest>, paired: Array<PairedDevice>, };

export type Discovered = { servers: Array<ModelServer>, };

export type DiskBudget = { totalBytesBefore: number, totalBytesAfter: number, removedFiles: number, removedEntries: number, freedBytes: number, maxBytes: number, highWaterBytes: number,
/**
 * It was over `maxBytes` before.
 */
overBudget: boolean,
/**
 * Says so if protected chats keep it over.
 */
warning: string | null, };

export type DiskUsage = {
/**
 * Of all agents, and the backups in the state folder.
 */
totalBytes: number, backupBytes: number, agents: Array<AgentUsage>,
/**
 * `session.maintenance.maxDiskBytes`, for each agent. It counts events as uncompressed JSON.
 */
maxDiskBytes?: number, };

export type Done = { ok: boolean, };

/**
 * For `compaction.preview`, which asks the model for a summary and stores nothing. It reports
 * progress and is stopped as `sessions.compact` is.
 */
export type DraftParams = { sessionKey: string, instructions?: string,
/**
 * As in `sessions.compact`.
 */
keepRecent?: boolean, };

export type Drafted = {
/**
 * Absent when there is nothing to compact.
 */
draft?: CompactionDraft,
/**
 * Why there is not.
 */
reason?: string, };

/**
 * What a key said between two resets.
 */
export type EarlierSession = {
/**
 * Read it with `chat.history`, giving this and, if it is there, `messageId`.
 */
sessionId: string,
/**
 * Its last message, where one transcript holds several sessions, as OpenClaw 2026.9 writes them.
 */
messageId?: string, title?: string, startedAt: number, lastMessageAt: number, messageCount: number,
/**
 * `new`, `reset`, `daily`, `idle`, `resume` or `compaction`, where that is known.
 */
endedBy?: string, };

export type EarlierSessions = {
/**
 * Newest first. The current session and empty ones are left out.
 */
sessions: Array<EarlierSession>, };

/**
 * For `compaction.edit`. The edited compaction gets a new id and keeps its cut.
 */
export type EditParams = { sessionKey: string,
/**
 * If given, the call is refused unless this is the compaction in force.
 */
id?: string, summary: string, };

/**
 * The result of `embeddings.status` and `embeddings.set`.
 */
export type Embeddings = {
/**
 * Absent while they are off.
 */
model?: string,
/**
 * An English model of about 90 MB.
 */
defaultModel: string,
/**
 * Why the model that is set cannot be used. Recall then goes by words alone.
 */
problem?: string, };

/**
 * For `embeddings.set`, which answers once the model is downloaded and has been tried.
 */
export type EmbeddingsParams = { enabled: boolean,
/**
 * A model's name on the hub, or the absolute path of a folder. `defaultModel` if absent.
 */
model?: string, };

export type Empty = Record<symbol, never>;

export type EndedImport = { endedAt: number, newChats: number, issues: number,
/**
 * Why it did not finish.
 */
error: string | null, };

export type EngineState = {
/**
 * What the settings ask for.
 */
selected: string,
/**
 * What the next turn uses.
 */
active: string,
/**
 * Why, as a sentence.
 */
reason: string, pluginId?: string, quarantine?: Quarantine, };

export type ErrorCode = "INVALID_REQUEST" | "UNAVAILABLE" | "NOT_PAIRED" | "FORBIDDEN";

export type ErrorDetails = { code: Cause, expectedProtocol?: number,
/**
 * What `device.pair.approve` takes.
 */
requestId?: string, missingScope?: string,
/**
 * What `plugins.configure` refused.
 */
option?: OptionFault, };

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

export type FieldKind = "switch" | "number" | "text" | "size" | "list" | "choice" | "secret" | "json";

export type FindParams = { sessionKey: string, query: string,
/**
 * Matches to skip from the newest.
 */
offset?: number, };

export type Finding = {
/**
 * `store`, `index`, `space`, `archive`, `legacy`, `migration`, `settings`, `model`, `engine` or `follow`.
 * Also `host`, `embeddings`, and the kinds of trouble in a chat's context.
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

/**
 * Cuts as a rewind does, but into a new chat.
 */
export type ForkParams = { sessionKey: string, entryId: string,
/**
 * The earlier session that has the message, if it is not in the current one.
 */
sessionId?: string, };

export type Forked = { sessionKey: string, editorText?: string, };

export type Found = {
/**
 * The messages that match, in all of the chat's sessions.
 */
total: number, hit: SearchHit | null, };

export type FoundSource = { path: string,
/**
 * How it is stored, in words.
 */
era: string,
/**
 * OpenClaw's, where its files say.
 */
version: string | null, agents: Array<string>, sessions: number, bytes: number, running: boolean, };

export type GatewayEvent = { "event": "chat", "payload": ChatEvent } | { "event": "agent", "payload": AgentEvent } | { "event": "exec.approval.requested", "payload": Approval } | { "event": "exec.approval.resolved", "payload": ResolveParams } | { "event": "sessions.changed", "payload": SessionsChanged } | { "event": "session.operation", "payload": SessionOperation } | { "event": "import.progress", "payload": ImportProgress } | { "event": "settings.changed", "payload": Empty } | { "event": "mcp.changed", "payload": Empty } | { "event": "plugins.changed", "payload": Empty } | { "event": "cron", "payload": CronEvent } | { "event": "session.message", "payload": SessionMessage } | { "event": "device.pair.requested", "payload": PairingRequest } | { "event": "device.pair.resolved", "payload": PairingResolved };

export type GatewayInfo = { mode: string, url: string | null,
/**
 * False when the command answered by itself, with no gateway running.
 */
reachable: boolean,
/**
 * SHA-256, in hex.
 */
tlsFingerprint: string | null, };

export type Glance = { key: string,
/**
 * `ok`, `empty` or `missing`.
 */
status: string, items: Array<GlanceItem>, };

export type GlanceItem = { role: string, text: string, };

export type GlanceParams = {
/**
 * Up to 64.
 */
keys: Array<string>, limit?: number, maxChars?: number, };

export type Glances = { ts: number, previews: Array<Glance>, };

export type Health = { ok: boolean, ts: number, defaultAgentId: string, agents: Array<AgentInfo>, sessions: AgentSessions, };

export type HeartbeatStatus = { agentId: string, sessionKey: string,
/**
 * Absent when heartbeats are off.
 */
everyMs?: number, nextAtMs?: number, lastAtMs?: number,
/**
 * Notices that wait for the main chat's next turn.
 */
notices: Array<string>, };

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
 * the role `custom` and the `customType` `creel-notice`; one that the model was given as well, from a
 * schedule, a webhook or a subagent, has `creel-system`. A routed message has `senderLabel`.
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

/**
 * Each id may also be given as a number.
 */
export type InboundParams = {
/**
 * Such as `telegram`.
 */
channel: string, accountId?: string,
/**
 * The sender. A direct message needs one.
 */
peerId?: string, senderName?: string,
/**
 * Absent in a direct message.
 */
groupId?: string,
/**
 * `group` if there is a `groupId`, else `direct`.
 */
chatType?: ChatType,
/**
 * The group's name.
 */
subject?: string, room?: string, space?: string, threadId?: string,
/**
 * A Telegram forum topic.
 */
topicId?: string,
/**
 * What `bindings` say if absent, else the default agent.
 */
agentId?: string, message: string, attachments?: Array<Attachment>,
/**
 * The channel's id for the message. A repeat stores nothing, and gets the first reply again.
 */
idempotencyKey?: string,
/**
 * False answers once the message is stored, and posts the reply to `channels.<channel>.replyUrl`.
 */
wait?: boolean,
/**
 * Posts the reply here instead.
 */
replyUrl?: string, };

export type InjectParams = { sessionKey: string, message: string, label?: string, };

export type Injected = { ok: boolean, messageId: string, };

export type Issue = { code: string,
/**
 * What is wrong and what was done about it. It never quotes a message.
 */
message: string, file: string,
/**
 * In a database, the event's place in its transcript, from 1.
 */
line?: number, sessionKey?: string, };

export type Job = { id: string, agentId: string, name: string, description?: string, enabled: boolean, deleteAfterRun: boolean, createdAtMs: number, updatedAtMs: number, schedule: Schedule, sessionTarget: SessionTarget, wakeMode: WakeMode, payload: JobPayload, delivery: Delivery, state: JobState,
/**
 * As in `state`.
 */
nextRunAtMs?: number, };

/**
 * A new job needs `name`, `schedule` and `payload`. A change names only what changes.
 */
export type JobFields = {
/**
 * For a new job only. Adding a removed job again, with its id, undoes the removal.
 */
id?: string, agentId?: string, name?: string, description?: string, enabled?: boolean,
/**
 * Removes an `at` job once it has succeeded. Otherwise it stays, paused.
 */
deleteAfterRun?: boolean, schedule?: Schedule,
/**
 * Follows from the payload if absent.
 */
sessionTarget?: SessionTarget, wakeMode?: WakeMode, payload?: JobPayload, delivery?: Delivery, };

export type JobIdParams = { id: string, };

export type JobList = {
/**
 * Soonest first, and paused ones last.
 */
jobs: Array<Job>, total: number, };

export type JobPayload = { "kind": "agentTurn", message: string, model?: string, thinking?: string,
/**
 * An hour if absent.
 */
timeoutSeconds?: number, } | { "kind": "systemEvent", text: string, };

export type JobRemoved = { ok: boolean, removed: boolean, job: Job | null, };

export type JobRun = { jobId: string, runId: string, status: JobStatus, runAtMs: number,
/**
 * When it ended, or else when it began.
 */
ts?: number, durationMs?: number, error?: string,
/**
 * The start of the reply.
 */
summary?: string,
/**
 * With `sessionId`, this opens the run in `chat.history`, also after it was removed.
 */
sessionKey?: string, sessionId?: string, delivered?: boolean, };

export type JobRuns = {
/**
 * Newest first.
 */
entries: Array<JobRun>, total: number, hasMore: boolean, };

export type JobRunsParams = { id: string,
/**
 * 50 if absent, and at most 200.
 */
limit?: number, offset?: number, };

export type JobStarted = { ok: boolean, enqueued: boolean, runId: string | null, };

export type JobState = {
/**
 * Absent when it is paused or will not run again.
 */
nextRunAtMs?: number,
/**
 * Every time up to this has been dealt with.
 */
servedUntilMs: number, runningAtMs?: number, lastRunAtMs?: number, lastStatus?: JobStatus, lastError?: string, lastDurationMs?: number, consecutiveErrors: number, };

export type JobStatus = "running" | "ok" | "error" | "skipped" | "lost";

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type KeyParams = { key: string, };

/**
 * `memory`: there is no keychain, so the key lasts until Creel quits.
 */
export type KeySource = "none" | "keychain" | "environment" | "settings" | "memory" | "missing";

export type Kind = "direct" | "group" | "cron" | "hook" | "subagent";

export type Level = "ok" | "warning" | "error";

/**
 * With neither a host nor an obstacle, the first attempt is under way.
 */
export type LinkState = { host: RemoteHost | null, obstacle: Obstacle | null, };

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
archived?: Archived, activeMinutes?: number, kind?: Kind,
/**
 * Only unread chats.
 */
unread?: boolean,
/**
 * Only the children of this chat.
 */
parentSessionKey?: string,
/**
 * Leaves out subagents and single cron runs whose parent is listed. With `parentSessionKey`, gives exactly those.
 */
nest?: boolean,
/**
 * `activity` if absent. Only that order puts pinned chats first.
 */
sortBy?: SortBy, includeSizes?: boolean, includeDerivedTitles?: boolean, };

export type LogParams = {
/**
 * From the last answer. The end of the log if absent.
 */
cursor?: number,
/**
 * Lines; 500 if absent.
 */
limit?: number, maxBytes?: number, };

export type LogTail = { file: string, cursor: number, size: number,
/**
 * Each is a JSON object.
 */
lines: Array<string>,
/**
 * Lines before these were left out.
 */
truncated: boolean,
/**
 * The log has started a new file since `cursor`.
 */
reset: boolean, };

/**
 * One of the first three.
 */
export type LookupParams = { key?: string, sessionId?: string, label?: string, agentId?: string, };

export type McpAddParams = { name: string,
/**
 * In the shape of `mcp.servers.<name>`.
 */
server: JsonValue,
/**
 * Take the place of a server of this name.
 */
replace?: boolean,
/**
 * Unless this is false, it is saved only if it starts.
 */
probe?: boolean, };

export type McpConfigureParams = { name: string,
/**
 * A JSON merge patch, such as `{"enabled": false}`.
 */
changes: JsonValue, };

export type McpNameParams = { name: string, };

export type McpProbeParams = {
/**
 * Every server that is switched on, if absent.
 */
name?: string,
/**
 * Start even one that is running anew.
 */
restart?: boolean, };

export type McpServerInfo = { name: string, enabled: boolean, state: McpState,
/**
 * `stdio` or `streamable-http`. Absent if its settings cannot be used.
 */
transport?: string,
/**
 * Its command line or address, less what looks like a key.
 */
target?: string,
/**
 * Names alone.
 */
env: Array<string>, headers: Array<string>,
/**
 * Why it failed. On a server that is ready, its last call got no answer.
 */
error?: string, warning?: string,
/**
 * Known once it has started.
 */
tools: Array<McpToolInfo>,
/**
 * About what its tools add to each request.
 */
tokens: number, };

export type McpServers = { servers: Array<McpServerInfo>, };

/**
 * `idle`: it starts when it is first needed.
 */
export type McpState = "off" | "idle" | "starting" | "ready" | "failed";

export type McpToolInfo = {
/**
 * As the model sees it.
 */
name: string,
/**
 * As the server and `toolFilter` call it.
 */
ownName: string, description: string, };

/**
 * A stored message, in a line.
 */
export type MessageBrief = { messageId: string,
/**
 * `user`, `assistant` or `toolResult`.
 */
role: string,
/**
 * Of a tool result.
 */
toolName?: string, headline: string, tokens: number, };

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

export type ModelSpending = { provider: string, model: string, totals: Spent, };

export type NewConnection = { name: string,
/**
 * The token, or `${NAME}` for an environment variable.
 */
token?: string, url: string,
/**
 * The SHA-256 of the one certificate to accept. Without it, the system's roots decide.
 */
fingerprint?: string,
/**
 * Allows `ws://` to a private network, where anyone on the path can read and write.
 */
allowPlain: boolean, };

export type Obstacle = { kind: ObstacleKind, message: string,
/**
 * Of the certificate that the host showed.
 */
fingerprint?: string,
/**
 * What the host's owner approves.
 */
requestId?: string, };

export type ObstacleKind = "unreachable" | "unapproved" | "unknownCertificate" | "changedCertificate" | "token" | "refused";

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
 * A value in a plugin's config that cannot be used.
 */
export type OptionFault = {
/**
 * Names and list positions, from the config down.
 */
path: Array<string>, problem: string, };

export type Overview = {
/**
 * What waits for an answer first, then errors, then warnings.
 */
attention: Array<Concern>,
/**
 * Among the chats that are not archived, and whose window is known.
 */
fullest: Array<SessionRow>,
/**
 * How many of all those fill more than 70% of their window.
 */
nearLimit: number,
/**
 * In the host's zone, as is `endDate`.
 */
startDate: string, endDate: string, totals: Spent, aggregates: SpendingGroups, };

export type OverviewParams = {
/**
 * Of spending, today included: from 1 to 366, and 30 if absent.
 */
days?: number, };

export type PairedDevice = { approvedAtMs: number,
/**
 * It is refused until it is approved again.
 */
revokedAtMs?: number, connected: boolean, deviceId: string, displayName?: string, platform: string, clientId: string,
/**
 * Asked for while it waits, and granted once it is paired.
 */
scopes: Array<string>, remoteIp: string, };

export type PairingParams = { requestId: string,
/**
 * On approval: fewer scopes than it asked for.
 */
scopes?: Array<string>, };

export type PairingRequest = { requestId: string, ts: number, deviceId: string, displayName?: string, platform: string, clientId: string,
/**
 * Asked for while it waits, and granted once it is paired.
 */
scopes: Array<string>, remoteIp: string, };

/**
 * `decision` is `approved`, `rejected` or `revoked`.
 */
export type PairingResolved = { requestId?: string, deviceId: string, decision: string, };

/**
 * A field that is absent stays as it is. Null or `default` takes a setting back to its agent's.
 */
export type PatchParams = { key: string,
/**
 * Refuses the change if the key has moved on to another session.
 */
expectedSessionId?: string,
/**
 * Unique among an agent's chats. Null or empty removes it.
 */
label?: string, pinned?: boolean,
/**
 * Archiving also unpins.
 */
archived?: boolean, unread?: boolean,
/**
 * As `provider/model`.
 */
model?: string,
/**
 * The id of a spare key.
 */
authProfile?: string, thinkingLevel?: string, verboseLevel?: string,
/**
 * `off` hides a reply's reasoning as it is written; `on` and `stream` also send it to channels.
 */
reasoningLevel?: string,
/**
 * `off` takes the shell away, `on` and `ask` ask before each command, and `full` does not ask.
 */
elevatedLevel?: string,
/**
 * `allow` or `deny`: whether replies go out to the chat's channel.
 */
sendPolicy?: string, };

export type Patched = { ok: boolean, key: string, entry: JsonValue, session: SessionRow, resolved: SessionDefaults, };

/**
 * For `context.pin`. Only a message with text can be pinned, and all pins together may take an
 * eighth of the window.
 */
export type PinParams = { sessionKey: string, messageId: string, pinned: boolean, };

export type PinThreadParams = { threadId: string, pinned: boolean, };

export type Pins = { pins: Array<MessageBrief>, };

export type PluginCommand = { name: string, description: string | null, acceptsArgs: boolean | null, };

export type PluginConfigParams = { id: string,
/**
 * All of it. New secrets go to the keychain, unless they are written as `${NAME}`.
 */
config: JsonValue, };

export type PluginInfo = { id: string, name: string, version?: string, description?: string,
/**
 * `context-engine`, `memory`, or neither.
 */
kinds: Array<string>, origin: PluginOrigin, path: string, enabled: boolean, status: PluginStatus,
/**
 * Why, unless it is loaded.
 */
reason?: string,
/**
 * Empty unless it has loaded.
 */
provides: PluginProvides, configSchema: JsonValue,
/**
 * By dotted path: `label`, `help`, `placeholder`, `sensitive`, `advanced`.
 */
uiHints: JsonValue,
/**
 * A secret is `__OPENCLAW_REDACTED__`, which keeps it when it is sent back.
 */
config: JsonValue, };

export type PluginInstallParams = {
/**
 * A name on npm, or the full path of a folder or a `.tgz` on the gateway's host.
 */
spec: string,
/**
 * Uses the folder where it lies.
 */
link?: boolean, };

export type PluginInstalled = { id: string,
/**
 * That it runs with the user's rights.
 */
warning: string, engine: EngineState,
/**
 * Those that can be selected, built-in ones first.
 */
engines: Array<string>,
/**
 * The plugin in the memory slot.
 */
memory?: string, plugins: Array<PluginInfo>,
/**
 * What to install, if Node is missing.
 */
nodeProblem?: string, };

export type PluginList = { engine: EngineState,
/**
 * Those that can be selected, built-in ones first.
 */
engines: Array<string>,
/**
 * The plugin in the memory slot.
 */
memory?: string, plugins: Array<PluginInfo>,
/**
 * What to install, if Node is missing.
 */
nodeProblem?: string, };

export type PluginOrigin = "npm" | "linked" | "extensions";

export type PluginParams = { id: string, };

export type PluginProvides = { engines: Array<string>, compactionProviders: Array<CompactionProvider>, tools: Array<string>, commands: Array<PluginCommand>, hooks: Array<string>,
/**
 * It writes the system prompt's section on memory.
 */
memory: boolean,
/**
 * What it asked for, and Creel does not have.
 */
unsupported: Array<string>, };

export type PluginRetryParams = {
/**
 * Without one, every plugin that has failed or is quarantined.
 */
id?: string, };

export type PluginSelectParams = { slot: PluginSlot,
/**
 * An engine's id, or a memory plugin's. Without one, the slot is emptied.
 */
id?: string, };

export type PluginSlot = "contextEngine" | "memory";

export type PluginStatus = "loaded" | "disabled" | "failed" | "quarantined";

export type PluginSwitchParams = { id: string, enabled: boolean, };

export type ProbeParams = { baseUrl: string,
/**
 * `openai-completions` if absent; or `openai-responses`, `anthropic-messages`, `google-generative-ai`.
 */
api?: string,
/**
 * The key, or `${NAME}` for an environment variable. If absent, the key saved for this address.
 */
apiKey?: string, };

export type Product = "Creel" | "OpenClaw";

export type ProfileInfo = { id: string, provider: string, keySource: KeySource, };

export type ProfileParams = { id: string, };

export type Quarantine = {
/**
 * A method of the engine, or `resolve`, `load`, `factory` or `background`.
 */
operation: string, error: string, };

export type QueuedMessage = { runId: string, text: string, };

/**
 * For `context.recalled`.
 */
export type RecalledParams = { sessionKey: string,
/**
 * Only the turn that this message or reply belongs to. If absent, the last 20 turns that recalled anything.
 */
messageId?: string, };

/**
 * An earlier message, as the model was shown it.
 */
export type RecalledQuote = {
/**
 * With `messageId`, opens it through `chat.history`. It may be an earlier session of the key.
 */
sessionId: string, messageId: string, role: string, timestamp: number, text: string, };

/**
 * What was recalled for one turn.
 */
export type RecalledTurn = {
/**
 * The user's message.
 */
messageId: string, headline: string,
/**
 * The last reply of the turn. Absent until there is one.
 */
replyId?: string, timestamp: number, tokens: number,
/**
 * Oldest first.
 */
quotes: Array<RecalledQuote>, };

export type RecalledTurns = {
/**
 * Newest first.
 */
turns: Array<RecalledTurn>, };

export type RecentSession = { percentUsed: number, remainingTokens: number, key: string, sessionId: string, agentId: string, kind: Kind,
/**
 * The label, else the display name, else the chat's first words. Never empty.
 */
title: string,
/**
 * The title again, in a list that asks for `includeDerivedTitles`.
 */
derivedTitle?: string,
/**
 * `running` while it has a run.
 */
status?: string, label?: string, displayName?: string, channel?: string, lastMessagePreview?: string, updatedAt: number,
/**
 * Only from `creel sessions`.
 */
ageMs?: number, archived: boolean, pinned: boolean, unread: boolean, hasActiveRun: boolean,
/**
 * The chat that this subagent, thread, cron run or fork came from.
 */
parentSessionKey?: string,
/**
 * It began with a copy of its parent's messages.
 */
forkedFromParent?: boolean, archivedAt?: number, pinnedAt?: number, lastActivityAt?: number,
/**
 * On disk, with its earlier sessions. Only in a list that is sorted by size or asks for sizes.
 */
sizeBytes?: number,
/**
 * How many rows a list with `nest` has left out under this one.
 */
childCount?: number, authProfile?: string, reasoningLevel?: string, elevatedLevel?: string, sendPolicy?: string, modelProvider?: string, model?: string, thinkingLevel: string, verboseLevel: string,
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
lifetimeTokens?: number, compactionCount: number, compactedAt?: number, messageCount: number, };

export type RecoverParams = {
/**
 * Also writes a report with no message text, keys, names or paths.
 */
issueReport?: boolean, agent?: string, allAgents?: boolean,
/**
 * The path of one `sessions.json`.
 */
store?: string, };

export type RemoteHost = { url: string, product: Product, version: string,
/**
 * Absent if the host keeps it from this device.
 */
stateDir: string | null,
/**
 * Why it cannot be used, by method, or by `method#part` where only that part is missing.
 */
lacks: { [key in string]: string }, };

/**
 * The saved connection that the app shows.
 */
export type RemoteView = { name: string,
/**
 * Such as `example.org:18790`.
 */
address: string, host: RemoteHost | null, obstacle: Obstacle | null, };

export type RemovedChat = { key: string, agentId: string, sessionId: string, title: string,
/**
 * `deleted`, `pruned`, `capped`, `budget`, `agent-deleted`, or `imported` for one that was already
 * gone in OpenClaw.
 */
reason: string, removedAt: number, messageCount: number, sizeBytes: number, };

export type RemovedList = {
/**
 * Last removed first.
 */
removed: Array<RemovedChat>, totalCount: number, };

export type RemovedParams = { agentId?: string,
/**
 * 100 if absent.
 */
limit?: number, offset?: number, };

/**
 * The answer to `chat.inbound`, and the body that is posted to a `replyUrl`.
 */
export type Reply = { status: ReplyStatus, runId: string, sessionKey: string, sessionId: string, target?: ReplyTarget,
/**
 * What to send. Only with `ok`.
 */
text?: string, reasoning?: string,
/**
 * For the operator, not for the sender.
 */
error?: string, };

export type ReplyStatus = "accepted" | "ok" | "silent" | "blocked" | "aborted" | "error";

/**
 * Where a reply goes, with every id as it was given.
 */
export type ReplyTarget = { channel: string, accountId?: string,
/**
 * The group, or else the sender.
 */
to: string, threadId?: string, };

export type Report = { mode: string, targets: Array<TargetReport>, totals: Totals, migrationRun?: MigrationRun, issueReportPath?: string, };

export type ResetParams = { key: string, reason?: ResetReason, };

export type ResetReason = "new" | "reset";

export type ResolveParams = { id: string, decision: Decision, };

export type Resolved = { ok: boolean, key: string, agentId: string, };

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

/**
 * Makes an earlier session the current one, which in turn becomes an earlier one.
 */
export type ResumeParams = { key: string, sessionId: string, messageId?: string, };

/**
 * A user's message is taken back, and returned as `editorText`. Any other is the last one kept.
 */
export type RewindParams = { sessionKey: string, entryId: string,
/**
 * Tells the model what happened on the branch that is left.
 */
summarize?: boolean, };

export type Rewound = { editorText?: string,
/**
 * Switching to this undoes the move.
 */
previousLeafEntryId?: string, };

export type RunJobParams = { id: string,
/**
 * `due` runs it only if its time has come. Otherwise it runs now, even when paused.
 */
mode?: string, };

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

export type RunWaited = { runId: string,
/**
 * `ok`, `error` or `timeout`.
 */
status: string, endedAt?: number, error?: string, };

export type RunnerInfo = {
/**
 * `embedded`, `codex`, or a CLI back end's own.
 */
id: string,
/**
 * `embedded`, `codex` or `cli`.
 */
kind: string, label: string,
/**
 * Under the names that an engine's `hostRequirements` use.
 */
capabilities: Array<string>,
/**
 * Those in the settings that it runs, as `provider/model`.
 */
models: Array<string>,
/**
 * It runs the default agent's model.
 */
active: boolean,
/**
 * Why it cannot run, and the remedy.
 */
problem?: string, };

export type RunnerList = { runners: Array<RunnerInfo>,
/**
 * The default agent's, as `provider/model`.
 */
model?: string, };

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
lostEvents: number, pausedJobs: number, };

export type SaveProfileParams = { provider: string, name: string,
/**
 * The key, or `${NAME}` for an environment variable.
 */
apiKey: string, };

export type Schedule = { "kind": "at", at: string, tz?: string, } | { "kind": "every", everyMs: number, anchorMs?: number, } | { "kind": "cron", expr: string, tz?: string, };

export type SchedulePreview = {
/**
 * The next five times, or fewer.
 */
times: Array<number>, };

export type SchedulePreviewParams = { schedule: Schedule, };

export type SchedulerStatus = {
/**
 * `cron.enabled`.
 */
enabled: boolean,
/**
 * False when no gateway is running, so that nothing starts by itself.
 */
running: boolean, jobs: number, nextWakeAtMs: number | null,
/**
 * The host's.
 */
timeZone: string, heartbeats: Array<HeartbeatStatus>, };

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
idempotencyKey?: string, attachments?: Array<Attachment>,
/**
 * The session that the sender has on screen. The message continues it, whatever the reset policy.
 */
sessionId?: string,
/**
 * For this message alone.
 */
thinking?: string,
/**
 * `interrupt` stops what is running. With any other, the message waits for it.
 */
queueMode?: string, };

export type ServedModel = { id: string, contextWindow?: number, };

export type SessionDefaults = { modelProvider?: string, model?: string, contextTokens: number, };

export type SessionKeyParams = { sessionKey: string, };

export type SessionList = { ts: number,
/**
 * Pinned first, then newest.
 */
sessions: Array<SessionRow>, defaults: SessionDefaults, stores: Array<StorePath>, count: number, totalCount: number, hasMore: boolean, nextOffset: number | null, };

/**
 * A message has joined a history.
 */
export type SessionMessage = { sessionKey: string, sessionId: string, agentId: string, message: HistoryMessage, messageId: string, messageSeq: number, };

/**
 * A compaction, manual or automatic. `chat.abort` cancels it.
 */
export type SessionOperation = { operation: string, phase: OperationPhase, sessionKey: string, agentId: string, ts: number, step?: number, steps?: number, completed?: boolean, errorMessage?: string, };

export type SessionRow = { key: string, sessionId: string, agentId: string, kind: Kind,
/**
 * The label, else the display name, else the chat's first words. Never empty.
 */
title: string,
/**
 * The title again, in a list that asks for `includeDerivedTitles`.
 */
derivedTitle?: string,
/**
 * `running` while it has a run.
 */
status?: string, label?: string, displayName?: string, channel?: string, lastMessagePreview?: string, updatedAt: number,
/**
 * Only from `creel sessions`.
 */
ageMs?: number, archived: boolean, pinned: boolean, unread: boolean, hasActiveRun: boolean,
/**
 * The chat that this subagent, thread, cron run or fork came from.
 */
parentSessionKey?: string,
/**
 * It began with a copy of its parent's messages.
 */
forkedFromParent?: boolean, archivedAt?: number, pinnedAt?: number, lastActivityAt?: number,
/**
 * On disk, with its earlier sessions. Only in a list that is sorted by size or asks for sizes.
 */
sizeBytes?: number,
/**
 * How many rows a list with `nest` has left out under this one.
 */
childCount?: number, authProfile?: string, reasoningLevel?: string, elevatedLevel?: string, sendPolicy?: string, modelProvider?: string, model?: string, thinkingLevel: string, verboseLevel: string,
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
lifetimeTokens?: number, compactionCount: number, compactedAt?: number, messageCount: number, };

export type SessionSpending = { key: string, agentId: string, label?: string, sessionId: string, updatedAt: number, usage: Spent, };

export type SessionTarget = "main" | "isolated";

/**
 * Follows every stored change to a chat. With no key, list again; with a key and no row, the chat is gone.
 * After the reasons `reset`, `resume`, `rewind` and `restore`, its history is another.
 */
export type SessionsChanged = { reason: string, ts: number, sessionKey?: string, session?: SessionRow, };

export type SessionsStatus = { count: number, defaults: SessionDefaults, byAgent: Array<AgentSessions>, recent: Array<RecentSession>,
/**
 * Up to three, fullest first.
 */
fullest: Array<SessionRow>,
/**
 * Up to three, newest first.
 */
unread: Array<SessionRow>, unreadCount: number, lastCompacted: SessionRow | null, };

export type SetParams = { key: string,
/**
 * Null takes it back to its default.
 */
value: JsonValue, };

export type SettingField = { key: string, group: string, label: string, help: string, kind: FieldKind, choices: Array<string>, value: JsonValue, default: JsonValue,
/**
 * For the kind `json`.
 */
example: string | null,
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

export type SettingsGroupId = "providers" | "agents" | "session" | "diskBudget" | "sharedDirectMessages" | "mcpServers" | "runners";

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

export type SortBy = "activity" | "fullness" | "size";

export type Spending = { updatedAt: number, startDate: string, endDate: string, sessions: Array<SessionSpending>, totals: Spent, aggregates: SpendingGroups,
/**
 * Always fresh: there is no cache.
 */
cacheStatus: JsonValue, };

export type SpendingGroups = { byModel: Array<ModelSpending>, daily: Array<DaySpending>, };

export type SpendingParams = { key?: string, agentId?: string,
/**
 * Such as `7d`, or `all`. 30 days if absent.
 */
range?: string,
/**
 * Of `sessions`, 50 if absent. The totals cover all.
 */
limit?: number, };

export type Spent = { input: number, output: number, cacheRead: number, cacheWrite: number, totalTokens: number,
/**
 * As stored with the replies, else by the prices in the settings.
 */
totalCost: number, replies: number,
/**
 * Replies with neither.
 */
missingCostEntries: number, };

export type Status = { runtimeVersion: string, stateDir: string, gateway: GatewayInfo, sessions: SessionsStatus, storeBytes: number, activeRuns: number, following: Following | null,
/**
 * The last one since the gateway started. Following and cancelled imports do not count.
 */
lastImport: EndedImport | null, problems: Array<string>, };

export type StoreCleanup = { agentId: string, storePath: string, mode: string, dryRun: boolean,
/**
 * False in a dry run and in `warn` mode.
 */
applied: boolean, beforeCount: number, afterCount: number,
/**
 * Chats that go to the archive, for whichever reason.
 */
archived: number,
/**
 * Rows with no transcript. A store never has one.
 */
missing: number,
/**
 * Probes.
 */
modelRunPruned: number,
/**
 * Past their age.
 */
pruned: number,
/**
 * Over `maxEntries`.
 */
capped: number, unreferencedArtifacts: Artifacts,
/**
 * Null unless `maxDiskBytes` is set.
 */
diskBudget: DiskBudget | null, wouldMutate: boolean,
/**
 * Every step, in order.
 */
items: Array<CleanupItem>, };

export type StoreHealth = { agentId: string, path: string, sessions: number, sizes: Sizes, };

export type StorePath = { agentId: string, path: string, };

export type Subscribed = { subscribed: boolean, key?: string, };

export type SwitchParams = { sessionKey: string, leafEntryId: string, summarize?: boolean, };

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

export type ThreadParams = { threadId: string, };

export type ThreadQuery = {
/**
 * The archived threads, instead of the others.
 */
archived?: boolean,
/**
 * Part of a title.
 */
search?: string, cursor?: string, limit?: number, };

/**
 * The result of `context.timeline {sessionKey}`.
 */
export type Timeline = {
/**
 * The last 500 at most, oldest first.
 */
points: Array<TimelinePoint>,
/**
 * There are older points.
 */
hasMore: boolean,
/**
 * Over `points`.
 */
total: UsageSum, };

/**
 * One reply that its provider counted, or one compaction.
 */
export type TimelinePoint = {
/**
 * The reply's id, or the compaction's.
 */
messageId: string, timestamp: number,
/**
 * The size of the context after it.
 */
tokens: number, isCompaction: boolean,
/**
 * Absent for a compaction.
 */
usage?: UsageSum, };

export type ToolEvent = { phase: ToolPhase, name: string, toolCallId: string, args?: JsonValue, isError?: boolean, result?: JsonValue, };

export type ToolPhase = "start" | "result";

export type Totals = { targets: number, legacyEntries: number, sqliteEntries: number, importedEntries: number, updatedEntries: number, importedTranscripts: number, importedTranscriptEvents: number, validatedEntries: number, validatedTranscriptEvents: number, issues: number, unreferencedJsonlFiles: number, archivedTranscriptFiles: number, archivedUnreferencedJsonlFiles: number, };

/**
 * Without `sessionId`, the key's last removed chat.
 */
export type UndeleteParams = { key: string, sessionId?: string, };

export type Undeleted = { ok: boolean, key: string, sessionId: string,
/**
 * The key has a new chat by now, so this came back among its earlier sessions.
 */
asEarlierSession: boolean, };

/**
 * For `compaction.undo`. What left comes back, and what was said since stays.
 */
export type UndoParams = { sessionKey: string,
/**
 * If given, the call is refused unless this is the compaction in force.
 */
id?: string, };

export type UpdateJobParams = { id: string, patch: JobFields, };

export type UsageParams = {
/**
 * How many of each agent's largest chats to name. 12 if absent.
 */
limit?: number, };

export type UsageSum = {
/**
 * The whole prompt, with what was read from the cache or written to it.
 */
prompt: number, cacheRead: number, cacheWrite: number, output: number,
/**
 * In US dollars: as stored with the reply, or else from the model's `cost` in the settings.
 * Absent when neither says.
 */
cost?: number, };

export type UseRunnerParams = {
/**
 * Such as `codex/gpt-5.5`.
 */
model: string, };

export type Vacuumed = { before: Sizes, after: Sizes, reclaimedBytes: number, };

export type WaitParams = { runId: string, timeoutMs?: number, };

export type WakeMode = "now" | "next-heartbeat";

/**
 * Queues a notice for the next turn of an agent's main chat.
 */
export type WakeParams = { text: string,
/**
 * `now` if absent: a heartbeat runs at once.
 */
mode?: WakeMode, agentId?: string, };

export type WebLink = {
/**
 * Opens the gateway's page on its own host. The token is in it, so it works once and for five minutes.
 */
url: string, };

/**
 * Where a message stands in its chat. Only `current` can be continued.
 */
export type Whereabouts = "current" | "branch" | "earlier" | "reset" | "deleted";

export type Woken = { ok: boolean, mode: WakeMode, sessionKey: string, };

export type Methods = {
  "health": { params: Empty; result: Health };
  "status": { params: Empty; result: Status };
  "overview": { params: OverviewParams; result: Overview };
  "agents.list": { params: Empty; result: AgentList };
  "agents.create": { params: CreateAgentParams; result: AgentInfo };
  "agents.delete": { params: AgentParams; result: AgentDeleted };
  "agents.restore": { params: AgentParams; result: AgentInfo };
  "sessions.list": { params: ListParams; result: SessionList };
  "sessions.subscribe": { params: Empty; result: Subscribed };
  "sessions.describe": { params: KeyParams; result: Described };
  "sessions.create": { params: CreateParams; result: Created };
  "sessions.patch": { params: PatchParams; result: Patched };
  "sessions.search": { params: SearchParams; result: SearchResults };
  "sessions.compact": { params: CompactParams; result: Compacted };
  "sessions.reset": { params: ResetParams; result: Created };
  "sessions.earlier": { params: KeyParams; result: EarlierSessions };
  "sessions.resume": { params: ResumeParams; result: Created };
  "sessions.fork": { params: ForkParams; result: Forked };
  "sessions.rewind": { params: RewindParams; result: Rewound };
  "sessions.branches.list": { params: SessionKeyParams; result: Branches };
  "sessions.branches.switch": { params: SwitchParams; result: Rewound };
  "sessions.delete": { params: DeleteParams; result: Deleted };
  "sessions.removed": { params: RemovedParams; result: RemovedList };
  "sessions.restore": { params: UndeleteParams; result: Undeleted };
  "sessions.destroy": { params: DestroyParams; result: Destroyed };
  "sessions.cleanup": { params: CleanupParams; result: Cleanup };
  "storage.usage": { params: UsageParams; result: DiskUsage };
  "chat.inbound": { params: InboundParams; result: Reply };
  "wake": { params: WakeParams; result: Woken };
  "cron.list": { params: Empty; result: JobList };
  "cron.status": { params: Empty; result: SchedulerStatus };
  "cron.preview": { params: SchedulePreviewParams; result: SchedulePreview };
  "cron.add": { params: JobFields; result: Job };
  "cron.update": { params: UpdateJobParams; result: Job };
  "cron.remove": { params: JobIdParams; result: JobRemoved };
  "cron.run": { params: RunJobParams; result: JobStarted };
  "cron.runs": { params: JobRunsParams; result: JobRuns };
  "sessions.unsubscribe": { params: Empty; result: Subscribed };
  "sessions.messages.subscribe": { params: KeyParams; result: Subscribed };
  "sessions.messages.unsubscribe": { params: Empty; result: Subscribed };
  "sessions.resolve": { params: LookupParams; result: Resolved };
  "sessions.preview": { params: GlanceParams; result: Glances };
  "sessions.usage": { params: SpendingParams; result: Spending };
  "sessions.compaction.list": { params: KeyParams; result: CheckpointList };
  "sessions.compaction.get": { params: CheckpointParams; result: AtCheckpoint };
  "sessions.compaction.branch": { params: CheckpointParams; result: AtCheckpoint };
  "sessions.compaction.restore": { params: CheckpointParams; result: AtCheckpoint };
  "agent": { params: AgentRunParams; result: AgentRun };
  "agent.wait": { params: WaitParams; result: RunWaited };
  "chat.inject": { params: InjectParams; result: Injected };
  "question.list": { params: Empty; result: JsonValue };
  "plugin.approval.list": { params: Empty; result: Array<JsonValue> };
  "device.pair.list": { params: Empty; result: Devices };
  "device.pair.approve": { params: PairingParams; result: PairingResolved };
  "device.pair.reject": { params: PairingParams; result: PairingResolved };
  "device.pair.remove": { params: DeviceParams; result: PairingResolved };
  "device.token.revoke": { params: DeviceParams; result: PairingResolved };
  "web.link": { params: Empty; result: WebLink };
  "logs.tail": { params: LogParams; result: LogTail };
  "config.get": { params: Empty; result: ConfigView };
  "config.patch": { params: ConfigPatchParams; result: ConfigView };
  "context.preview": { params: ContextParams; result: ContextPreview };
  "context.timeline": { params: SessionKeyParams; result: Timeline };
  "context.recalled": { params: RecalledParams; result: RecalledTurns };
  "context.pin": { params: PinParams; result: Pins };
  "compaction.list": { params: SessionKeyParams; result: Compactions };
  "compaction.preview": { params: DraftParams; result: Drafted };
  "compaction.apply": { params: ApplyParams; result: Compactions };
  "compaction.edit": { params: EditParams; result: Compactions };
  "compaction.undo": { params: UndoParams; result: Compactions };
  "embeddings.status": { params: Empty; result: Embeddings };
  "embeddings.set": { params: EmbeddingsParams; result: Embeddings };
  "mcp.list": { params: Empty; result: McpServers };
  "mcp.probe": { params: McpProbeParams; result: McpServers };
  "mcp.add": { params: McpAddParams; result: McpServers };
  "mcp.configure": { params: McpConfigureParams; result: McpServers };
  "mcp.remove": { params: McpNameParams; result: McpServers };
  "chat.history": { params: HistoryParams; result: History };
  "chat.find": { params: FindParams; result: Found };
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
  "doctor.glance": { params: Empty; result: Checkup };
  "doctor.fix": { params: Empty; result: Checkup };
  "store.rebuild": { params: Empty; result: Done };
  "store.vacuum": { params: ScopeParams; result: Report };
  "backup.create": { params: BackupParams; result: Backup };
  "backup.list": { params: Empty; result: Backups };
  "backup.restore": { params: BackupRestoreParams; result: BackupRestored };
  "plugins.list": { params: Empty; result: PluginList };
  "plugins.install": { params: PluginInstallParams; result: PluginInstalled };
  "plugins.uninstall": { params: PluginParams; result: PluginList };
  "plugins.setEnabled": { params: PluginSwitchParams; result: PluginList };
  "plugins.configure": { params: PluginConfigParams; result: PluginList };
  "plugins.select": { params: PluginSelectParams; result: PluginList };
  "plugins.retry": { params: PluginRetryParams; result: PluginList };
  "models.list": { params: Empty; result: ModelList };
  "models.discover": { params: Empty; result: Discovered };
  "models.probe": { params: ProbeParams; result: ModelServer };
  "models.connect": { params: ConnectParams; result: SettingsView };
  "runners.list": { params: Empty; result: RunnerList };
  "runners.use": { params: UseRunnerParams; result: RunnerList };
  "codex.status": { params: Empty; result: CodexAccount };
  "codex.threads.list": { params: ThreadQuery; result: CodexThreads };
  "codex.threads.archive": { params: ArchiveThreadParams; result: Done };
  "codex.threads.unarchive": { params: ThreadParams; result: Done };
  "codex.threads.pin": { params: PinThreadParams; result: Done };
  "auth.save": { params: SaveProfileParams; result: SettingsView };
  "auth.remove": { params: ProfileParams; result: SettingsView };
  "settings.fields": { params: Empty; result: SettingsForm };
  "settings.check": { params: SetParams; result: Checked };
  "settings.set": { params: SetParams; result: SettingsForm };
  "settings.get": { params: Empty; result: SettingsView };
  "settings.update": { params: SettingsUpdate; result: SettingsView };
};
