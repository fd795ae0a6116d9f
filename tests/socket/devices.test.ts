import { expect, test } from "vitest";
import { Client } from "../support/client";
import { ADMIN, AFAR, Device, type Hello, READ, WRITE } from "../support/device";
import { startGateway } from "../support/gateway";
import { http } from "../support/http";
import { Life, MINUTE } from "../support/life";
import { Sandbox } from "../support/sandbox";

test("a device on this host is paired at once, and its own token outlasts a restart", async () => {
  const sandbox = new Sandbox();
  const first = await startGateway(sandbox);
  const device = new Device();
  const { deviceToken: token = "" } = (await device.enter(first)).hello.auth;
  expect(await first.client.call("device.pair.list", {})).toMatchObject({
    pending: [],
    paired: [{ deviceId: device.id, displayName: "Laptop", connected: true, remoteIp: "127.0.0.1" }],
  });
  await first.child.stop();

  const { client } = await device.enter(await startGateway(sandbox), { token });
  expect((await client.call("sessions.list", {})).sessions).toEqual([]);
});

test("a device's token is of no use without its key", async () => {
  const gateway = await startGateway(new Sandbox());
  const { deviceToken: token } = (await new Device().enter(gateway)).hello.auth;
  const other = new Device();
  await other.enter(gateway);
  expect(await other.refusal(gateway, { token })).toBe("AUTH_TOKEN_MISMATCH");
  const keyless = await Client.open(gateway.port);
  expect((await keyless.connect({ auth: { token } })).error?.details?.code).toBe("AUTH_TOKEN_MISMATCH");
  expect((await http(gateway, "/sessions/main/history", { token })).status).toBe(401);
});

test("a signature must be fresh, and cover this challenge, this key and these scopes", async () => {
  const gateway = await startGateway(new Sandbox());
  const device = new Device();
  const stale = { signedAt: Date.now() - 3 * MINUTE };
  expect(await device.refusal(gateway, { claims: stale })).toBe("DEVICE_AUTH_SIGNATURE_EXPIRED");
  for (const claims of [{ nonce: "an earlier one" }, { id: new Device().id }, { scopes: [READ] }]) {
    expect(await device.refusal(gateway, { claims }), JSON.stringify(claims)).toMatch(/^DEVICE_AUTH_/);
  }
  expect(await gateway.client.call("device.pair.list", {})).toEqual({ pending: [], paired: [] });
});

test.each([
  ["gateway-client", "backend", true],
  ["cli", "cli", true],
  ["gateway-client", "ui", false],
  ["openclaw-tui", "ui", false],
])("with no device, %s in mode %s keeps its scopes: %s", async (id, mode, keeps) => {
  const { port, token } = await startGateway(new Sandbox());
  const params = { client: { id, mode, version: "1", platform: "linux" }, scopes: [READ], auth: { token } };
  const { payload } = await (await Client.open(port)).connect(params);
  expect((payload as Hello).auth.scopes).toEqual(keeps ? [READ] : []);
  expect(await (await Client.open(port, AFAR)).connect(params)).toMatchObject({ ok: false });
});

test.each([
  AFAR,
  { forwarded: "for=203.0.113.7" },
  { "x-real-ip": "203.0.113.7" },
  { "x-forwarded-for": "127.0.0.1" },
])("a device behind a proxy that adds %j must wait", async (headers) => {
  const gateway = await startGateway(new Sandbox());
  expect(await new Device().refusal(gateway, { headers })).toBe("PAIRING_REQUIRED");
});

test("a device on another host is announced once, and gets in when it is approved", async () => {
  const gateway = await startGateway(new Sandbox());
  const { client } = gateway;
  const device = new Device();
  expect(await device.refusal(gateway, { headers: AFAR, token: "wrong" })).toBe("AUTH_TOKEN_MISMATCH");
  expect((await client.call("device.pair.list", {})).pending).toEqual([]);

  const requestId = await device.ask(gateway);
  expect(await device.ask(gateway)).toBe(requestId);
  const request = {
    requestId,
    deviceId: device.id,
    scopes: [ADMIN],
    remoteIp: expect.stringContaining("203.0.113.7"),
  };
  expect(await client.call("device.pair.list", {})).toMatchObject({ pending: [request], paired: [] });

  await client.call("device.pair.approve", { requestId });
  expect(await client.event("device.pair.resolved")).toEqual({
    requestId,
    deviceId: device.id,
    decision: "approved",
  });
  expect(client.events("device.pair.requested")).toMatchObject([request]);
  const { deviceToken: token } = (await device.enter(gateway, { headers: AFAR })).hello.auth;
  for (const _tab of [1, 2]) {
    expect((await device.enter(gateway, { headers: AFAR, token })).hello.auth.scopes).toContain(ADMIN);
  }
  expect((await client.refusal("device.pair.approve", { requestId })).code).toBe("INVALID_REQUEST");
});

test("a device has what was approved, whatever it asks for later", async () => {
  const gateway = await startGateway(new Sandbox());
  const device = new Device();
  const requestId = await device.ask(gateway, [READ, WRITE]);
  // Asking again must not change what the owner is looking at.
  await device.ask(gateway, [ADMIN]);
  const shown = (await gateway.client.call("device.pair.list", {})).pending.find(
    (at) => at.requestId === requestId,
  );
  expect(shown?.scopes ?? []).not.toContain(ADMIN);

  const [request] = (await gateway.client.call("device.pair.list", {})).pending;
  await gateway.client.call("device.pair.approve", { requestId: request.requestId, scopes: [READ] });
  const { hello } = await device.enter(gateway, { headers: AFAR });
  expect(hello.auth.scopes).toEqual([READ]);
  const { client } = await device.enter(gateway, { headers: AFAR, token: hello.auth.deviceToken });
  expect((await client.refusal("sessions.create", {})).code).toBe("FORBIDDEN");
});

test("a rejected device is told so, and its request does not come back", async () => {
  const gateway = await startGateway(new Sandbox());
  const device = new Device();
  await gateway.client.call("device.pair.reject", { requestId: await device.ask(gateway) });
  expect(await gateway.client.event("device.pair.resolved")).toMatchObject({ decision: "rejected" });
  expect(await device.refusal(gateway, { headers: AFAR })).toBe("PAIRING_REJECTED");
  expect(await gateway.client.call("device.pair.list", {})).toEqual({ pending: [], paired: [] });
});

test("a revoked device is cut off, and stays out with either token until it is approved again", async () => {
  const sandbox = new Sandbox();
  const first = await startGateway(sandbox);
  const [device, bystander] = [new Device(), await new Device().enter(first)];
  const [tab, otherTab] = [await device.enter(first), await device.enter(first)];
  await first.client.call("device.token.revoke", { deviceId: device.id });
  expect([await tab.client.closed(), await otherTab.client.closed()]).toEqual([1008, 1008]);
  expect((await bystander.client.call("health", {})).ok).toBe(true);
  await first.child.stop();

  const gateway = await startGateway(sandbox);
  const { deviceToken: token } = otherTab.hello.auth;
  expect(await device.refusal(gateway, { token })).toBe("AUTH_TOKEN_MISMATCH");
  expect(await device.refusal(gateway)).toBe("PAIRING_REQUIRED");
  const { requestId } = await gateway.client.event("device.pair.requested");
  await gateway.client.call("device.pair.approve", { requestId });
  expect(await device.refusal(gateway, { token })).toBe("AUTH_TOKEN_MISMATCH");
  await device.enter(gateway);
});

test("a removed device is cut off and forgotten", async () => {
  const gateway = await startGateway(new Sandbox());
  const device = new Device();
  const { client, hello } = await device.enter(gateway);
  await gateway.client.call("device.pair.remove", { deviceId: device.id });
  expect(await client.closed()).toBe(1008);
  expect((await gateway.client.call("device.pair.list", {})).paired).toEqual([]);
  expect(await device.refusal(gateway, { token: hello.auth.deviceToken })).toBe("AUTH_TOKEN_MISMATCH");
});

test("a link's code lets in one device, for five minutes, and nothing else", async () => {
  const life = await Life.start();
  const { gateway } = life;
  const newCode = async () => {
    const [address, code] = (await life.call("web.link", {})).url.split("#token=");
    expect(address).toBe(`http://127.0.0.1:${gateway.port}/`);
    return code;
  };
  const [token, late] = [await newCode(), await newCode()];
  expect(token).not.toContain(gateway.token);
  expect((await http(gateway, "/sessions/main/history", { token })).status).toBe(401);
  expect(await (await Client.open(gateway.port)).connect({ auth: { token } })).toMatchObject({ ok: false });

  life.advance(4 * MINUTE);
  await new Device().enter(gateway, { token });
  expect(await new Device().refusal(gateway, { token })).toBe("AUTH_TOKEN_MISMATCH");
  life.advance(2 * MINUTE);
  expect(await new Device().refusal(gateway, { token: late })).toBe("AUTH_TOKEN_MISMATCH");
});
