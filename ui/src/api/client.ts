import { invoke, isTauri } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import { NOT_ALLOWED } from "../web/access";
import { socketTransport } from "../web/connection";
import type { ApiError, Cause, GatewayEvent, Methods, OptionFault } from "./generated";

export class GatewayError extends Error {
  readonly reason: Cause | undefined;
  readonly option: OptionFault | undefined;

  constructor(rejection: unknown) {
    const error = isApiError(rejection) ? rejection : undefined;
    const lacksScope = error?.details?.code === "MISSING_SCOPE";
    super(lacksScope ? NOT_ALLOWED : (error?.message ?? String(rejection)));
    this.reason = error?.details?.code;
    this.option = error?.details?.option;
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

/** The page came from a gateway, and has no desktop shell around it. */
export const inBrowser = !isTauri();

function rethrow(rejection: unknown): never {
  throw new GatewayError(rejection);
}

export function command<T>(name: string, args?: Record<string, unknown>): Promise<T> {
  return invoke<T>(name, args).catch(rethrow);
}

const shellTransport: typeof socketTransport = {
  call: (method, params) => invoke("call", { method, params }),
  onEvent: (handle) => listen<GatewayEvent>("gateway-event", ({ payload }) => handle(payload)),
};

const transport = inBrowser ? socketTransport : shellTransport;

export function call<M extends keyof Methods>(method: M, params: Methods[M]["params"]) {
  return transport.call(method, params).catch(rethrow) as Promise<Methods[M]["result"]>;
}

export const onGatewayEvent = transport.onEvent;

/** Where the tray or a notification sends the user. */
export type Place = { chat: string } | { page: string };

type Shell = {
  /** Absent in a browser, which cannot see the folders of the gateway's host. */
  pickFolder?: (title: string) => Promise<string | null>;
  openLink: (url: string) => Promise<unknown>;
  takePendingPlace: () => Promise<Place | null>;
  onOpenPlace: (handle: (place: Place) => void) => Promise<unknown>;
};

const desktopShell: Shell = {
  pickFolder: (title) => command("pick_folder", { title }),
  openLink: (url) => command("open_link", { url }),
  takePendingPlace: () => command("take_pending_place"),
  onOpenPlace: (handle) => listen<Place>("open-place", ({ payload }) => handle(payload)),
};

// A browser has no tray to open a chat from.
const browserShell: Shell = {
  openLink: async (url) => window.open(url, "_blank", "noopener,noreferrer"),
  takePendingPlace: async () => null,
  onOpenPlace: async () => {},
};

/** What lies outside the page. */
export const shell = inBrowser ? browserShell : desktopShell;
