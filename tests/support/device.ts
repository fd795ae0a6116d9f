import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { expect } from "vitest";
import { Client } from "./client";
import type { Gateway } from "./gateway";

export const [READ, WRITE, ADMIN] = ["operator.read", "operator.write", "operator.admin"];

/** What a proxy adds to a request from another host. The address is one kept for examples. */
export const AFAR = { "x-forwarded-for": "203.0.113.7" };

export type Hello = {
  auth: { scopes: string[]; deviceToken?: string };
  features: { methods: string[]; forbidden: string[]; events: string[] };
  policy: { maxPayload: number };
};

type Address = Pick<Gateway, "port" | "token">;

type Options = {
  token?: string;
  scopes?: string[];
  headers?: Record<string, string>;
  /** Signed in place of the challenge's own. */
  claims?: { id?: string; nonce?: string; signedAt?: number; scopes?: string[] };
};

/** A client with a key of its own. */
export class Device {
  readonly #keys = generateKeyPairSync("ed25519");
  readonly #publicKey = this.#keys.publicKey.export({ format: "jwk" }).x ?? "";
  readonly id = createHash("sha256").update(Buffer.from(this.#publicKey, "base64url")).digest("hex");

  async knock(gateway: Address, { token = gateway.token, scopes = [ADMIN], headers, claims }: Options = {}) {
    const client = await Client.open(gateway.port, headers);
    const challenge = await client.event("connect.challenge");
    const { id = this.id, nonce = challenge.nonce, signedAt = challenge.ts } = claims ?? {};
    const asked = (claims?.scopes ?? scopes).join(",");
    const text = `v3|${id}|gateway-client|ui|operator|${asked}|${signedAt}|${token}|${nonce}|linux|`;
    const signature = sign(null, Buffer.from(text), this.#keys.privateKey).toString("base64url");
    const { payload, error } = await client.connect({
      client: { id: "gateway-client", mode: "ui", version: "1", platform: "Linux", displayName: "Laptop" },
      scopes,
      auth: { token },
      device: { id, publicKey: this.#publicKey, signature, signedAt, nonce },
    });
    return { client, hello: payload as Hello, error };
  }

  async enter(gateway: Address, options?: Options) {
    const { error, ...admitted } = await this.knock(gateway, options);
    expect(error).toBeUndefined();
    return admitted;
  }

  /** Must be refused and hung up on. Returns why. */
  async refusal(gateway: Address, options?: Options): Promise<string | undefined> {
    const { client, error } = await this.knock(gateway, options);
    expect(error).toBeDefined();
    expect(await client.closed()).toBe(1008);
    return error?.details?.code;
  }

  /** Asks to be paired from another host, and returns the request's id. */
  async ask(gateway: Address, scopes?: string[]): Promise<string> {
    const { error } = await this.knock(gateway, { headers: AFAR, scopes });
    expect(error).toMatchObject({ code: "NOT_PAIRED", details: { code: "PAIRING_REQUIRED" } });
    return error?.details?.requestId ?? "";
  }
}
