import { expect, test } from "vitest";
import { ADMIN, Device, READ, WRITE } from "../support/device";
import { startGateway, startWithModel } from "../support/gateway";
import { Sandbox } from "../support/sandbox";
import { READ_METHODS, WRITE_METHODS } from "../support/scopes";

test.each([
  [[], []],
  [["operator.unheard-of"], []],
  [["operator.approvals"], ["exec.approval.list", "exec.approval.resolve"]],
  [["operator.pairing"], ["device.pair.list", "device.pair.reject"]],
  [[READ], READ_METHODS],
  [[WRITE], [...READ_METHODS, ...WRITE_METHODS]],
  [[ADMIN], "all"],
])("the scopes %j open their methods, and no other", async (scopes, open) => {
  const { client, hello } = await new Device().enter(await startGateway(new Sandbox()), { scopes });
  const { methods } = hello.features;
  expect(methods).toEqual(expect.arrayContaining([...READ_METHODS, ...WRITE_METHODS, "config.patch"]));
  const allowed = [];
  for (const method of methods) {
    // No method takes these parameters, so none runs.
    const { code, details } = await client.refusal(method, "just asking");
    if (code === "FORBIDDEN") expect(details?.code, method).toBe("MISSING_SCOPE");
    else allowed.push(method);
  }
  expect(allowed.sort()).toEqual([...(open === "all" ? methods : open)].sort());
  expect([...hello.features.forbidden, ...allowed].sort()).toEqual([...methods].sort());
});

test("with no scope there are no events, and only an admin hears of devices", async () => {
  const gateway = await startWithModel();
  const blind = await new Device().enter(gateway, { scopes: [] });
  const reader = await new Device().enter(gateway, { scopes: [READ] });
  await blind.client.refusal("sessions.subscribe", {});
  await blind.client.refusal("sessions.messages.subscribe", { key: "main" });
  await new Device().ask(gateway);
  const { runId } = await gateway.client.turn("main", "Is the harbour open?");

  await reader.client.end(runId);
  expect(reader.client.events("device.pair.requested")).toEqual([]);
  await blind.client.refusal("status", {});
  const heard = blind.hello.features.events.filter(
    (name) => !["tick", "connect.challenge"].includes(name) && blind.client.events(name as "chat").length > 0,
  );
  expect(heard).toEqual([]);
});

test("a device that may only chat cannot lift the need to approve commands", async () => {
  const gateway = await startWithModel();
  const { client } = await new Device().enter(gateway, { scopes: [WRITE] });
  await client.turn("main", "Hello.");
  await client.call("sessions.patch", { key: "main", label: "Harbour" });
  expect(await client.refusal("sessions.patch", { key: "main", elevatedLevel: "full" })).toMatchObject({
    code: "FORBIDDEN",
    details: { code: "MISSING_SCOPE" },
  });

  const message = "/elevated full";
  const ways = {
    "chat.send": { sessionKey: "main", message, idempotencyKey: "by chat" },
    agent: { sessionKey: "main", message, idempotencyKey: "by agent" },
    "sessions.create": { key: "fresh", message },
  };
  for (const [method, params] of Object.entries(ways)) {
    await client.request(method, params);
    for (const { key } of (await client.call("sessions.list", {})).sessions) {
      await client.idle(key);
      expect((await client.call("sessions.patch", { key })).entry, method).not.toHaveProperty(
        "elevatedLevel",
        "full",
      );
    }
  }
  await gateway.client.turn("main", message);
  expect((await client.call("sessions.patch", { key: "main" })).entry).toHaveProperty(
    "elevatedLevel",
    "full",
  );
});

test("only an admin sees where a job's reply is sent", async () => {
  const gateway = await startWithModel();
  const to = "http://127.0.0.1:1/hook/s3cret";
  await gateway.client.call("cron.add", {
    name: "Round",
    enabled: false,
    schedule: { kind: "cron", expr: "0 0 1 1 *" },
    payload: { kind: "agentTurn", message: "Go." },
    delivery: { mode: "webhook", to },
  });
  for (const scope of [READ, WRITE, ADMIN]) {
    const { client } = await new Device().enter(gateway, { scopes: [scope] });
    const [job] = (await client.call("cron.list", {})).jobs;
    expect(job.delivery, scope).toEqual({ mode: "webhook", to: scope === ADMIN ? to : undefined });
  }
});
