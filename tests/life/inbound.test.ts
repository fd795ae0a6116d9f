import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "vitest";
import { Inbox } from "../support/inbox";
import { keyOf, Life } from "../support/life";

const FROM_SAM = { channel: "telegram", peerId: 123, message: "When is high tide?" };
const SAM = keyOf("telegram:direct:123");

async function startPosting() {
  const inbox = await Inbox.start();
  return { inbox, life: await Life.start({ settings: inbox.settings }) };
}

test("a post is answered with the reply, and with every id as it was given", async () => {
  const { life, inbox } = await startPosting();
  const from = { channel: "Telegram", accountId: "Work", peerId: "Sam", threadId: "T1" };
  expect(await life.post("/inbound", { ...from, message: "Hello." })).toMatchObject({
    status: 200,
    body: {
      status: "ok",
      text: "Reply.",
      sessionKey: keyOf("telegram:direct:sam:thread:T1"),
      target: { channel: "Telegram", accountId: "Work", to: "Sam", threadId: "T1" },
    },
  });
  expect(inbox.posts).toEqual([]);
});

test("with wait false the message is stored at once, and the reply is posted with the channel's token", async () => {
  const { life, inbox } = await startPosting();
  const gate = life.holdNextReply();
  const { body } = await life.post("/inbound", { ...FROM_SAM, wait: false });
  expect(body).toMatchObject({ status: "accepted", sessionKey: SAM });
  expect(await life.texts(SAM)).toEqual([FROM_SAM.message]);
  gate.open();
  const { runId, sessionId, target } = body;
  expect(await inbox.received(1)).toMatchObject([
    { runId, sessionId, target, status: "ok", text: "Working done.", authorization: "Bearer bridge-token" },
  ]);
});

test("a request's own replyUrl is not given the channel's token", async () => {
  const { life, inbox } = await startPosting();
  const other = await Inbox.start();
  await life.post("/inbound", { ...FROM_SAM, replyUrl: other.url });
  expect(await other.received(1)).toMatchObject([{ text: "Reply.", authorization: undefined }]);
  expect(inbox.posts).toEqual([]);
});

test("nothing is posted for a silent, failed, denied or repeated turn", async () => {
  const { life, inbox } = await startPosting();
  const post = async (more = {}) => {
    await life.post("/inbound", { ...FROM_SAM, wait: false, ...more });
    await life.client.idle(SAM);
  };
  life.provider.will("turn", { text: "NO_REPLY" }, { status: 401, message: "Bad key" });
  life.provider.will("turn", { text: "Denied." }, { text: "Once." }, { text: "Last." });
  await post();
  await post();
  await life.call("sessions.patch", { key: SAM, sendPolicy: "deny" });
  await post();
  await life.call("sessions.patch", { key: SAM, sendPolicy: "default" });
  await post({ idempotencyKey: 1 });
  await post({ idempotencyKey: 1 });
  await post();
  await expect.poll(() => inbox.posts.map((reply) => reply.text)).toContain("Last.");
  expect(inbox.posts.map((reply) => reply.text)).toEqual(["Once.", "Last."]);
});

test("a post is tried three times, and then the chat says that it failed", async () => {
  const { life, inbox } = await startPosting();
  inbox.answers.push({ status: 503 }, { status: 503 }, { status: 503 });
  await life.post("/inbound", { ...FROM_SAM, wait: false });
  await expect.poll(async () => (await life.texts(SAM))[2]).toContain("503");
  expect(inbox.posts).toHaveLength(3);
  expect((await life.texts(SAM)).join()).not.toContain("bridge-token");
});

test("a post follows no redirect", async () => {
  const { life, inbox } = await startPosting();
  const other = await Inbox.start();
  inbox.answers.push(...Array(3).fill({ status: 307, location: other.url }));
  await life.post("/inbound", { ...FROM_SAM, wait: false });
  await expect.poll(() => life.texts(SAM)).toHaveLength(3);
  expect(other.posts).toEqual([]);
});

test("a message that waits in a busy chat gets its own reply", async () => {
  const life = await Life.start();
  const gate = life.holdNextReply();
  const first = life.post("/inbound", FROM_SAM);
  await life.request(FROM_SAM.message);
  const second = life.post("/inbound", { ...FROM_SAM, message: "And low tide?" });
  await expect.poll(async () => (await life.client.history(SAM)).queued).toHaveLength(1);
  gate.open();
  expect([(await first).body.text, (await second).body.text]).toEqual(["Working done.", "Reply."]);
});

test("a request with no right to ask, or that makes no sense, is refused and stores nothing", async () => {
  const life = await Life.start();
  const refusal = { ok: false, error: { type: expect.any(String), message: expect.any(String) } };
  for (const headers of [{}, { authorization: "Bearer wrong" }] as Record<string, string>[]) {
    expect(await life.post("/inbound", FROM_SAM, headers)).toEqual({ status: 401, body: refusal });
  }
  const senseless = [
    "{oops",
    { ...FROM_SAM, channel: undefined },
    { ...FROM_SAM, channel: "tele:gram" },
    { ...FROM_SAM, message: " " },
    { ...FROM_SAM, peerId: undefined },
    { ...FROM_SAM, peerId: 1.5 },
    { ...FROM_SAM, peerId: "9".repeat(2000) },
    { ...FROM_SAM, chatType: "group" },
    { ...FROM_SAM, agentId: "../main" },
    { ...FROM_SAM, replyUrl: "not an address" },
    { ...FROM_SAM, wait: false },
  ];
  for (const body of senseless) {
    expect(await life.post("/inbound", body), JSON.stringify(body)).toEqual({ status: 400, body: refusal });
  }
  expect([await life.keys(), life.provider.requests]).toEqual([[], []]);
});

test("a web page cannot post, even with the token", async () => {
  const life = await Life.start();
  const { port, token } = life.gateway;
  for (const foreign of [{ origin: "https://pages.example" }, { host: "pages.example" }]) {
    const headers = { authorization: `Bearer ${token}`, ...foreign };
    const sent = request(`http://127.0.0.1:${port}/inbound`, { method: "POST", headers });
    const [response] = await once(sent.end(JSON.stringify(FROM_SAM)), "response");
    expect(response.resume().statusCode).toBeOneOf([401, 403]);
  }
  expect(await life.keys()).toEqual([]);
});
