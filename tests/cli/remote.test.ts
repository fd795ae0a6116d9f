import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { startWithModel } from "../support/gateway";
import { textsOf } from "../support/messages";
import { ModelServer } from "../support/model";
import type { Devices, SessionList } from "../support/protocol";
import { startProxy } from "../support/proxy";
import { Sandbox } from "../support/sandbox";

async function hostAndVisitor() {
  const host = await startWithModel();
  const url = `ws://127.0.0.1:${host.port}`;
  return { host, url, visitor: new Sandbox(), there: ["--url", url, "--token", host.token] };
}

/** A Creel of another version, which answers nothing after the subscription and never ticks. */
async function startMuteHost(methods: string[]): Promise<string[]> {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  const hello = {
    server: { product: "creel", version: "0.0.1" },
    features: { methods },
    policy: { tickIntervalMs: 1000 },
  };
  server.on("connection", (socket) => {
    const send = (frame: object) => socket.send(JSON.stringify(frame));
    send({ type: "event", event: "connect.challenge", payload: { nonce: "once", ts: Date.now() } });
    socket.on("message", (data) => {
      const { id, method } = JSON.parse(data.toString());
      if (["connect", "sessions.subscribe"].includes(method))
        send({ type: "res", id, ok: true, payload: hello });
    });
  });
  await once(server, "listening");
  return ["--url", `ws://127.0.0.1:${(server.address() as AddressInfo).port}`, "--token", "any"];
}

test("--url works on the host's chats, names the host, and leaves this computer's alone", async () => {
  const { host, url, visitor, there } = await hostAndVisitor();
  expect(await visitor.text("sessions", "send", "main", "Is the harbour open?", ...there)).toBe("Reply 1.\n");
  expect(textsOf(await host.client.history("main"))).toEqual(["Is the harbour open?", "Reply 1."]);

  visitor.env.CREEL_GATEWAY_TOKEN = host.token;
  expect(await visitor.failure("--url", url, "sessions")).toContain("CREEL_REMOTE_TOKEN");
  visitor.env.CREEL_REMOTE_TOKEN = host.token;
  const { stdout, stderr } = await visitor.run("--url", url, "sessions", "--json");
  expect((JSON.parse(stdout) as SessionList).sessions).toMatchObject([{ key: "agent:main:main" }]);
  expect(stderr).toMatch(new RegExp(`^Host: ${url}, Creel \\S+, state in ${host.sandbox.stateDir}\n$`));
  expect((await visitor.json<SessionList>("sessions")).sessions).toEqual([]);
  expect(statSync(join(visitor.stateDir, "device.key")).mode & 0o777).toBe(0o600);
});

test("paths are the host's, and must be given in full", async () => {
  const { host, visitor, there } = await hostAndVisitor();
  await host.client.turn("main", "Is the harbour open?");
  expect(await visitor.failure("export", "--to", "out", ...there)).toContain("path on the other host");
  const { stderr } = await visitor.run("export", "--to", "~/out", ...there);
  expect(stderr).toContain("Paths are on that host.");
  expect(readdirSync(host.sandbox.path("out"))).toContain("agents");
});

test("a flag for another host never lets a command fall back to this computer", async () => {
  const { host, url, visitor, there } = await hostAndVisitor();
  const model = await ModelServer.start();
  const connect = ["models", "connect", "--url", model.url, "--model", model.id];
  expect(await visitor.failure("--url", url, ...connect)).toContain("--connection");
  expect(await visitor.failure("sessions", "--token", host.token)).toContain("--url");
  expect(await visitor.failure("sessions", "--connection", "nowhere")).toContain(
    "no connection named nowhere",
  );
  expect(await visitor.failure("gateway", "run", ...there)).toContain("on that host");
  expect(model.requests).toEqual([]);
});

test("plain text off this computer, and a token in the address, are refused before connecting", async () => {
  const visitor = new Sandbox();
  const save = (url: string) => visitor.failure("connections", "add", "home", "--url", url);
  expect(await save("ws://192.0.2.1:18790")).toContain("unencrypted");
  expect(await save("wss://192.0.2.1/?token=hush")).not.toContain("hush");
});

test("a wrong token is named with its remedy, for another host and for this one", async () => {
  const { host, url, visitor } = await hostAndVisitor();
  const message = await visitor.failure("status", "--url", url, "--token", "yesterday");
  expect(message).toMatch(/refused the token.*older gateway may still hold the port.*--token/);

  const address = join(host.sandbox.stateDir, "gateway.json");
  writeFileSync(address, readFileSync(address, "utf8").replace(host.token, "yesterday"));
  expect(await host.sandbox.failure("status")).toMatch(/process \d+.*another token.*Stop that process/);
});

test("a device from afar waits for approval, and is shut out again once revoked", async () => {
  const { host, visitor } = await hostAndVisitor();
  const afar = ["--url", `ws://127.0.0.1:${(await startProxy(host.port)).port}`, "--token", host.token];
  const message = await visitor.failure("status", ...afar);
  const [{ requestId, deviceId }] = (await host.sandbox.json<Devices>("devices")).pending;
  expect(message).toContain(`creel devices approve ${requestId}`);

  await host.sandbox.text("devices", "approve", requestId);
  expect(await visitor.text("status", ...afar)).toContain(host.sandbox.stateDir);
  await host.client.call("device.token.revoke", { deviceId });
  expect(await visitor.failure("status", ...afar)).toContain("has not approved this device");
});

test("a saved connection is used by name, and with no keychain its token reaches no file", async () => {
  const { host, url, visitor, there } = await hostAndVisitor();
  expect((await visitor.run("connections", "add", "home", ...there)).stderr).toContain("no keychain");
  expect(await visitor.failure("status", "--connection", "home")).toContain("The token of home is not");
  expect(await visitor.text("status", "--connection", "home", "--token", host.token)).toContain(
    host.sandbox.stateDir,
  );
  for (const file of readdirSync(visitor.stateDir)) {
    expect(readFileSync(join(visitor.stateDir, file), "latin1"), file).not.toContain(host.token);
  }

  await visitor.text("connections", "set", "home", "--token", "$HOME_TOKEN");
  visitor.env.HOME_TOKEN = host.token;
  expect(await visitor.text("status", "--connection", "home")).toContain(host.sandbox.stateDir);
  expect(await visitor.json("connections", "test", "home")).toMatchObject({
    url,
    product: "Creel",
    lacks: {},
  });
  expect(await visitor.json("connections", "remove", "home")).toEqual({ connections: [] });
});

test("a method that an older Creel lacks is refused with the reason", async () => {
  const there = await startMuteHost(["status"]);
  expect(await new Sandbox().failure("storage", ...there)).toBe(
    "Creel 0.0.1 has no storage.usage. Update Creel on that host.",
  );
});

test("a host that stops ticking is given up on", async () => {
  const there = await startMuteHost(["status"]);
  expect(await new Sandbox().failure("status", ...there)).toContain("connection to the gateway was lost");
});

test("a link to another host's page has the address that reaches it from here", async () => {
  const { host, visitor } = await hostAndVisitor();
  const link = await visitor.text("dashboard", "--url", `ws://localhost:${host.port}`, "--token", host.token);
  expect(link).toContain(`http://localhost:${host.port}/#token=`);
});
