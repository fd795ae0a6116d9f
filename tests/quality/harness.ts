import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { vi } from "vitest";
import { shared } from "../outside/data";
import { startGateway } from "../support/gateway";
import { OpenClawState } from "../support/openclaw";
import { Sandbox } from "../support/sandbox";

// An unoptimised build needs minutes for some of the measures.
vi.setConfig({ testTimeout: 1_200_000 });

export type Block = { type: string; text?: string; thinking?: string; name?: string; arguments?: object };
export type Message = {
  role: string;
  content?: string | Block[];
  command?: string;
  output?: string;
  stopReason?: string;
  usage?: { input: number; output: number; cacheRead: number; cacheWrite: number };
};
export type Entry = { type: string; message?: Message; summary?: string; firstKeptEntryIndex?: number };

export function unpacked(name: string): string {
  return execFileSync("zstd", ["-dc", shared("data", `${name}.zst`)], { maxBuffer: 1 << 26 }).toString();
}

/** The two real coding sessions, each as its entries with the header first. */
export function realSessions(): Entry[][] {
  return ["large-session", "before-compaction"].map((name) =>
    unpacked(`${name}.jsonl`)
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line)),
  );
}

export function blocksOf({ content, command, output }: Message): Block[] {
  const texts = [content, command, output].filter((text) => typeof text === "string");
  return [...(Array.isArray(content) ? content : []), ...texts.map((text) => ({ type: "text", text }))];
}

export function tokensOf(text: string): number {
  return countTokens(text, { disallowedSpecial: new Set() });
}

/** By a tokenizer that shares no code with Creel's, with four tokens of framing for each message. */
export function sizeOf(messages: Message[]): number {
  const written = (block: Block) =>
    block.text ?? block.thinking ?? `${block.name} ${JSON.stringify(block.arguments)}`;
  return messages
    .flatMap(blocksOf)
    .reduce((sum, block) => sum + tokensOf(written(block)), 4 * messages.length);
}

/** A gateway with no model, into which transcripts are imported as chats of their own. */
export async function startMeasuring(settings: object = {}, env: Record<string, string> = {}) {
  const sandbox = new Sandbox();
  Object.assign(sandbox.env, env);
  sandbox.writeSettings(JSON.stringify(settings));
  const { client } = await startGateway(sandbox);
  const bring = async ([header, ...entries]: object[]) => {
    const source = new OpenClawState(sandbox.path("source"));
    const chat = source.chat(`agent:main:${randomUUID()}`);
    const lines = [{ ...header, id: chat.sessionId }, ...entries].map(
      (entry) => `${JSON.stringify(entry)}\n`,
    );
    writeFileSync(chat.file, lines.join(""));
    await client.call("import.run", { from: source.dir });
    rmSync(source.dir, { recursive: true });
    return chat.key;
  };
  return { client, bring };
}

export function percent(part: number, whole: number): number {
  return Math.round((1000 * part) / whole) / 10;
}

export function report(line: string): void {
  process.stdout.write(`${line}\n`);
}
