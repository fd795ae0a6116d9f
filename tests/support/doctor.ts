import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fingerprint } from "./files";
import { textsOf } from "./messages";
import { ModelServer } from "./model";
import { MAIN, OpenClawState } from "./openclaw";
import type { Checkup, Report, RunSummary, SearchResults } from "./protocol";
import { Random } from "./random";
import { put } from "./records";
import { Sandbox } from "./sandbox";

export const ALL = "--session-sqlite-all-agents";
export const FERRY = ["Book the ferry.", "Booked for 09:40."] as const;
export const FIG = ["When do I water the fig?", "On Sunday."] as const;
export const GARDEN = "agent:main:garden";
export const WORK = "agent:work:main";

/** Each chat's key, and the texts of its history. */
export type Chats = Record<string, readonly string[]>;

/** A sandbox with short names for what the doctor's tests do again and again. */
export class Patient extends Sandbox {
  migrate(mode: string, ...args: string[]): Promise<Report> {
    return this.json("doctor", "--session-sqlite", mode, ...args);
  }

  copy(from: string): Promise<Report> {
    return this.json("import", "--from", from);
  }

  /** Plain `doctor`, whose exit code must agree with its verdict. */
  async checkup(...args: string[]): Promise<Checkup> {
    const { status, stdout, stderr } = await this.run("doctor", ...args, "--json");
    const checkup: Checkup = JSON.parse(stdout);
    if (!checkup.findings || status !== (checkup.ok ? 0 : 1)) {
      throw new Error(`doctor ended with ${status}: ${stdout}${stderr}`);
    }
    return checkup;
  }

  async runs(): Promise<RunSummary[]> {
    return (await this.json<{ runs: RunSummary[] }>("doctor", "runs")).runs;
  }

  async texts(sessionKey = MAIN): Promise<string[]> {
    return textsOf(await this.call("chat.history", { sessionKey, limit: 1000 }));
  }

  async chats(): Promise<Chats> {
    const chats: Chats = {};
    const { sessions } = await this.call("sessions.list", { archived: "all", limit: 1000 });
    for (const { key } of sessions) chats[key] = await this.texts(key);
    return chats;
  }

  async search(query: string): Promise<SearchResults["results"]> {
    return (await this.call("sessions.search", { query })).results;
  }

  async withModel(): Promise<ModelServer> {
    const model = await ModelServer.start();
    this.useModel(model);
    return model;
  }

  say(key: string, text: string): Promise<string> {
    return this.text("sessions", "send", key, text);
  }

  storePath(agent = "main"): string {
    return join(this.stateDir, "agents", agent, "agent/creel-agent.sqlite");
  }

  /** The hash of every file in the agents' `sessions` folders. */
  legacyFiles(): Record<string, string> {
    const files = Object.entries(fingerprint(this.stateDir));
    return Object.fromEntries(files.filter(([name]) => /^agents\/[^/]+\/sessions\//.test(name)));
  }

  archivedFiles(agent = "main"): string[] {
    const dir = join(this.stateDir, "agents", agent, "session-sqlite-import-archive");
    return existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : [];
  }
}

/** Three chats of two agents, and a trace file, which is no chat. */
export function threeChats(dir: string) {
  const state = new OpenClawState(dir);
  const main = state.chat(MAIN).exchange(...FERRY);
  const garden = state.chat(GARDEN, { label: "Garden" }).exchange(...FIG);
  const work = state.chat(WORK).exchanges(1);
  put(main.file.replace(".jsonl", ".trajectory.jsonl"), '{"traceSchema":"openclaw-trajectory"}\n');
  const chats: Chats = { [MAIN]: FERRY, [GARDEN]: FIG, [WORK]: ["Question 1.", "Answer 1."] };
  return { state, main, garden, work, chats };
}

/** Chats that take up about `count * exchanges * characters` bytes, in files and in a store alike. */
export function bulkyChats(dir: string, count: number, exchanges: number, characters: number): Chats {
  const [state, random, chats] = [new OpenClawState(dir), new Random("bulk"), {} as Chats];
  for (let n = 0; n < count; n++) {
    const chat = state.chat(`agent:main:bulk-${n}`);
    const pairs = Array.from({ length: exchanges }, (_, turn) => [`Part ${turn}?`, random.noise(characters)]);
    for (const [question, answer] of pairs) chat.exchange(question, answer);
    chats[chat.key] = pairs.flat();
  }
  return chats;
}

export function issuesOf(report: Report) {
  return report.targets.flatMap((target) => target.issues);
}

/** What a restore did, over all agents. */
export function restored({ targets }: Report) {
  const parts = targets.flatMap((target) => target.restore ?? []);
  return {
    files: parts.flatMap((part) => part.restoredFiles),
    conflicts: parts.flatMap((part) => part.conflicts),
    onlyInSqlite: parts.flatMap((part) => part.sqliteOnlySessions),
  };
}
