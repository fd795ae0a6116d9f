import type { ApiError, GatewayEvent } from "../api/generated";
import { saved } from "../lib/saved";
import { createStore } from "../lib/store";
import { type Device, forgetDevice, loadDevice } from "./device";
import { handshake } from "./handshake";
import { LOST, Socket } from "./Socket";

export type Connection =
  | { phase: "signedOut"; problem?: string }
  | { phase: "connecting" }
  | { phase: "unreachable" }
  | { phase: "waiting"; deviceId: string; requestId: string | undefined }
  | { phase: "online" | "reconnecting"; deviceId: string; scopes: string[]; forbidden: string[] };

const APPROVAL_POLL_MS = 2000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;
const DEVICE_TOKEN = "deviceToken";

const WRONG_TOKEN =
  "The gateway did not accept that. A link works once, and a gateway with no token in its settings makes a new one at each start.";
const DISOWNED = "The gateway no longer knows this browser, or its access was revoked. Sign in again.";

export const connection = createStore<Connection>({ phase: "connecting" });

const listeners = new Set<(event: GatewayEvent) => void>();
/** The socket of the latest attempt. An attempt that finds another one here has been called off. */
let current: Socket | undefined;
let nextAttempt: ReturnType<typeof setTimeout> | undefined;

function emit(event: GatewayEvent) {
  for (const listener of listeners) listener(event);
}

function hangUp() {
  clearTimeout(nextAttempt);
  current?.close();
  current = undefined;
}

export function stopConnecting(problem?: string) {
  hangUp();
  connection.set({ phase: "signedOut", problem });
}

/** Connects with a token that was typed or linked, which is never stored; else as the device it was before. */
export async function signIn(offered?: string) {
  if (!offered && !saved.get(DEVICE_TOKEN)) return stopConnecting();
  hangUp();
  connection.set({ phase: "connecting" });
  await loadDevice().then(
    (device) => attempt(device, offered, FIRST_PAUSE_MS),
    (error: Error) => stopConnecting(error.message),
  );
}

async function attempt(device: Device, offered: string | undefined, pauseMs: number) {
  hangUp();
  const socket = new Socket(`${location.origin.replace(/^http/, "ws")}/`, emit);
  current = socket;
  const again = (delayMs: number) => {
    nextAttempt = setTimeout(attempt, delayMs, device, offered, Math.min(2 * delayMs, LONGEST_PAUSE_MS));
  };
  try {
    const { auth, features } = await handshake(socket, device, offered ?? saved.get(DEVICE_TOKEN));
    if (auth.deviceToken) saved.set(DEVICE_TOKEN, auth.deviceToken);
    offered = undefined;
    await socket.request("sessions.subscribe", {});
    const admitted = { deviceId: device.id, scopes: auth.scopes, forbidden: features.forbidden };
    connection.set({ phase: "online", ...admitted });
    // A change with no key has every screen read again what it may have missed.
    emit({ event: "sessions.changed", payload: { reason: "reconnect", ts: Date.now() } });
    await socket.closed;
    if (current !== socket) return;
    connection.set({ phase: "reconnecting", ...admitted });
    again(FIRST_PAUSE_MS);
  } catch (rejection) {
    if (current !== socket) return;
    const { code, message, details } = rejection as ApiError;
    if (details?.code === "PAIRING_REQUIRED") {
      connection.set({ phase: "waiting", deviceId: device.id, requestId: details.requestId });
      again(APPROVAL_POLL_MS);
    } else if (details?.code === "AUTH_TOKEN_MISMATCH") {
      onTokenRefused(offered !== undefined);
    } else if (code !== "UNAVAILABLE") {
      stopConnecting(message);
    } else {
      if (connection.get().phase !== "reconnecting") connection.set({ phase: "unreachable" });
      again(pauseMs);
    }
  }
}

/** A refused token is never tried again. */
function onTokenRefused(wasOffered: boolean) {
  if (!wasOffered) saved.set(DEVICE_TOKEN, "");
  // A link that was opened before has left a device token behind.
  if (saved.get(DEVICE_TOKEN)) void signIn();
  else stopConnecting(wasOffered ? WRONG_TOKEN : DISOWNED);
}

/** Leaves nothing behind in this browser: no key, token or draft. */
export async function signOut() {
  const state = connection.get();
  // Without its key the entry is of no use to anyone, so a gateway that keeps it does no harm.
  if (state.phase === "online") {
    await socketTransport.call("device.pair.remove", { deviceId: state.deviceId }).catch(() => {});
  }
  hangUp();
  await forgetDevice().catch(() => {});
  saved.clear();
  location.reload();
}

export const socketTransport = {
  async call(method: string, params: unknown): Promise<unknown> {
    if (!current || connection.get().phase !== "online") throw LOST;
    return current.request(method, params);
  },
  async onEvent(handle: (event: GatewayEvent) => void): Promise<() => void> {
    listeners.add(handle);
    return () => listeners.delete(handle);
  },
};
