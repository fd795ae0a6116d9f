import type { PairedDevice, PairingRequest } from "../api/generated";

/** Enough of a device's id to compare by eye. */
export const shortId = (deviceId: string) => deviceId.slice(0, 12);

export const deviceName = ({ displayName, clientId, platform }: PairedDevice | PairingRequest) =>
  [displayName || clientId, platform].filter(Boolean).join(" on ");

export function accessOf(scopes: readonly string[]): string {
  if (scopes.includes("operator.admin")) return "Full access";
  if (scopes.includes("operator.write")) return "Read and chat";
  return scopes.includes("operator.read") ? "Read-only" : "No access";
}
