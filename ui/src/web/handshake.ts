import type { Device } from "./device";
import type { Policy, Socket } from "./Socket";

export type Hello = {
  auth: { scopes: string[]; deviceToken?: string };
  features: { forbidden: string[] };
  policy: Policy;
};

const PROTOCOL = 4;
const ROLE = "operator";
const SCOPES = ["operator.admin", "operator.read", "operator.write"];

// In this order, because each browser also claims to be those after it.
const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };
const SYSTEMS = { Android: "Android", iPhone: "iOS", Mac: "macOS", Windows: "Windows", Linux: "Linux" };

const firstClaimed = (names: Record<string, string>) =>
  Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];

/** Answers the challenge with the token and the device's signature. */
export async function handshake(socket: Socket, device: Device, token: string): Promise<Hello> {
  const { nonce, ts: signedAt } = await socket.challenge;
  const client = {
    id: "gateway-client",
    mode: "ui",
    version: "1",
    platform: firstClaimed(SYSTEMS) ?? "web",
    displayName: firstClaimed(BROWSERS) ?? "Browser",
  };
  const claims = [device.id, client.id, client.mode, ROLE, SCOPES.join(","), signedAt, token, nonce];
  const signature = await device.sign(["v3", ...claims, client.platform.toLowerCase(), ""].join("|"));
  const hello = await socket.request<Hello>("connect", {
    minProtocol: PROTOCOL,
    maxProtocol: PROTOCOL,
    client,
    role: ROLE,
    scopes: SCOPES,
    caps: ["tool-events"],
    auth: { token },
    device: { id: device.id, publicKey: device.publicKey, signature, signedAt, nonce },
  });
  socket.adopt(hello.policy);
  return hello;
}
