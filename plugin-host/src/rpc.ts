/** JSON-RPC with Creel, in both directions. */

import { AsyncLocalStorage } from "node:async_hooks";
import { readLines, writeLine } from "./lines";
import { messageOf } from "./values";

const NO_SUCH_METHOD = -32601;
const FAILED = -32000;

/** A request of Creel's, which all the work that it causes can see. */
export interface Request {
  id: number;
  signal: AbortSignal;
  memoryPrompt?: string;
}

export type Methods = Record<string, (params: never, request: Request) => unknown>;

interface Frame {
  id?: number;
  method?: string;
  params?: { id?: number };
  result?: unknown;
  error?: { code: number; message: string };
}

const current = new AsyncLocalStorage<Request>();
const serving = new Map<number | undefined, AbortController>();
const waiting = new Map<number | undefined, (reply: Frame) => void>();
let lastId = 0;

export const currentRequest = () => current.getStore();

function send(frame: object): void {
  writeLine({ jsonrpc: "2.0", ...frame });
}

export function notify(method: string, params: object): void {
  send({ method, params });
}

export function ask<Result>(method: string, params: object, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const id = ++lastId;
    send({ id, method, params: { ...params, during: currentRequest()?.id ?? null } });
    const abort = () => {
      waiting.delete(id);
      notify("cancel", { id });
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", abort, { once: true });
    waiting.set(id, ({ result, error }) => {
      waiting.delete(id);
      signal?.removeEventListener("abort", abort);
      if (error) reject(new Error(error.message));
      else resolve(result as Result);
    });
  });
}

async function answer(id: number, method: Methods[string], params: unknown): Promise<void> {
  const controller = new AbortController();
  const request = { id, signal: controller.signal };
  serving.set(id, controller);
  try {
    send({ id, result: (await current.run(request, method, params as never, request)) ?? null });
  } catch (error) {
    // The reply has the message; the plugin's author also needs the stack.
    if (error instanceof Error) notify("log", { level: "debug", message: String(error.stack) });
    send({ id, error: { code: FAILED, message: messageOf(error) } });
  } finally {
    serving.delete(id);
  }
}

export function serve(methods: Methods, onEnd: () => void): void {
  readLines((line) => {
    const frame: Frame = JSON.parse(line);
    const { id, method, params } = frame;
    if (method === undefined) return waiting.get(id)?.(frame);
    if (id === undefined) return method === "cancel" ? serving.get(params?.id)?.abort() : undefined;
    const handler = methods[method];
    if (handler) void answer(id, handler, params ?? {});
    else send({ id, error: { code: NO_SUCH_METHOD, message: `the plugin host has no method ${method}` } });
  }, onEnd);
}
