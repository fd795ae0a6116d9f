import { randomUUID } from "node:crypto";
import { readFileSync, renameSync } from "node:fs";
import type { Env } from "./child";
import type { Client } from "./client";
import { Patient } from "./doctor";
import { type Gateway, startGateway } from "./gateway";
import { textOf, textsOf } from "./messages";
import { Gate } from "./model";
import { MAIN, OpenClawState } from "./openclaw";
import type { InboundParams, Job, JobFields, JobRun, ListParams, Methods, Reply } from "./protocol";
import { Provider, type Received } from "./providers/server";
import { put } from "./records";
import { type Setup, useProvider } from "./turns";
import { until } from "./wait";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
/** Where the clock starts: a Wednesday. */
export const NOON = Date.parse("2030-01-16T12:00Z");
/** For a job that runs only when it is told to. */
export const NEW_YEAR = { kind: "cron", expr: "0 0 1 1 *" } as const;

/** The key of one of the default agent's chats. */
export const keyOf = (rest: string) => `agent:main:${rest}`;

/** What the model was last asked, leaving out all that came before. */
export const asked = (request: Received) => request.items.at(-1)?.text ?? "";

export type LifeSetup = Omit<Setup, "past"> & { at?: string; env?: Env };

/** A gateway on default settings, whose clock stands still until the test moves it. */
export class Life extends Patient {
  now = NOON;
  #gateway: Gateway | undefined;

  private constructor(readonly provider: Provider) {
    super();
    this.env.CREEL_CLOCK_FILE = this.path("clock");
  }

  /** With no gateway yet. */
  static async prepare(setup: LifeSetup = {}): Promise<Life> {
    const life = new Life(await Provider.start(setup.api, setup.window));
    Object.assign(life.env, setup.env);
    life.setClock(setup.at ?? NOON);
    useProvider(life, life.provider, setup);
    return life;
  }

  static async start(setup: LifeSetup = {}): Promise<Life> {
    const life = await Life.prepare(setup);
    await life.restart();
    return life;
  }

  get gateway(): Gateway {
    if (!this.#gateway) throw new Error("No gateway is running");
    return this.#gateway;
  }

  get client(): Client {
    return this.gateway.client;
  }

  async stop(signal?: NodeJS.Signals): Promise<void> {
    await this.#gateway?.child.stop(signal);
    this.#gateway = undefined;
  }

  async restart(signal?: NodeJS.Signals): Promise<void> {
    await this.stop(signal);
    this.#gateway = await startGateway(this);
  }

  /** Restarts with other settings. */
  async configure(setup: Setup): Promise<void> {
    await this.stop();
    useProvider(this, this.provider, setup);
    await this.restart();
  }

  async loseHeaderAndSalvage(): Promise<void> {
    await this.call("store.vacuum", {});
    await this.stop();
    put(this.storePath(), readFileSync(this.storePath()).fill(0, 0, 100));
    await this.checkup("--fix");
    await this.restart();
  }

  setClock(time: string | number): void {
    this.now = new Date(time).getTime();
    renameSync(put(this.path("clock.new"), String(this.now)), this.env.CREEL_CLOCK_FILE);
  }

  advance(ms: number): void {
    this.setClock(this.now + ms);
  }

  override call<M extends keyof Methods>(method: M, params: Methods[M]["params"]) {
    return this.#gateway ? this.client.call(method, params) : super.call(method, params);
  }

  /** The message of a call that must be refused. */
  async refusal(method: keyof Methods, params: object): Promise<string> {
    return (await this.client.refusal(method, params)).message;
  }

  /** Posts JSON to the gateway, with its token unless `headers` are given. */
  async post(path: string, body: object | string, headers?: Record<string, string>) {
    const response = await fetch(`http://127.0.0.1:${this.gateway.port}${path}`, {
      method: "POST",
      headers: headers ?? { authorization: `Bearer ${this.gateway.token}` },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, body: text.startsWith("{") ? JSON.parse(text) : text };
  }

  /** One turn of the owner's. Returns the reply. */
  async tell(key: string, message: string, sessionId?: string): Promise<string> {
    return textOf((await this.client.turn(key, message, sessionId)).message);
  }

  /** One turn from a channel, which is Telegram unless `from` says otherwise. */
  async hear(from: Partial<InboundParams>, message = "Hello."): Promise<Reply> {
    const reply = await this.call("chat.inbound", { channel: "telegram", ...from, message });
    await this.client.idle(reply.sessionKey);
    return reply;
  }

  /** Makes the next turn stop in the middle of its reply. */
  holdNextReply(): Gate {
    const gate = new Gate();
    this.provider.will("turn", { text: ["Working", gate, " done."] });
    return gate;
  }

  /** Starts a turn that goes on until `finish`. */
  async keepBusy(key: string, message = "Take your time.") {
    const gate = this.holdNextReply();
    const runId = await this.client.send(key, message);
    await this.client.event("chat", (event) => event.runId === runId && event.state === "delta");
    const finish = async () => {
      gate.open();
      await this.client.end(runId);
      await this.client.idle(key);
    };
    return { runId, finish };
  }

  /** Waits for a request to the model that ends with these words. */
  request(words: string): Promise<Received> {
    return until(`the model to be asked "${words}"`, () =>
      this.provider.of("turn").find((request) => asked(request).includes(words)),
    );
  }

  /** An OpenClaw state whose chats took place so long ago. */
  source(ago = HOUR, dir = this.path(`openclaw-${randomUUID()}`)): OpenClawState {
    return new OpenClawState(dir, this.now - ago);
  }

  /** Imports one exchange under each key, oldest first. */
  async bring(ago: number, keys: string[], answer = (_key: string) => "Noted."): Promise<OpenClawState> {
    const state = this.source(ago);
    for (const key of keys) state.chat(key).exchange(`About ${key}.`, answer(key));
    await this.call("import.run", { from: state.dir });
    return state;
  }

  async keys(params: ListParams = {}): Promise<string[]> {
    return (await this.call("sessions.list", params)).sessions.map((row) => row.key);
  }

  async removedKeys(): Promise<string[]> {
    return (await this.call("sessions.removed", { limit: 1000 })).removed.map((chat) => chat.key).sort();
  }

  async sessionId(key = MAIN): Promise<string> {
    return (await this.client.row(key)).sessionId;
  }

  /** The stored row, as an export would write it. */
  async entry(key = MAIN): Promise<Record<string, unknown>> {
    return (await this.call("sessions.patch", { key })).entry as Record<string, unknown>;
  }

  async earlier(key = MAIN) {
    return (await this.call("sessions.earlier", { key })).sessions;
  }

  /** The texts of any session of a key, be it current, earlier or removed. */
  async read(sessionKey: string, sessionId: string | undefined): Promise<string[]> {
    return textsOf(await this.call("chat.history", { sessionKey, sessionId, limit: 1000 }));
  }

  async idOf(text: string, key = MAIN): Promise<string> {
    const found = (await this.client.history(key)).messages.find((message) => textOf(message) === text);
    if (!found) throw new Error(`${key} does not show "${text}"`);
    return found.__openclaw.id;
  }

  /** A job that asks the model "Do the round.". */
  addJob(schedule: JobFields["schedule"], more: JobFields = {}): Promise<Job> {
    const payload = { kind: "agentTurn", message: "Do the round." } as const;
    return this.call("cron.add", { name: "Round", schedule, payload, ...more });
  }

  /** A job's runs, newest first, once there are `count` and none is still going. */
  jobRuns(id: string, count = 0): Promise<JobRun[]> {
    return until(`${count} runs of a job to end`, async () => {
      const { entries } = await this.call("cron.runs", { id });
      return entries.length >= count && entries.every((run) => run.status !== "running") && entries;
    });
  }

  async runJob(id: string): Promise<JobRun> {
    const { total } = await this.call("cron.runs", { id });
    await this.call("cron.run", { id });
    const [run] = await this.jobRuns(id, total + 1);
    if (run.sessionKey) await this.client.idle(keyOf(`cron:${id}`));
    return run;
  }

  /** Moves the clock on, and waits until the scheduler has acted on it, which a job for that moment shows. */
  async passTo(time: string | number): Promise<void> {
    const at = new Date(time).toISOString();
    const payload = { kind: "agentTurn", message: "Witness." } as const;
    const witness = await this.addJob({ kind: "at", at }, { name: "Witness", payload });
    this.setClock(time);
    await this.jobRuns(witness.id, 1);
    await this.call("cron.remove", { id: witness.id });
  }
}
