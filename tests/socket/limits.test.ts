import { once } from "node:events";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { openBareSocket } from "../support/bare-socket";
import { Client } from "../support/client";
import { Device } from "../support/device";
import { startGateway, startWithModel } from "../support/gateway";
import { textOf } from "../support/messages";
import { Sandbox } from "../support/sandbox";

test("a frame past the stated size ends its connection alone, before or after the handshake", async () => {
  const gateway = await startGateway(new Sandbox());
  const { client, hello } = await new Device().enter(gateway);
  const { maxPayload } = hello.policy;
  expect(await client.request("health", { padding: " ".repeat(maxPayload - 200) })).toMatchObject({
    ok: true,
  });

  for (const sender of [client, await Client.open(gateway.port)]) {
    await expect(sender.request("health", { padding: " ".repeat(maxPayload) })).rejects.toThrow(/closed/);
    expect(await sender.closed()).toBe(1009);
  }
  expect((await gateway.client.call("health", {})).ok).toBe(true);
});

test("a client that stops reading is dropped, while another misses nothing", async () => {
  const gateway = await startWithModel();
  const { client } = gateway;
  await client.call("sessions.create", { key: "busy" });
  const slow = await openBareSocket(gateway);
  slow.socket.pause();
  // Long answers fill what the system buffers for it, so that its events have to wait in the gateway.
  await client.call("chat.inject", { sessionKey: "busy", message: ".".repeat(500_000) });
  const history = JSON.stringify({
    type: "req",
    id: "h",
    method: "chat.history",
    params: { sessionKey: "busy" },
  });
  for (let count = 0; count < 40; count++) slow.socket.send(history);

  const labels = Array.from({ length: 1200 }, (_, index) => `Name ${index}`);
  for (const label of labels) await client.call("sessions.patch", { key: "busy", label });
  expect(textOf((await client.turn("main", "Still there?")).message)).toBe("Reply 1.");
  const heard = client.events("sessions.changed").map((event) => event.session?.label);
  expect(heard.filter((label) => label?.startsWith("Name")).length).toBeGreaterThanOrEqual(labels.length);

  slow.socket.resume();
  await expect.poll(() => slow.socket.readyState).toBe(slow.socket.CLOSED);
  expect(slow.frames.length).toBeLessThan(labels.length);
});

test("a connection that is silent, half asked or idle is closed, while a signed-in one stays", async () => {
  const { port, client } = await startGateway(new Sandbox());
  const asked = "GET /health HTTP/1.1\r\nhost: localhost\r\n";
  const linger = (words: string) => {
    const socket = connect(port, "127.0.0.1").resume();
    socket.write(words);
    return once(socket, "close");
  };
  await Promise.all(["", asked, `${asked}\r\n`].map(linger));
  expect((await client.call("health", {})).ok).toBe(true);
});
