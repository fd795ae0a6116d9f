import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openBareSocket } from "../support/bare-socket";
import { Device } from "../support/device";
import { startWithModel } from "../support/gateway";
import { filler, textOf, textsOf } from "../support/messages";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";

test("sessions.resolve finds a chat by key, session or label, and sessions.preview shows its end", async () => {
  const { client } = await startWithModel();
  await client.turn("main", "Is the harbour open?");
  await client.turn("main", "And the lock gates?");
  await client.call("sessions.patch", { key: "main", label: "Harbour" });
  const { sessionId } = await client.row("main");
  for (const params of [{ key: "main" }, { sessionId }, { label: "Harbour" }]) {
    expect(await client.call("sessions.resolve", params)).toMatchObject({
      ok: true,
      key: MAIN,
      agentId: "main",
    });
  }
  for (const params of [{ key: "nope" }, { label: "Harb" }, {}]) {
    expect((await client.refusal("sessions.resolve", params)).code).toBe("INVALID_REQUEST");
  }

  const { previews } = await client.call("sessions.preview", { keys: [MAIN, "agent:main:nope"], limit: 2 });
  const items = [
    { role: "user", text: "And the lock gates?" },
    { role: "assistant", text: "Reply 2." },
  ];
  expect(previews).toEqual([
    { key: MAIN, status: "ok", items },
    { key: "agent:main:nope", status: "missing", items: [] },
  ]);
});

test("sessions.usage adds up what the model reported", async () => {
  const { client, model } = await startWithModel();
  for (const key of ["main", "main", "other"]) await client.turn(key, "Hello.");
  const [first, second, third] = model.turns.map((turn) => turn.promptTokens);
  expect(await client.call("sessions.usage", { key: "main" })).toMatchObject({
    sessions: [{ key: MAIN, usage: { input: first + second, output: 4 } }],
    totals: { input: first + second, output: 4 },
  });
  expect((await client.call("sessions.usage", {})).totals.input).toBe(first + second + third);
});

test("run events go to every reader, and a chat's events only to who asked for them", async () => {
  const gateway = await startWithModel();
  const [one, none] = [
    (await new Device().enter(gateway)).client,
    (await new Device().enter(gateway)).client,
  ];
  expect(await one.call("sessions.messages.subscribe", { key: "main" })).toMatchObject({
    subscribed: true,
    key: MAIN,
  });
  await gateway.client.turn("other", "Elsewhere.");
  await gateway.client.turn("main", "Here.");
  await gateway.client.call("sessions.compact", { key: "main" });
  const { runId } = await gateway.client.turn("other", "The last word.");
  await Promise.all([one.end(runId), none.end(runId)]);

  const { messages } = await one.history("main");
  expect(one.events("session.message").slice(0, 2)).toMatchObject(
    messages.slice(0, 2).map((message) => ({
      sessionKey: MAIN,
      message: { role: message.role, content: message.content },
      messageId: message.__openclaw.id,
      messageSeq: message.__openclaw.seq,
    })),
  );
  expect(new Set(one.events("session.message").map((event) => event.sessionKey))).toEqual(new Set([MAIN]));
  expect(gateway.client.events("session.message").map((event) => textOf(event.message))).toContain(
    "Elsewhere.",
  );
  const phases = gateway.client
    .events("session.operation")
    .map(({ operation, phase }) => `${operation} ${phase}`);
  expect([phases[0], phases.at(-1)]).toEqual(["compact start", "compact end"]);
  for (const name of ["session.message", "sessions.changed", "session.operation"] as const) {
    expect(none.events(name), name).toEqual([]);
  }
});

test("a client that unsubscribes hears no more of chats", async () => {
  const { client } = await startWithModel();
  await client.call("sessions.messages.subscribe", { key: "main" });
  await client.call("sessions.messages.unsubscribe", { key: "main" });
  await client.call("sessions.unsubscribe", {});
  await client.turn("main", "Hello.");
  expect([...client.events("session.message"), ...client.events("sessions.changed")]).toEqual([]);
});

test("a compaction within a run is on that run's agent stream", async () => {
  const { client, model } = await startWithModel({ contextWindow: 8000 });
  while (model.summaries.length === 0) await client.turn("main", filler(4000));
  const told = client.events("agent").filter((event) => event.stream === "compaction");
  expect(told.map((event) => event.data.phase)).toEqual(["start", "end"]);
});

test("a run's agent events go from start, through the text, to end, and every frame is numbered", async () => {
  const gateway = await startWithModel();
  const { frames, ask } = await openBareSocket(gateway);
  const gate = new Gate();
  gateway.model.willReply("High tide", gate, " is at noon.");
  await ask("send", "chat.send", { sessionKey: "main", message: "When?", idempotencyKey: "run" });
  const streams = () => frames.filter((frame) => frame.event === "agent").map((frame) => frame.payload);
  const step = (stream: string, data: object) =>
    expect.objectContaining({ runId: "run", sessionKey: MAIN, stream, data: expect.objectContaining(data) });
  await expect.poll(streams).toContainEqual(step("assistant", { text: "High tide", delta: "High tide" }));
  gate.open();
  await expect.poll(() => streams().at(-1)).toEqual(step("lifecycle", { phase: "end" }));
  expect(streams()[0]).toEqual(step("lifecycle", { phase: "start" }));
  expect(streams()).toContainEqual(
    step("assistant", { text: "High tide is at noon.", delta: " is at noon." }),
  );
  const numbers = frames.flatMap((frame) => frame.seq ?? []);
  expect(numbers).toEqual(numbers.map((_, index) => index + 1));
});

test("agent answers twice under one id, and agent.wait follows the run", async () => {
  const gateway = await startWithModel();
  const { client, model } = gateway;
  const { ask, answers } = await openBareSocket(gateway);
  const gate = new Gate();
  model.willReply("High tide ", gate, "is at noon.");
  const params = { message: "When?", agentId: "main", idempotencyKey: "run" };
  expect((await ask("turn", "agent", params)).payload).toMatchObject({ runId: "run", status: "accepted" });
  expect(await client.call("agent.wait", { runId: "run", timeoutMs: 1 })).toMatchObject({
    status: "timeout",
  });

  const waiting = client.call("agent.wait", { runId: "run" });
  gate.open();
  const ended = { runId: "run", status: "ok", endedAt: expect.any(Number) };
  expect(await waiting).toMatchObject(ended);
  expect(await client.call("agent.wait", { runId: "run", timeoutMs: 1 })).toMatchObject(ended);
  const agentMeta = { sessionId: (await client.row("main")).sessionId, provider: "local", model: model.id };
  await expect
    .poll(() => answers("turn")[1]?.payload)
    .toMatchObject({
      status: "ok",
      result: { payloads: [{ text: "High tide is at noon." }], meta: { agentMeta } },
    });

  await ask("repeat", "agent", params);
  await client.idle("main");
  expect(model.turns).toHaveLength(1);
});

test("a failed agent run says why in its second answer", async () => {
  const gateway = await startWithModel();
  const { ask, answers } = await openBareSocket(gateway);
  gateway.model.willRefuse(400, "The harbour is closed");
  await ask("turn", "agent", { message: "When?", sessionKey: "main", idempotencyKey: "run" });
  await expect.poll(() => JSON.stringify(answers("turn").slice(1))).toContain("The harbour is closed");
  expect(await gateway.client.call("agent.wait", { runId: "run" })).toMatchObject({ status: "error" });
});

test("chat.inject stores a note as the assistant's, without asking the model", async () => {
  const { client, model } = await startWithModel();
  await client.turn("main", "Hello.");
  const { messageId } = await client.call("chat.inject", {
    sessionKey: "main",
    message: "A note",
    label: "note",
  });
  const note = (await client.history("main")).messages.at(-1);
  expect([note?.role, note?.__openclaw.id, textOf(note)]).toEqual([
    "assistant",
    messageId,
    "[note]\n\nA note",
  ]);
  await client.event("chat", (event) => event.state === "final" && textOf(event.message) === textOf(note));
  expect(model.turns).toHaveLength(1);
});

test("a compaction's checkpoint can be read, branched from and restored", async () => {
  const { client, model } = await startWithModel();
  await client.turn("main", "Which paint for the hull?");
  model.willSummarise("The boat is to be green.");
  await client.call("sessions.compact", { key: "main" });
  await client.turn("main", "How many coats?");
  const { sessionId } = await client.row("main");

  const { checkpoints } = await client.call("sessions.compaction.list", { key: "main" });
  expect(checkpoints).toMatchObject([
    { summary: expect.stringContaining("to be green"), tokensBefore: expect.any(Number) },
  ]);
  const params = { key: "main", checkpointId: checkpoints[0].checkpointId };
  expect((await client.call("sessions.compaction.get", params)).checkpoint).toEqual(checkpoints[0]);
  await client.refusal("sessions.compaction.restore", { ...params, checkpointId: "nope" });

  const before = ["Which paint for the hull?", "Reply 1."];
  const branch = await client.call("sessions.compaction.branch", params);
  expect(textsOf(await client.history(branch.key))).toEqual(before);
  expect(textsOf(await client.history("main"))).toContain("How many coats?");

  const restored = await client.call("sessions.compaction.restore", params);
  expect(restored.key).toBe(MAIN);
  expect(new Set([sessionId, branch.sessionId, restored.sessionId]).size).toBe(3);
  await client.turn("main", "Go on.");
  expect(textsOf(model.lastTurn).slice(1)).toEqual([...before, "Go on."]);
  expect((await client.call("sessions.search", { query: "coats" })).results).toHaveLength(1);
});

test("the lists and the status have the fields that OpenClaw's clients read", async () => {
  const { client, model } = await startWithModel();
  await client.turn("main", "Is the harbour open?");
  const [number, defaults] = [expect.any(Number), { model: model.id, contextTokens: 32_000 }];
  const row = {
    key: MAIN,
    agentId: "main",
    kind: "direct",
    totalTokens: number,
    totalTokensFresh: true,
    ...defaults,
  };
  const wanted = {
    "question.list": { questions: [] },
    "plugin.approval.list": [],
    health: { ok: true, ts: number, defaultAgentId: "main", sessions: { count: 1 } },
    status: {
      sessions: {
        count: 1,
        defaults,
        byAgent: [{ agentId: "main", count: 1 }],
        recent: [{ ...row, percentUsed: number, remainingTokens: number }],
      },
    },
    "models.list": {
      models: [{ id: model.id, name: expect.any(String), provider: "local", contextWindow: 32_000 }],
    },
    "agents.list": { defaultId: "main", mainKey: "main", scope: "per-sender", agents: [{ id: "main" }] },
    "sessions.list": {
      sessions: [{ ...row, derivedTitle: "Main chat", lastMessagePreview: "Reply 1." }],
      defaults,
      count: 1,
      totalCount: 1,
      hasMore: false,
    },
  };
  for (const [method, payload] of Object.entries(wanted)) {
    const answer = await client.request(method, { includeDerivedTitles: true, includeLastMessage: true });
    expect.soft(answer, method).toMatchObject({ ok: true, payload });
  }
});

test("config.patch merges by id, keeps comments, and refuses a stale or invalid change", async () => {
  const { sandbox, client, model } = await startWithModel();
  sandbox.writeSettings(`// Mine.\n${readFileSync(sandbox.settingsFile, "utf8")}`);
  const { hash: baseHash, ...view } = await client.call("config.get", {});
  expect(view).toMatchObject({ path: sandbox.settingsFile, valid: true, config: JSON.parse(view.raw) });

  const raw = JSON.stringify({
    models: { providers: { local: { models: [{ id: "second", contextWindow: 8000 }] } } },
  });
  const { hash, changedPaths } = await client.call("config.patch", { raw, baseHash });
  expect(changedPaths).toEqual([expect.stringContaining("models.providers.local.models")]);
  expect((await client.call("models.list", {})).models.map(({ id }) => id)).toEqual([model.id, "second"]);
  const written = readFileSync(sandbox.settingsFile, "utf8");
  expect(written).toContain("// Mine.");

  await client.refusal("config.patch", { raw: '{"session": null}', baseHash });
  for (const raw of ["{", "[]", '{"gateway": {"port": "high"}}'])
    await client.refusal("config.patch", { raw, baseHash: hash });
  expect(readFileSync(sandbox.settingsFile, "utf8")).toBe(written);
});

test("patching the settings with what config.get gave loses no hidden value", async () => {
  const { sandbox, client } = await startWithModel();
  const servers = [{ url: "http://127.0.0.1:9/", token: "plugin-secret" }];
  const request = { auth: { mode: "header", headerName: "x-key", value: "header-secret" } };
  const more = {
    plugins: { entries: { p: { config: { servers } } } },
    models: { providers: { local: { request } } },
  };
  const first = await client.call("config.get", {});
  await client.call("config.patch", { raw: JSON.stringify(more), baseHash: first.hash });
  const { raw, hash } = await client.call("config.get", {});
  expect(raw).not.toContain("-secret");
  await client.call("config.patch", { raw, baseHash: hash });
  expect(readFileSync(sandbox.settingsFile, "utf8")).toMatch(/^(?=.*plugin-secret)(?=.*header-secret)/s);
});

test("logs.tail gives the end of the log, and then only what is new", async () => {
  const gateway = await startWithModel();
  const { client } = gateway;
  await new Device().ask(gateway);
  const all = await client.call("logs.tail", {});
  expect(all.lines.length).toBeGreaterThan(1);
  expect(readFileSync(all.file, "utf8")).toContain(all.lines.join("\n"));
  expect(await client.call("logs.tail", { limit: 1 })).toMatchObject({
    lines: all.lines.slice(-1),
    truncated: true,
  });

  const requestId = await new Device().ask(gateway);
  const fresh = await client.call("logs.tail", { cursor: all.cursor });
  expect(fresh.lines.map((line) => JSON.parse(line))).toEqual([
    expect.objectContaining({ message: expect.stringContaining(requestId) }),
  ]);
  expect(await client.call("logs.tail", { cursor: fresh.size + 1_000_000 })).toMatchObject({ reset: true });
});
