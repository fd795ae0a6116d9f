import { inspect } from "node:util";
import type { ContextEngine, EngineFactory } from "./contract";
import { attempt, log } from "./log";
import { plugin } from "./plugin";
import type { Request } from "./rpc";
import { llmFor } from "./runtime";
import { noteSession } from "./sessions";
import { reportUnsupported } from "./unsupported";
import { at, deepFreeze, type Fields, isRecord, messageOf, withoutNulls } from "./values";

const METHODS = [
  "bootstrap",
  "maintain",
  "ingest",
  "ingestBatch",
  "afterTurn",
  "commitTurn",
  "assemble",
  "compact",
  "prepareSubagentSpawn",
  "onSubagentEnded",
  "dispose",
] as const;
type Method = (typeof METHODS)[number];

/** Fields that are newer than some engines. */
const HOST_PARAMS = [
  "runtimeSettings",
  "runtimeContext",
  "sessionTarget",
  "abortSignal",
  "sessionKey",
  "prompt",
];
const REJECTION =
  /unrecogni[sz]ed|unknown|unexpected|unsupported|additional|not (allowed|permitted|supported)/i;

interface Address {
  engine: string;
  agentId: string;
}

interface Opened {
  engine: ContextEngine;
  rejected: Set<string>;
  rollbacks: Map<unknown, () => unknown>;
}

export const engineFactories = new Map<string, EngineFactory>();
const opened = new Map<string, Promise<Opened>>();

const keyOf = ({ engine, agentId }: Address) => JSON.stringify([engine, agentId]);

export async function openEngine(params: Address & { agentDir: string; workspaceDir: string }) {
  const key = keyOf(params);
  const opening = opened.get(key) ?? create(params.engine, params.agentDir, params.workspaceDir);
  opened.set(key, opening);
  try {
    const { engine } = await opening;
    return {
      info: engine.info ?? null,
      methods: METHODS.filter((name) => typeof engine[name] === "function"),
    };
  } catch (error) {
    opened.delete(key);
    throw error;
  }
}

async function create(id: string, agentDir: string, workspaceDir: string): Promise<Opened> {
  const factory = engineFactories.get(id);
  if (!factory) throw new Error(`the plugin registered no engine "${id}"`);
  const engine = await factory({ config: plugin().config, agentDir, workspaceDir });
  if (!isRecord(engine)) throw new Error(`the factory of "${id}" returned no engine`);
  return { engine, rejected: new Set(), rollbacks: new Map() };
}

export async function callEngine(
  call: Address & { method: Method | "rollbackSubagentSpawn"; params?: Fields; memoryPrompt?: string },
  request: Request,
): Promise<unknown> {
  const { method, params = {} } = call;
  const open = await opened.get(keyOf(call));
  if (!open) throw new Error(`the engine "${call.engine}" is not open`);
  request.memoryPrompt = call.memoryPrompt;
  noteSession(params);

  const child = params.childSessionKey;
  const rollback = open.rollbacks.get(child);
  open.rollbacks.delete(child);
  if (method === "rollbackSubagentSpawn") return void (await rollback?.());

  const result = await invoke(open, method, withLiveParts(method, params, call.agentId, request.signal));
  if (method === "prepareSubagentSpawn") {
    const undo = at(result, "rollback");
    if (typeof undo === "function") open.rollbacks.set(child, undo.bind(result));
    // A function cannot be sent. Anything but an object is for Creel to refuse.
    if (isRecord(result)) return {};
  }
  return result;
}

/** Adds what JSON cannot carry. */
function withLiveParts(method: Method, params: Fields, agentId: string, abortSignal: AbortSignal): Fields {
  const live = withoutNulls(params);
  deepFreeze(live.runtimeSettings);
  if (Array.isArray(live.availableTools)) live.availableTools = new Set(live.availableTools);
  if (method === "compact" || method === "maintain") live.abortSignal = abortSignal;
  if (["bootstrap", "maintain", "assemble", "afterTurn", "commitTurn", "compact"].includes(method)) {
    live.runtimeContext = {
      ...withoutNulls(params.runtimeContext),
      config: plugin().config,
      llm: llmFor(agentId),
      ...(method === "maintain" && { rewriteTranscriptEntries }),
    };
  }
  return live;
}

async function rewriteTranscriptEntries() {
  reportUnsupported("runtimeContext.rewriteTranscriptEntries");
  return { changed: false, bytesFreed: 0, rewrittenEntries: 0, reason: "Creel never rewrites history" };
}

async function invoke(open: Opened, method: Method, params: Fields): Promise<unknown> {
  const { engine, rejected } = open;
  const accepted = engine.info?.acceptedHostParams;
  for (const field of HOST_PARAMS) {
    const declined = Array.isArray(accepted) && !accepted.includes(field);
    const always = method === "compact" && field === "abortSignal";
    if (rejected.has(field) || (declined && !always)) delete params[field];
  }
  try {
    return await (engine[method] as ((params: unknown) => unknown) | undefined)?.call(engine, params);
  } catch (error) {
    const named = HOST_PARAMS.filter((field) => field in params && rejects(error, field));
    if (named.length === 0) throw error;
    for (const field of named) {
      rejected.add(field);
      log.info(`The engine rejects ${field}, and is called without it from now on.`);
    }
    return invoke(open, method, params);
  }
}

function rejects(error: unknown, field: string): boolean {
  // Validators list the offending keys in fields of the error.
  const complaint = `${messageOf(error)} ${inspect(isRecord(error) ? { ...error } : "", { depth: 4 })}`;
  // Errors about other things speak of prompts and sessions too.
  if (field === "runtimeSettings") return complaint.includes(field);
  return (
    REJECTION.test(complaint) &&
    new RegExp(`(["'\`]|(key|field|property|parameter):? )${field}\\b`).test(complaint)
  );
}

export async function disposeEngines(): Promise<void> {
  const all = [...opened.values()];
  opened.clear();
  for (const opening of all) await attempt("dispose", async () => (await opening).engine.dispose?.());
}
