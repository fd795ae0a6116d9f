import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import WebSocket from "ws";
import type { ApiError, ChatEvent, GatewayEvent, History, Methods, SessionRow } from "./protocol";
import { until } from "./wait";

type Response = { type: "res"; id: string; ok: boolean; payload?: unknown; error?: ApiError };
type EventFrame = { type: "event"; event: string; payload: unknown };
type Payloads = { [E in GatewayEvent as E["event"]]: E["payload"] } & {
  "connect.challenge": { nonce: string; ts: number };
};

/** One WebSocket to a gateway. It keeps every frame, so a test can look after the fact. */
export class Client {
  closeCode: number | undefined;
  readonly #socket: WebSocket;
  readonly #responses = new Map<string, Response>();
  readonly #events: EventFrame[] = [];
  readonly #awaitingFrame: (() => void)[] = [];

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on("message", (data) => {
      const frame: Response | EventFrame = JSON.parse(data.toString());
      if (frame.type === "res") this.#responses.set(frame.id, frame);
      else this.#events.push(frame);
      for (const wake of this.#awaitingFrame.splice(0)) wake();
    });
    socket.on("close", (code) => {
      this.closeCode = code;
    });
    // A broken connection also closes, which is what tests look at.
    socket.on("error", () => {});
    onTestFinished(() => socket.terminate());
  }

  static async open(port: number, headers: Record<string, string> = {}): Promise<Client> {
    const socket = new WebSocket(`ws://127.0.0.1:${port}`, { headers });
    const client = new Client(socket);
    await once(socket, "open");
    await client.event("connect.challenge");
    return client;
  }

  connect(params: object): Promise<Response> {
    return this.request("connect", {
      minProtocol: 4,
      maxProtocol: 4,
      client: { id: "gateway-client", mode: "backend", version: "1", platform: process.platform },
      role: "operator",
      scopes: ["operator.admin", "operator.read", "operator.write"],
      ...params,
    });
  }

  request(method: string, params: unknown): Promise<Response> {
    const id = randomUUID();
    this.#socket.send(JSON.stringify({ type: "req", id, method, params }));
    return this.#whileOpen(`an answer to ${method}`, () => this.#responses.get(id));
  }

  async call<M extends keyof Methods>(
    method: M,
    params: Methods[M]["params"],
  ): Promise<Methods[M]["result"]> {
    const { ok, payload, error } = await this.request(method, params);
    if (!ok) throw new Error(`${method} failed: ${JSON.stringify(error)}`);
    return payload as Methods[M]["result"];
  }

  /** Makes a call that must be refused. */
  async refusal(method: string, params: unknown): Promise<ApiError> {
    const { error, payload } = await this.request(method, params);
    if (!error) throw new Error(`${method} was not refused: ${JSON.stringify(payload)}`);
    return error;
  }

  events<N extends keyof Payloads>(name: N): Payloads[N][] {
    return this.#events.filter((frame) => frame.event === name).map((frame) => frame.payload as Payloads[N]);
  }

  event<N extends keyof Payloads>(name: N, matches: (payload: Payloads[N]) => boolean = () => true) {
    return this.#whileOpen(`a ${name} event`, () => this.events(name).find(matches));
  }

  /** Acts the moment an event arrives, for a test that must catch the gateway in the middle of something. */
  when<N extends keyof Payloads>(name: N, matches: (payload: Payloads[N]) => boolean, act: () => void): void {
    const listener = (data: WebSocket.RawData) => {
      const frame = JSON.parse(data.toString());
      if (frame.event !== name || !matches(frame.payload)) return;
      this.#socket.off("message", listener);
      act();
    };
    this.#socket.on("message", listener);
  }

  async send(sessionKey: string, message: string, sessionId?: string): Promise<string> {
    const params = { sessionKey, message, sessionId, idempotencyKey: randomUUID() };
    return (await this.call("chat.send", params)).runId;
  }

  /** The event that ends a run, however it ends. */
  end(runId: string): Promise<ChatEvent> {
    return this.event(
      "chat",
      (event) => event.runId === runId && event.state !== "delta" && event.state !== "status",
    );
  }

  /** Waits for the chat's run to be over, including any compaction after the reply. */
  idle(key: string): Promise<SessionRow> {
    return until(`${key} to be idle`, async () => {
      const row = await this.row(key);
      return !row.hasActiveRun && row;
    });
  }

  /** One whole turn, which must succeed. */
  async turn(sessionKey: string, message: string, sessionId?: string): Promise<ChatEvent> {
    const end = await this.end(await this.send(sessionKey, message, sessionId));
    if (end.state !== "final") throw new Error(`The turn failed: ${JSON.stringify(end)}`);
    await this.idle(sessionKey);
    return end;
  }

  async row(key: string): Promise<SessionRow> {
    const { session } = await this.call("sessions.describe", { key });
    if (!session) throw new Error(`There is no session ${key}`);
    return session;
  }

  history(sessionKey: string): Promise<History> {
    return this.call("chat.history", { sessionKey, limit: 1000 });
  }

  close(): void {
    this.#socket.close();
  }

  closed(): Promise<number> {
    return until("the socket to close", () => this.closeCode);
  }

  #whileOpen<T>(what: string, probe: () => T | undefined): Promise<T> {
    const look = () => {
      const found = probe();
      if (found === undefined && this.closeCode !== undefined) {
        throw new Error(`The socket closed (${this.closeCode}) before ${what}`);
      }
      return found;
    };
    return until(what, look, undefined, () => new Promise((wake) => this.#awaitingFrame.push(wake)));
  }
}
