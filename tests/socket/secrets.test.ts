import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Client } from "../support/client";
import { Device } from "../support/device";
import { startGateway } from "../support/gateway";
import { http } from "../support/http";
import { Inbox } from "../support/inbox";
import { ModelServer } from "../support/model";
import { Sandbox } from "../support/sandbox";
import { READ_METHODS } from "../support/scopes";

const secret = (name: string) => `hush-${name}-0123456789`;
const REDACTED = "__OPENCLAW_REDACTED__";
const ADMIN_READS = ["config.get", "logs.tail", "doctor.check", "device.pair.list", "exec.approval.list"];

/** Keys in each place that Creel reads them from, and in some that only OpenClaw does. */
async function startWithSecrets() {
  const sandbox = new Sandbox();
  const [model, inbox] = [await ModelServer.start(), await Inbox.start()];
  const provider = { baseUrl: model.url, api: "openai-completions", models: [{ id: model.id }] };
  const local = { ...provider, apiKey: secret("provider"), headers: { "X-Tenant": secret("header") } };
  const settings = {
    models: { providers: { local, other: { ...provider, apiKey: "$OTHER_KEY" } } },
    agents: { defaults: { model: { primary: `local/${model.id}` } } },
    gateway: {
      auth: { token: secret("gateway"), password: secret("password") },
      remote: { token: secret("remote") },
      http: { endpoints: { chatCompletions: { enabled: true } } },
    },
    hooks: { enabled: true, token: secret("hook") },
    channels: { telegram: { replyUrl: inbox.url, replyToken: secret("reply"), botToken: secret("bot") } },
    env: { vars: { SEARCH: secret("variable") } },
    plugins: { entries: { memory: { config: { apiKey: secret("plugin") } } } },
  };
  sandbox.writeSettings(`// The old key: ${secret("comment")}\n${JSON.stringify(settings)}`);
  sandbox.env.OTHER_KEY = secret("environment");
  return { sandbox, model, inbox, ...(await startGateway(sandbox)) };
}

test("no answer, event, log or printout holds a key or a token", async () => {
  const gateway = await startWithSecrets();
  const { sandbox, model, inbox, client } = gateway;
  const seen: Record<string, unknown> = {};
  const { hello } = await new Device().enter(gateway);
  const { deviceToken, ...granted } = hello.auth;
  seen.hello = { ...hello, auth: granted };
  const [, linkCode] = (await client.call("web.link", {})).url.split("#token=");

  await client.turn("main", "Is the harbour open?");
  expect(model.lastTurn.authorization).toBe(`Bearer ${secret("provider")}`);
  // Some servers quote what they were sent.
  const quoting = () => model.willRefuse(400, `Bad key ${secret("provider")} for tenant ${secret("header")}`);
  quoting();
  expect((await client.end(await client.send("main", "And the lock?"))).state).toBe("error");
  quoting();
  const completion = { model: "creel", messages: [{ role: "user", content: "Hello." }] };
  seen.completion = (await http(gateway, "/v1/chat/completions", { body: completion })).text;
  inbox.answers.push({ status: 400 });
  const hook = { message: "Ping.", waitForCompletion: true, deliver: true, channel: "telegram", to: "7" };
  seen.hook = (await http(gateway, "/hooks/agent", { token: secret("hook"), body: hook })).text;
  expect((await inbox.received(1))[0].authorization).toBe(`Bearer ${secret("reply")}`);
  seen.wrongToken = await (await Client.open(gateway.port)).connect({ auth: { token: secret("mistyped") } });
  seen.wrongBearer = (await http(gateway, "/v1/models", { token: secret("mistyped") })).text;
  seen.history = (await http(gateway, "/sessions/agent:main:main/history")).text;
  seen.save = await client.call("auth.save", { provider: "local", name: "spare", apiKey: secret("spare") });

  const schedule = { kind: "every", everyMs: 3_600_000 } as const;
  const job = await client.call("cron.add", {
    name: "Round",
    schedule,
    payload: { kind: "agentTurn", message: "Go." },
  });
  await client.call("sessions.compact", { key: "main" });
  const [{ checkpointId }] = (await client.call("sessions.compaction.list", { key: "main" })).checkpoints;
  const { runId } = await client.turn("main", "Thanks.");
  const chat = { key: "main", sessionKey: "main", keys: ["main"], query: "key" };
  for (const method of new Set([...READ_METHODS, ...ADMIN_READS])) {
    seen[method] = await client.request(method, { ...chat, id: job.id, schedule, checkpointId, runId });
    expect(seen[method], method).toMatchObject({ ok: true });
  }
  for (const verb of ["status", "config", "models list", "doctor", "logs", "devices"]) {
    for (const format of [[], ["--json"]]) {
      const { stdout, stderr } = await sandbox.run(...verb.split(" "), ...format);
      expect(stdout, verb).not.toBe("");
      seen[`creel ${verb} ${format}`] = stdout + stderr;
    }
  }
  for (const name of hello.features.events) seen[`event ${name}`] = client.events(name as "chat");
  const { file } = await client.call("logs.tail", {});
  await gateway.child.stop();
  seen.log = readFileSync(file, "utf8");
  seen.printed = gateway.child.stdout + gateway.child.stderr;
  expect(seen.log).not.toBe("");

  const leak = new RegExp(["hush-\\w+-0123456789", gateway.token, deviceToken, linkCode].join("|"), "g");
  const leaks = Object.entries(seen).flatMap(([where, what]) =>
    (JSON.stringify(what).match(leak) ?? []).map((found) => `${where}: ${found}`),
  );
  expect(leaks).toEqual([]);
});

test("settings that were read with their keys hidden can be written back without losing them", async () => {
  const { sandbox, model, client } = await startWithSecrets();
  const { config, hash } = await client.call("config.get", {});
  expect(config).toMatchObject({
    models: { providers: { local: { apiKey: REDACTED } } },
    hooks: { token: REDACTED },
  });
  const patched = await client.call("config.patch", { raw: JSON.stringify(config), baseHash: hash });
  expect(JSON.stringify(patched)).not.toContain("hush-");
  expect(readFileSync(sandbox.settingsFile, "utf8")).not.toContain(REDACTED);
  await client.turn("main", "Hello.");
  expect(model.lastTurn.authorization).toBe(`Bearer ${secret("provider")}`);
});

test("a broken edit of the settings is named without quoting its line", async () => {
  const { sandbox, client } = await startWithSecrets();
  sandbox.writeSettings(`{ hooks: { token: "${secret("hook")}" oops } }`);
  await expect.poll(async () => (await client.call("settings.get", {})).problem).toBeTruthy();
  expect((await client.call("config.get", {})).valid).toBe(false);
  for (const method of ["status", "settings.get", ...ADMIN_READS]) {
    expect(JSON.stringify(await client.request(method, {})), method).not.toContain("hush-");
  }
});
