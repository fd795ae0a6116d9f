import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type { ApiError, Cause, GatewayEvent, Methods } from "./generated";

export class GatewayError extends Error {
  readonly reason: Cause | undefined;

  constructor(rejection: unknown) {
    const error = isApiError(rejection) ? rejection : undefined;
    super(error?.message ?? String(rejection));
    this.reason = error?.details?.code;
  }
}

function isApiError(value: unknown): value is ApiError {
  return typeof value === "object" && value !== null && "message" in value;
}

export function failedWith(error: unknown, cause: Cause): boolean {
  return error instanceof GatewayError && error.reason === cause;
}

export function asError(value: unknown): Error {
  return value instanceof Error ? value : new GatewayError(value);
}

async function command<T>(name: string, args?: Record<string, unknown>): Promise<T> {
  try {
    return await invoke<T>(name, args);
  } catch (rejection) {
    throw new GatewayError(rejection);
  }
}

export function call<M extends keyof Methods>(method: M, params: Methods[M]["params"]) {
  return command<Methods[M]["result"]>("call", { method, params });
}

export function onGatewayEvent(handle: (event: GatewayEvent) => void) {
  return listen<GatewayEvent>("gateway-event", ({ payload }) => handle(payload));
}

/** What only the desktop shell can do. */
export const shell = {
  pickFolder: (title: string) => command<string | null>("pick_folder", { title }),
  openLink: (url: string) => command<null>("open_link", { url }),
  takePendingSession: () => command<string | null>("take_pending_session"),
  onOpenSession: (handle: (key: string) => void) =>
    listen<string>("open-session", ({ payload }) => handle(payload)),
};
