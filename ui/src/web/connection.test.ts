import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { connection, signIn, socketTransport, stopConnecting } from "./connection";

const { kept } = vi.hoisted(() => ({ kept: new Map<string, string>() }));
vi.mock("../lib/saved", () => ({ saved: kept }));
vi.mock("./device", () => ({
  loadDevice: async () => ({ id: "id", publicKey: "key", sign: async () => "signature" }),
}));

const TICK_MS = 30_000;
const HELLO = {
  auth: { scopes: [], deviceToken: "own" },
  features: { forbidden: [] },
  policy: { maxPayload: 1000, tickIntervalMs: TICK_MS },
};

let sockets: FakeSocket[];
let answer: (method: string) => object | undefined;

class FakeSocket {
  onmessage: ((event: { data: string }) => void) | null = null;
  token: string | undefined;
  closeCode: number | undefined;

  constructor() {
    sockets.push(this);
    this.deliver({ type: "event", event: "connect.challenge", payload: { nonce: "n", ts: 1 } });
  }

  deliver(frame: object) {
    queueMicrotask(() => this.onmessage?.({ data: JSON.stringify(frame) }));
  }

  send(text: string) {
    const { id, method, params } = JSON.parse(text);
    this.token ??= params.auth.token;
    const outcome = answer(method);
    if (outcome) this.deliver({ type: "res", id, ...outcome });
  }

  close(code?: number) {
    this.closeCode ??= code;
  }
}

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("WebSocket", FakeSocket);
  vi.stubGlobal("location", { origin: "http://127.0.0.1:1" });
  vi.stubGlobal("navigator", { userAgent: "" });
  kept.clear();
  sockets = [];
  answer = (method) => (method === "slow" ? undefined : { payload: HELLO });
});

afterEach(() => stopConnecting());

async function connect(token: string) {
  void signIn(token);
  await vi.advanceTimersByTimeAsync(0);
}

test("two silent ticks end a connection and its calls, and the next one uses the device's token", async () => {
  await connect("shared");
  const unanswered = socketTransport.call("slow", {}).catch((error) => error);
  await vi.advanceTimersByTimeAsync(1.5 * TICK_MS);
  sockets[0]?.deliver({ type: "event", event: "tick" });
  await vi.advanceTimersByTimeAsync(2 * TICK_MS - 1);
  expect(connection.get().phase).toBe("online");

  await vi.advanceTimersByTimeAsync(1);
  expect([connection.get().phase, sockets[0]?.closeCode]).toEqual(["reconnecting", 4000]);
  expect(await unanswered).toMatchObject({ code: "UNAVAILABLE" });
  await vi.advanceTimersByTimeAsync(1000);
  expect(connection.get().phase).toBe("online");
  expect(sockets.map(({ token }) => token)).toEqual(["shared", "own"]);
});

test("each refused token is tried once, and then the user is told", async () => {
  kept.set("deviceToken", "old");
  answer = () => ({
    error: { code: "INVALID_REQUEST", message: "No.", details: { code: "AUTH_TOKEN_MISMATCH" } },
  });
  await connect("wrong");
  await vi.advanceTimersByTimeAsync(100 * TICK_MS);
  expect(sockets.map(({ token }) => token)).toEqual(["wrong", "old"]);
  expect(connection.get()).toEqual({ phase: "signedOut", problem: expect.any(String) });
});

test("cancelling stops the asking for approval", async () => {
  answer = () => ({ error: { code: "NOT_PAIRED", message: "Wait.", details: { code: "PAIRING_REQUIRED" } } });
  await connect("shared");
  await vi.advanceTimersByTimeAsync(5000);
  expect([connection.get().phase, sockets.length]).toEqual(["waiting", 3]);
  stopConnecting();
  await vi.advanceTimersByTimeAsync(100 * TICK_MS);
  expect([connection.get().phase, sockets.length]).toEqual(["signedOut", 3]);
});

test("a request past the gateway's limit is refused here, and the connection lives on", async () => {
  await connect("shared");
  await expect(socketTransport.call("chat.send", { message: "é".repeat(500) })).rejects.toMatchObject({
    message: expect.stringContaining("too large"),
  });
  expect(await socketTransport.call("health", {})).toEqual(HELLO);
});
