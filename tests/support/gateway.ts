import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { Child } from "./child";
import { Client } from "./client";
import { ModelServer } from "./model";
import { freePort } from "./ports";
import { type ModelSettings, Sandbox } from "./sandbox";

export type Gateway = { child: Child; port: number; token: string; client: Client };

/** Runs `creel gateway run` on the sandbox's state, with one client signed in and subscribed. */
export async function startGateway(sandbox: Sandbox): Promise<Gateway> {
  const [port, token] = [await freePort(), randomUUID()];
  const child = sandbox.start("gateway", "run", "--port", String(port), "--token", token);
  await child.listensOn(port);
  return { child, port, token, client: await signIn({ port, token }) };
}

export async function signIn({ port, token }: { port: number; token: string }): Promise<Client> {
  const client = await Client.open(port);
  expect(await client.connect({ auth: { token } })).toMatchObject({ ok: true });
  expect(await client.request("sessions.subscribe", {})).toMatchObject({ ok: true });
  return client;
}

/** A gateway with no chats, and a model to talk to. */
export async function startWithModel(settings: ModelSettings = {}) {
  const sandbox = new Sandbox();
  const model = await ModelServer.start(settings.contextWindow);
  sandbox.useModel(model, settings);
  return { sandbox, model, ...(await startGateway(sandbox)) };
}
