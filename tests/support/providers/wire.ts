import type { IncomingHttpHeaders } from "node:http";
import type { Gate } from "../model";

// biome-ignore lint/suspicious/noExplicitAny: a body is untyped until a provider has checked it
export type Json = any;

/** One piece of a request's history, whichever API carried it. */
export type Item = {
  kind: "user" | "assistant" | "image" | "reasoning" | "call" | "result";
  text: string;
};
export type Prompt = { system: string; tools: string[]; items: Item[]; thinks: boolean; maxOutput?: number };
export type Call = { id: string; name: string; args: object };
/** `prompt` includes `cached`. */
export type Usage = { prompt: number; cached: number; output: number };
export type Reply = { thinking?: string; text: (string | Gate)[]; calls: Call[]; usage: Usage };

export class Invalid extends Error {}

export function demand(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Invalid(message);
}

export function onlyFields(value: Json, names: string): void {
  for (const name of Object.keys(value)) demand(names.split(" ").includes(name), `Unknown field: ${name}`);
}

export function dataUrl(url: string): Item {
  const data = /^data:image\/\w+;base64,(.+)$/s.exec(url)?.[1];
  demand(data, "Invalid image URL");
  return { kind: "image", text: data };
}

/** Cuts JSON where no parser could read a piece by itself. */
export function halves(value: object): string[] {
  const text = JSON.stringify(value);
  return [text.slice(0, text.length / 2), text.slice(text.length / 2)];
}

/** Signs on behalf of one server. No other server's signature holds, nor one over altered content. */
export type Sign = (content: string) => string;

/** How one API is spoken. */
export type Wire = {
  path: (model: string) => string;
  key: (headers: IncomingHttpHeaders) => unknown;
  listing: (model: string, window: number) => object;
  /** What the model reads, in the order in which a cache matches it. */
  cached: (body: Json) => Json[];
  /** Throws `Invalid` for a request that the API refuses. */
  read: (body: Json, sign: Sign, headers: IncomingHttpHeaders) => Prompt;
  events: (reply: Reply, sign: Sign, body: Json) => Iterable<Json | Gate>;
  error: (status: number, message: string) => object;
  /** The events of a stream that fails after its 200. Without this, the error is the one event. */
  failure?: (message: string) => object[];
  overflow: (tokens: number, window: number) => string;
};
