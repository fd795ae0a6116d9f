import { expect, test } from "vitest";
import { Client } from "../support/client";
import { Device } from "../support/device";
import { startGateway } from "../support/gateway";
import { Sandbox } from "../support/sandbox";

test("the right token gets a hello that lists the methods", async () => {
  const { port, token } = await startGateway(new Sandbox());
  const client = await Client.open(port);
  expect(client.events("connect.challenge")).toEqual([{ nonce: expect.any(String), ts: expect.any(Number) }]);
  const { payload } = await client.connect({ minProtocol: 3, maxProtocol: 9, auth: { token } });
  expect(payload).toMatchObject({
    type: "hello-ok",
    protocol: 4,
    features: { methods: expect.arrayContaining(["sessions.list", "chat.send", "chat.history"]) },
    server: { version: expect.any(String), connId: expect.any(String) },
    snapshot: {
      sessionDefaults: { defaultAgentId: "main", mainKey: "main", mainSessionKey: "agent:main:main" },
      health: { ok: true },
      presence: expect.any(Array),
      uptimeMs: expect.any(Number),
    },
    policy: { maxPayload: 25 << 20, maxBufferedBytes: 50 << 20, tickIntervalMs: 30_000 },
  });
  expect((await client.call("sessions.list", {})).sessions).toEqual([]);
});

test.each([
  ["a wrong token", { auth: { token: "wrong" } }],
  ["an empty token", { auth: { token: "" } }],
  ["no token", {}],
])("%s is refused and the socket closed", async (_, params) => {
  const client = await Client.open((await startGateway(new Sandbox())).port);
  expect((await client.connect(params)).error?.details?.code).toBe("AUTH_TOKEN_MISMATCH");
  expect(await client.closed()).toBe(1008);
});

test("another protocol version is refused, naming the right one", async () => {
  const { port, token } = await startGateway(new Sandbox());
  const client = await Client.open(port);
  const { error } = await client.connect({ minProtocol: 5, maxProtocol: 5, auth: { token } });
  expect(error?.details).toEqual({ code: "PROTOCOL_MISMATCH", expectedProtocol: 4 });
  expect(await client.closed()).toBe(1002);
});

test("before the handshake a client gets neither events nor answers", async () => {
  const { port, client } = await startGateway(new Sandbox());
  const stranger = await Client.open(port);
  await client.call("sessions.create", { label: "Private" });
  await client.event("sessions.changed");
  await stranger.refusal("sessions.list", {});
  expect(await stranger.closed()).toBe(1008);
  expect(stranger.events("sessions.changed")).toEqual([]);
});

test("only the app's and the gateway's own Origin and Host may open a socket", async () => {
  const { port, token } = await startGateway(new Sandbox());
  const foreign: Record<string, string>[] = [
    { origin: "https://example.org" },
    { origin: "null" },
    { origin: "http://tauri.localhost.example.org" },
    { origin: `http://127.0.0.1:${port + 1}` },
    { host: `example.org:${port}` },
    { host: `example.org:${port}`, origin: `http://example.org:${port}` },
  ];
  for (const headers of foreign) {
    await expect(Client.open(port, headers), JSON.stringify(headers)).rejects.toThrow(/403/);
  }
  for (const origin of ["tauri://localhost", "http://tauri.localhost", `http://127.0.0.1:${port}`]) {
    const client = await Client.open(port, { origin });
    expect(await client.connect({ auth: { token } }), origin).toMatchObject({ ok: true });
  }
});

test("a proxy's name is let in once the settings list it, and whoever comes by it is remote", async () => {
  const sandbox = new Sandbox();
  sandbox.writeSettings('{ gateway: { controlUi: { allowedOrigins: ["https://creel.example.org"] } } }');
  const gateway = await startGateway(sandbox);
  const headers = { host: "creel.example.org", origin: "https://creel.example.org" };
  expect(await new Device().refusal(gateway, { headers })).toBe("PAIRING_REQUIRED");
  for (const origin of ["https://other.example.org", "https://creel.example.org.example.net"]) {
    await expect(Client.open(gateway.port, { ...headers, origin }), origin).rejects.toThrow(/403/);
  }
});

test("a bad request is named and the connection lives on; unknown params are ignored", async () => {
  const { client } = await startGateway(new Sandbox());
  expect(await client.refusal("no.such.method", {})).toMatchObject({
    code: "INVALID_REQUEST",
    message: expect.stringContaining("unknown method: no.such.method"),
  });
  expect(await client.refusal("sessions.list", { limit: "many" })).toMatchObject({
    code: "INVALID_REQUEST",
    message: expect.stringContaining("limit"),
  });
  expect(await client.request("sessions.list", { fromTheFuture: true })).toMatchObject({ ok: true });
});
