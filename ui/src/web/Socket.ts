import type { ApiError, GatewayEvent } from "../api/generated";
import { bytes } from "../lib/format";

export type Challenge = { nonce: string; ts: number };
export type Policy = { maxPayload: number; tickIntervalMs: number };

type Frame =
  | { type: "res"; id: string; payload?: unknown; error?: ApiError }
  | { type: "event"; event: "connect.challenge"; payload: Challenge }
  | { type: "event"; event: "tick" }
  | ({ type: "event" } & GatewayEvent);

type Waiter<T> = { resolve(value: T): void; reject(error: ApiError): void };

export const LOST: ApiError = { code: "UNAVAILABLE", message: "The connection to the gateway is lost." };

/** Holds until the gateway states its own. */
const HANDSHAKE: Policy = { maxPayload: Infinity, tickIntervalMs: 10_000 };
const SILENT_TICKS = 2;
const TICK_TIMEOUT = 4000;

/** One WebSocket, from its challenge to its end. Failures are `ApiError`s, as they are from the shell. */
export class Socket {
  readonly challenge: Promise<Challenge>;
  readonly closed: Promise<void>;

  private readonly socket: WebSocket;
  private readonly waiters = new Map<string, Waiter<never>>();
  private policy = HANDSHAKE;
  private watchdog: ReturnType<typeof setTimeout> | undefined;
  private requests = 0;
  private ended: (() => void) | undefined;

  constructor(
    url: string,
    private readonly onEvent: (event: GatewayEvent) => void,
  ) {
    this.challenge = this.waitFor("challenge");
    this.closed = new Promise((resolve) => {
      this.ended = resolve;
    });
    this.socket = new WebSocket(url);
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = () => this.close();
    this.watch();
  }

  adopt(policy: Policy) {
    this.policy = policy;
    this.watch();
  }

  async request<T>(method: string, params: unknown): Promise<T> {
    if (!this.ended) throw LOST;
    const id = String(++this.requests);
    const frame = JSON.stringify({ type: "req", id, method, params });
    // The gateway would hang up, which would also fail every other request.
    if (new Blob([frame]).size > this.policy.maxPayload) {
      const message = `That is too large to send. The limit is ${bytes(this.policy.maxPayload)}.`;
      throw { code: "INVALID_REQUEST", message } satisfies ApiError;
    }
    this.socket.send(frame);
    return this.waitFor(id);
  }

  /** Ends at once: over a dead link, the browser would wait long for the other side to agree. */
  close(code?: number) {
    clearTimeout(this.watchdog);
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close(code);
    for (const waiter of this.waiters.values()) waiter.reject(LOST);
    this.waiters.clear();
    this.ended?.();
    this.ended = undefined;
  }

  private waitFor<T>(id: string): Promise<T> {
    return new Promise((resolve, reject) => this.waiters.set(id, { resolve, reject }));
  }

  private settle(id: string, payload: unknown, error?: ApiError) {
    const waiter = this.waiters.get(id);
    this.waiters.delete(id);
    if (error) waiter?.reject(error);
    else waiter?.resolve(payload as never);
  }

  private receive(frame: Frame) {
    this.watch();
    if (frame.type === "res") this.settle(frame.id, frame.payload, frame.error);
    else if (frame.event === "connect.challenge") this.settle("challenge", frame.payload);
    else if (frame.event !== "tick") this.onEvent(frame);
  }

  private watch() {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.close(TICK_TIMEOUT), SILENT_TICKS * this.policy.tickIntervalMs);
  }
}
